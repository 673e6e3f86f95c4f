"""From tagged rows to what the tagger learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.entities.lexicon import IS_SPAN, IS_STATED_BRAND, Lexicon, count_labels, count_occurrences
from shelfwise.pipeline.examples import Examples
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.replace import numbered
from shelfwise.text.spans import BRAND, flatten, per_row
from shelfwise.text.tokens import Array, mix

FOLDS = 8
VALIDATION_FOLD = FOLDS
MIN_SPANS = 3
# An attribute that titles hardly ever spell, such as a shipping weight, matches only by chance.
MIN_FOUND_SHARE = 0.02
BRANDLESS_SHARE = float(__import__('os').environ.get('BL',.08))
CUT_ATTRIBUTE_SHARE = 0.3
import os
SWAPPED_SHARE = float(os.environ.get('SWAP',0))

ROOT = pl.col("category").list.first()
STATED = pl.col("attributes").list.eval(pl.element().struct["name"])
STATES_BRAND = pl.col("brand").is_not_null() | pl.col("unbranded")
STATES_ANYTHING = STATES_BRAND | (pl.col("attributes").list.len() > 0)
HAS_BRAND_SPAN = pl.col("spans").list.eval(pl.element().struct["label"] == BRAND).list.any()


@dataclass(frozen=True)
class Survey:
    """What there is to learn."""

    labels: list[str]
    roots: list[str]
    finds_brands: bool
    brandless_share: float
    # For each root category, after "none known", whether its rows ever state each label.
    applicable: Array
    # The attribute, such as "Brand", under which the catalogue also lists the brand.
    brand_attribute: str | None


def survey(examples: Examples, max_attributes: int) -> Survey:
    rows = examples.training.filter(~pl.col("supplemented"))
    found = rows.select("spans").explode("spans").unnest("spans").group_by("label").len("found").collect()
    by_root = rows.select(root=ROOT, label=STATED).explode("label").group_by("root", "label").len("stated").collect()
    stated = by_root.group_by("label").agg(pl.col("stated").sum())
    learnable = found.join(stated, "label").filter(
        pl.col("found") >= MIN_SPANS, pl.col("found") >= MIN_FOUND_SHARE * pl.col("stated"), pl.col("label") != BRAND
    )
    labels = [BRAND, *learnable.sort("found", "label", descending=[True, False])["label"].head(max_attributes)]
    roots = rows.select(ROOT.unique().drop_nulls().sort()).collect().to_series().to_list()

    applicable = np.zeros((len(roots) + 1, len(labels)), bool)
    applicable[0] = applicable[:, 0] = True
    pairs = by_root.filter(pl.col("label").is_in(labels))
    applicable[numbered(pairs["root"], roots) + 1, numbered(pairs["label"], labels)] = True
    # A category that states no attribute at all is unlabelled, and says nothing of which ones suit it.
    applicable[~applicable[:, 1:].any(1)] = True

    spans, branded = rows.select(HAS_BRAND_SPAN.sum(), STATES_BRAND.sum()).collect().row(0)
    brand_names = stated.filter(pl.col("label").str.to_lowercase() == BRAND)["label"].sort()
    return Survey(labels, roots, spans >= MIN_SPANS, 1 - spans / max(branded, 1), applicable, next(iter(brand_names), None))


def root_numbers(listings: pl.DataFrame, facts: Survey) -> Array:
    return numbered(listings.select(ROOT).to_series(), facts.roots) + 1


def unstated(listings: pl.DataFrame, facts: Survey) -> Array:
    """For each row and label, whether the title may hold it although the row is silent."""
    silent = facts.applicable[root_numbers(listings, facts)]
    stated = flatten(listings["attributes"]).filter(pl.col("name").is_in(facts.labels))
    silent[stated["row"].to_numpy(), numbered(stated["name"], facts.labels)] = False
    silent[:, 0] = ~listings.select(STATES_BRAND).to_series().to_numpy() & facts.finds_brands
    return silent


def count_phrases(examples: Examples, facts: Survey) -> pl.DataFrame:
    """The lexicon's counts, by fold. The validation rows are a fold of their own."""

    def folds() -> Iterator[tuple[int, pl.DataFrame]]:
        for chunk in examples.chunks():
            for (fold,), rows in chunk.filter(~pl.col("supplemented")).group_by(fold_of_row()):
                yield fold, rows
        yield VALIDATION_FOLD, examples.validation

    counts = [count_labels(rows, root_numbers(rows, facts), facts.labels).with_columns(fold=pl.lit(fold, pl.Int8)) for fold, rows in folds()]
    labelled = KeyIndex(pl.concat(counts).filter(pl.col("kind").is_in([IS_SPAN, IS_STATED_BRAND]))["key"].unique().sort().to_numpy())
    counts += [count_occurrences(rows["title"], root_numbers(rows, facts), labelled).with_columns(fold=pl.lit(fold, pl.Int8)) for fold, rows in folds()]
    return pl.concat(counts).group_by("key", "kind", "label", "fold").agg(pl.col("count").sum())


