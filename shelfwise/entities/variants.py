"""Copies of training rows that teach what a catalogue seldom shows: other letter cases, and a missing label."""

import polars as pl

from shelfwise.entities.examples import Survey
from shelfwise.text.spans import BRAND, flatten, per_row
from shelfwise.text.tokens import mix

BRANDLESS_SHARE = 0.04
CUT_ATTRIBUTE_SHARE = 0.3


def with_variants(listings: pl.DataFrame, facts: Survey, recased_share: float) -> pl.DataFrame:
    keys = listings["title_key"].to_numpy()

    def draw(salt: int, share: float) -> pl.DataFrame:
        return listings.filter(pl.Series(mix(keys + salt) < share * 2.0**64))

    title = pl.col("title")
    recased = [
        draw(salt, recased_share / 2).filter(case.str.len_chars() == title.str.len_chars()).with_columns(case)
        for salt, case in enumerate([title.str.to_lowercase(), title.str.to_uppercase()], 1)
    ]
    spans, label = pl.col("spans"), pl.element().struct["label"]
    attributes = spans.list.filter(label.is_in(facts.labels[1:]))
    some_attribute = (pl.col("title_key") % attributes.list.len().clip(1)).cast(pl.Int64)
    cuts = [
        draw(3, BRANDLESS_SHARE - facts.brandless_share).with_columns(
            cut=spans.list.filter(label == BRAND).list.first()
        ),
        draw(4, CUT_ATTRIBUTE_SHARE).with_columns(cut=attributes.list.get(some_attribute, null_on_oob=True)),
    ]
    return pl.concat([listings, *recased, *map(_cut_span, cuts)])


def _cut_span(listings: pl.DataFrame) -> pl.DataFrame:
    listings = listings.drop_nulls("cut")
    start, end = pl.col("cut").struct["start"], pl.col("cut").struct["end"]
    spans = flatten(listings["spans"])
    spans = spans.with_columns(cut=listings["cut"].gather(spans["row"])).filter(pl.col("start") != start)
    moved = spans.with_columns(pl.col("start", "end") - (end - start) * (pl.col("start") > start))
    return listings.with_columns(
        title=pl.col("title").str.head(start) + pl.col("title").str.slice(end),
        spans=per_row(moved, len(listings), pl.struct("label", "start", "end")),
    ).drop("cut")
