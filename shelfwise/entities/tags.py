"""BIO tags. Tag 0 is O; label `n` begins with tag `2n + 1` and goes on with `2n + 2`. Label 0 is the brand."""

import numpy as np
import polars as pl

from shelfwise.text.spans import flatten, ranges
from shelfwise.text.tokens import Array, Tokens


def tag_names(labels: list[str]) -> list[str]:
    return ["O", *(f"{edge}-{label}" for label in labels for edge in "BI")]


def token_spans(tokens: Tokens, spans: pl.Series, labels: list[str]) -> pl.DataFrame:
    """The `row`, `label` number and token run `first:after` of each span whose label is listed."""
    found = flatten(spans).filter(pl.col("label").is_in(labels))
    first, after = tokens.covering(*(found[column].to_numpy() for column in ("row", "start", "end")))
    number = pl.col("label").replace_strict(labels, range(len(labels)), return_dtype=pl.Int64)
    return found.select("row", label=number, first=first, after=after)


def bio_tags(tokens: Tokens, spans: pl.Series, labels: list[str]) -> Array:
    label, first, after = (column.to_numpy() for column in token_spans(tokens, spans, labels).drop("row"))
    tags = np.zeros(len(tokens), np.int16)
    tags[ranges(first, after - first)] = np.repeat(2 * label + 2, after - first)
    tags[first] -= 1
    return tags
