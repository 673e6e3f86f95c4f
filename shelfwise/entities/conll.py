"""Tagged titles as CoNLL: a token and its BIO tag on each line, and a blank line after each title."""

import numpy as np
import polars as pl

from shelfwise.entities.tags import bio_tags, tag_names
from shelfwise.files.conll import NO_SPACE
from shelfwise.text.spans import flatten
from shelfwise.text.tokens import Tokens


def to_conll(listings: pl.DataFrame) -> str:
    """Columns are tab-separated. The middle one keeps the spacing, so that a title can be put together again."""
    tokens = Tokens(listings["title"])
    labels = flatten(listings["spans"])["label"].unique().sort().to_list()
    lines = pl.select(
        pl.concat_str(
            tokens.strings(np.arange(len(tokens))),
            pl.Series([NO_SPACE, "_"]).gather(np.append(tokens.spaced[1:], True)[: len(tokens)].astype(np.int8)),
            pl.Series(tag_names(labels)).gather(bio_tags(tokens, listings["spans"], labels)),
            separator="\t",
        )
        + pl.Series(["\n", "\n\n"]).gather((tokens.positions + 1 == tokens.counts[tokens.rows]).astype(np.int8))
    )
    return str(lines.to_series().str.join().item())
