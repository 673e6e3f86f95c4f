"""What is settled once a reader is trained: how sure it must be, and which spans are aliases."""

import numpy as np
import polars as pl

from shelfwise.entities.encoding import title_tokens
from shelfwise.entities.examples import HAS_BRAND_SPAN, ROOT, STATES_BRAND, Survey, root_numbers, unstated
from shelfwise.entities.spellings import learn_spellings
from shelfwise.entities.tagger import NEVER, Tagger, brands_of
from shelfwise.pipeline.examples import at_most
from shelfwise.text.replace import numbered
from shelfwise.text.spans import flatten
from shelfwise.text.tokens import Array, text_keys

CANDIDATES = np.arange(10, 85, 5) / 100
USUAL_THRESHOLD = 0.35
MIN_TUNING_ROWS = 100
# In a catalogue whose titles nearly all spell their brand, to give none is nearly always wrong.
ALWAYS_BRANDED_SHARE = 0.98
ALIAS_SAMPLE_ROWS = 200_000


def thresholds(facts: Survey, brand: float, attribute: float) -> Array:
    """An attribute is never given in a category whose rows never state it."""
    table = np.where(facts.applicable, attribute, NEVER)
    table[:, 0] = brand if facts.finds_brands else NEVER
    return table


def tag_rows(tagger: Tagger, rows: pl.DataFrame) -> pl.DataFrame:
    return tagger.spans(title_tokens(rows["title"]), rows.select(ROOT).to_series())


def row_accuracy(tagger: Tagger, rows: pl.DataFrame, facts: Survey) -> Array:
    """For each row, the share of its stated labels that the tagger gets exactly right."""
    found = tag_rows(tagger, rows)
    tagged = flatten(rows["spans"]).filter(pl.col("label").is_in(facts.labels))
    columns = ["row", "label", "start", "end"]
    both = pl.concat([found.select(columns), tagged.select(columns)], how="vertical_relaxed").filter(
        pl.struct(columns).is_unique()
    )
    wrong = np.zeros((len(rows), len(facts.labels)), bool)
    wrong[both["row"].to_numpy(), numbered(both["label"], facts.labels)] = True
    stated = ~unstated(rows, facts) & facts.applicable[root_numbers(rows, facts)]
    return 1 - (wrong & stated).sum(1) / np.maximum(stated.sum(1), 1)


def best_brand_threshold(tagger: Tagger, validation: pl.DataFrame) -> float:
    """The threshold with the best F1. An answer is wrong where the title has no brand to find."""
    rows = validation.filter(STATES_BRAND)
    if len(rows) < MIN_TUNING_ROWS:
        return USUAL_THRESHOLD
    if rows.select(HAS_BRAND_SPAN.mean()).item() >= ALWAYS_BRANDED_SHARE:
        return float(CANDIDATES[0])
    found = brands_of(tag_rows(tagger, rows), len(rows))
    right = (text_keys(found["value"]) == text_keys(rows["brand"])).fill_null(False).to_numpy()
    answered = found["score"].fill_null(0).to_numpy() >= CANDIDATES[:, None]
    f1 = 2 * (answered & right).sum(1) / np.maximum(answered.sum(1) + rows.select(HAS_BRAND_SPAN.sum()).item(), 1)
    smoothed = np.convolve(np.pad(f1, 2, "edge"), [1, 2, 3, 2, 1], "valid")  # F1 is flat and noisy near its peak
    return float(CANDIDATES[smoothed.argmax()])


def catalogue_spellings(tagger: Tagger, training: pl.LazyFrame) -> pl.DataFrame:
    branded = training.filter(~pl.col("supplemented"), pl.col("brand").is_not_null())
    stated = branded.group_by("brand").agg(rows=pl.len(), spell=HAS_BRAND_SPAN.sum()).collect()
    unspelt = at_most(branded.filter(~HAS_BRAND_SPAN), ALIAS_SAMPLE_ROWS).collect()
    found = brands_of(tag_rows(tagger, unspelt), len(unspelt)).select("text", unspelt["brand"]).drop_nulls()
    return learn_spellings(stated, found)
