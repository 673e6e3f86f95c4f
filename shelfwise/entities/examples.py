"""What the tagged rows offer the tagger, and what they are silent on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from shelfwise.pipeline.examples import Examples
from shelfwise.text.replace import numbered
from shelfwise.text.spans import BRAND, flatten
from shelfwise.text.tokens import Array

MIN_SPANS = 3
# An attribute that titles hardly ever spell, such as a shipping weight, matches only by chance.
MIN_FOUND_SHARE = 0.02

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
    return Survey(
        labels, roots, spans >= MIN_SPANS, 1 - spans / max(branded, 1), applicable, next(iter(brand_names), None)
    )


def root_numbers(listings: pl.DataFrame, facts: Survey) -> Array:
    return numbered(listings.select(ROOT).to_series(), facts.roots) + 1


def unstated(listings: pl.DataFrame, facts: Survey) -> Array:
    """For each row and label, whether the title may hold it although the row is silent."""
    silent = facts.applicable[root_numbers(listings, facts)]
    stated = flatten(listings["attributes"]).filter(pl.col("name").is_in(facts.labels))
    silent[stated["row"].to_numpy(), numbered(stated["name"], facts.labels)] = False
    silent[:, 0] = ~listings.select(STATES_BRAND).to_series().to_numpy() & facts.finds_brands
    return silent
