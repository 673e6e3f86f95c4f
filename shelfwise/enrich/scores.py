"""How well a model's answers match labelled listings."""

from typing import Any

import numpy as np
import polars as pl

from shelfwise.enrich.model import Model
from shelfwise.entities.encoding import title_tokens
from shelfwise.entities.tagger import brands_of
from shelfwise.files.table import BLOCK_ROWS
from shelfwise.pipeline.layout import UNSEEN_BRAND
from shelfwise.pipeline.shards import workers
from shelfwise.text.listing import PATH_SEPARATOR
from shelfwise.text.spans import BRAND, find_values, flatten, per_row
from shelfwise.text.tokens import text_keys

CALIBRATION_BINS = 10


def judge(model: Model, listings: pl.DataFrame) -> pl.DataFrame:
    """Each clean, labelled listing with the model's answers, and whether they are right. Null means: cannot be told."""
    with workers() as pool:
        return pl.concat(
            pool.map(lambda block: _judge_block(model, block), list(listings.iter_slices(BLOCK_ROWS)) or [listings])
        )


def _judge_block(model: Model, listings: pl.DataFrame) -> pl.DataFrame:
    reading = model.read(listings.with_columns(category=pl.lit(None, pl.List(pl.String))))
    height, brands = len(listings), brands_of(reading.spans, len(listings))
    rows = pl.int_range(height, eager=True)
    spelt = find_values(reading.tokens, rows.to_numpy(), listings["brand"])["index"]
    stated_keys = text_keys(listings["brand"])

    label, guess = pl.col("category"), pl.col("predicted_category").str.split(PATH_SEPARATOR)
    labelled = (label.list.len() > 0) & guess.is_not_null()
    taxonomy = model.classifier.taxonomy if model.classifier else None
    unfinished = [root for root in taxonomy.roots if root not in taxonomy.paths] if taxonomy else []
    finished = (label.list.len() > 1) | ~label.list.first().is_in(unfinished)
    knows_brands = model.tagger is not None and model.tagger.finds_brands
    return listings.with_columns(
        predicted_category=reading.categories["category"],
        category_score=reading.categories["score"].cast(pl.Float64),
        predicted_brand=brands["value"],
        brand_score=brands["score"],
        brand_in_title=rows.is_in(spelt.implode()),
        brand_seen=pl.Series(model.tagger.spellings.knows(stated_keys.fill_null(0).to_numpy()))
        if model.tagger
        else False,
        spans=per_row(reading.spans, height, pl.struct("label", "start", "end", "text")),
    ).with_columns(
        root_right=pl.when(labelled).then(label.list.first() == guess.list.first()),
        path_right=pl.when(labelled & finished).then(label == guess),
        brand_right=pl.when((pl.col("brand").is_not_null() | pl.col("unbranded")) & knows_brands).then(
            (text_keys(brands["value"]) == stated_keys).fill_null(False)
        ),
    )


def score(judged: pl.DataFrame) -> dict[str, Any]:
    """Brands that were held out whole are a biased sample, so they count towards `unseen_brand_recall` only."""
    random = judged.filter(pl.col("split") != UNSEEN_BRAND) if "split" in judged.columns else judged
    right = pl.col("brand_right")
    spelt = pl.col("brand_in_title")
    answered = pl.col("predicted_brand").is_not_null()
    precision, recall = right.filter(answered).mean(), right.filter(spelt).mean()
    finished = random.drop_nulls("path_right")
    scores = {
        "rows": len(random),
        "root_accuracy": random["root_right"].mean(),
        "path_accuracy": finished.filter(pl.col("category").list.len() > 1)["path_right"].mean(),
        "category_accuracy": finished["path_right"].mean(),
        "macro_f1": by_label(random).filter(pl.col("rows") > 0)["f1"].mean(),
        "calibration_error": _calibration_error(finished),
        **random.select(
            brand_precision=precision,
            brand_recall=recall,
            brand_f1=pl.when(recall > 0).then(2 * precision * recall / (precision + recall)).otherwise(recall),
            seen_brand_recall=right.filter(spelt & pl.col("brand_seen")).mean(),
        ).row(0, named=True),
        "unseen_brand_recall": judged.select(right.filter(spelt & ~pl.col("brand_seen")).mean()).item(),
        "attribute_f1": _attribute_f1(random),
        **_by_level(random),
    }
    return {name: round(value, 4) for name, value in scores.items() if isinstance(value, int | float)}


def by_label(judged: pl.DataFrame) -> pl.DataFrame:
    """`rows`, `precision`, `recall` and `f1` for each category, over the rows whose label is finished."""
    rows = judged.drop_nulls("path_right")
    truth = rows.group_by(label=pl.col("category").list.join(PATH_SEPARATOR)).agg(
        rows=pl.len(), right=pl.col("path_right").sum()
    )
    guesses = rows.group_by(label="predicted_category").len("guessed")
    counts = (
        truth.join(guesses, "label", "full", coalesce=True).fill_null(0).sort("rows", "label", descending=[True, False])
    )
    right, total, guessed = pl.col("right"), pl.col("rows"), pl.col("guessed")
    return counts.select(
        "label", "rows", precision=right / guessed, recall=right / total, f1=2 * right / (total + guessed)
    ).fill_nan(None)


def _by_level(judged: pl.DataFrame) -> dict[str, Any]:
    rows = judged.drop_nulls("root_right")
    label, guess = pl.col("category"), pl.col("predicted_category").str.split(PATH_SEPARATOR)
    return {
        f"level_{depth}_accuracy": rows.select(
            (label.list.head(depth) == guess.list.head(depth)).filter(label.list.len() >= depth).mean()
        ).item()
        for depth in range(2, int(rows["category"].list.len().to_numpy().max(initial=0)) + 1)
    }


def _calibration_error(finished: pl.DataFrame) -> float | None:
    """The mean gap between score and accuracy, over bins of equal width."""
    chance = pl.col("category_score")
    bins = finished.group_by(bin=(chance * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1))
    gaps = bins.agg(gap=(chance - pl.col("path_right")).sum().abs()).sort("bin")
    return float(gaps["gap"].sum()) / len(finished) if len(finished) else None


def attribute_slots(judged: pl.DataFrame) -> pl.DataFrame:
    """Each attribute that a row states and its title spells: whether it was `answered`, and `right`."""
    stated = flatten(judged["attributes"]).filter(pl.col("name").str.to_lowercase() != BRAND)
    titles = judged["title"].gather(stated["row"])
    stated = stated[find_values(title_tokens(titles), np.arange(len(stated)), stated["value"])["index"]]
    found = flatten(judged["spans"]).rename({"label": "name"})
    pairs = stated.with_columns(key=text_keys(stated["value"])).join(
        found.with_columns(found=text_keys(found["text"])), ["row", "name"], "left"
    )
    slots = pairs.group_by("row", "name").agg(
        right=(pl.col("key") == pl.col("found")).any(), answered=pl.col("found").is_not_null().any()
    )
    return slots.sort("row", "name")


def _attribute_f1(judged: pl.DataFrame) -> float | None:
    slots = attribute_slots(judged)
    return 2 * float(slots["right"].sum()) / (len(slots) + float(slots["answered"].sum())) if len(slots) else None