def fold_of_row() -> pl.Expr:
    return (pl.col("title_key") // 2**48 % FOLDS).alias("fold")


def lexicons_by_fold(counts: pl.DataFrame) -> list[Lexicon]:
    """A training row reads a lexicon built without its own fold. Otherwise it would read its own answer there."""
    return [Lexicon.from_counts(counts.filter(pl.col("fold") != fold)) for fold in range(FOLDS)]


def with_variants(listings: pl.DataFrame, facts: Survey, recased_share: float) -> pl.DataFrame:
    """Add copies that teach what a catalogue seldom shows: other letter cases, and titles that lack a label."""
    keys = listings["title_key"].to_numpy()

    def draw(salt: int, share: float) -> pl.Series:
        return pl.Series(mix(keys + salt) < share * 2.0**64)

    title = pl.col("title")
    recased = [
        listings.filter(draw(salt, recased_share / 2), case.str.len_chars() == title.str.len_chars()).with_columns(case)
        for salt, case in enumerate([title.str.to_lowercase(), title.str.to_uppercase()], 1)
    ]
    spans, label = pl.col("spans"), pl.element().struct["label"]
    attributes = spans.list.filter(label.is_in(facts.labels[1:]))
    some_attribute = attributes.list.get((pl.col("title_key") % attributes.list.len().clip(1)).cast(pl.Int64), null_on_oob=True)
    branded = listings.with_columns(span=spans.list.filter(label == BRAND).list.first())
    rewritten = [
        branded.filter(draw(3, BRANDLESS_SHARE - facts.brandless_share)).with_columns(new=pl.lit("")),
        listings.filter(draw(4, CUT_ATTRIBUTE_SHARE)).with_columns(span=some_attribute, new=pl.lit("")),
    ]
    swapped = _with_other_brands(branded.filter(draw(5, SWAPPED_SHARE)).drop_nulls("span"), branded.drop_nulls("span"))
    known = pl.concat([listings, *recased, *map(_rewrite_span, rewritten)]).with_columns(novel=False)
    return pl.concat([known, _rewrite_span(swapped).with_columns(novel=True)])


def _with_other_brands(listings: pl.DataFrame, donors: pl.DataFrame) -> pl.DataFrame:
    """Every brand is drawn equally often, so most are rare ones, as the brands that a model has not seen are."""
    start, end = pl.col("span").struct["start"], pl.col("span").struct["end"]
    text = pl.col("title").str.slice(start, end - start)
    names = donors.unique("brand", keep="first", maintain_order=True).select(text).to_series()
    keys = listings["title_key"].to_numpy()
    first, second = (pl.lit(names.gather(mix(keys + salt) % max(len(names), 1))) for salt in (6, 7))
    new = first
    if os.environ.get("MIXB"):
        new = second.str.extract(r"^\S+", 0) + first.str.replace(r"^\S+", "")
    is_shouted, is_loud = (each == each.str.to_uppercase() for each in (text, new))
    calmer = pl.when(is_loud & (new.str.len_chars() > 4)).then(new.str.to_titlecase()).otherwise(new)
    return listings.with_columns(new=pl.when(is_shouted & (text.str.len_chars() > 4)).then(new.str.to_uppercase()).otherwise(calmer))


def _rewrite_span(listings: pl.DataFrame) -> pl.DataFrame:
    """Put the text `new` in place of each row's `span`. With no text, the span goes."""
    listings = listings.drop_nulls("span")
    start, end, size = pl.col("span").struct["start"], pl.col("span").struct["end"], pl.col("new").str.len_chars()
    spans = flatten(listings["spans"])
    spans = spans.hstack(listings.select("span", "new")[spans["row"]]).filter((pl.col("start") != start) | (size > 0))
    edges = pl.col("start", "end")
    moved = spans.with_columns(pl.when(edges >= end).then(edges + size + start - end).otherwise(edges).name.keep())
    return listings.with_columns(
        title=pl.col("title").str.head(start) + pl.col("new") + pl.col("title").str.slice(end),
        spans=per_row(moved, len(listings), pl.struct("label", "start", "end")),
    ).drop("span", "new")
