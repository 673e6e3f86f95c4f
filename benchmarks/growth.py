"""Time the work that has no peer, on few rows and on ten times as many: python -m benchmarks.growth [PART...]"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import harness
from benchmarks.accuracy import NO_TAGGER
from benchmarks.harness import DATA, WORK, Run, run, show
from shelfwise.schema import PATH_SEPARATOR

ATTRIBUTES, ATTRIBUTES_EACH, VALUES_EACH = 64, 3, 20


@cache
def products() -> pl.DataFrame:
    rows = harness.labelled_rows("amazon").drop_nulls("title").sample(fraction=1, shuffle=True, seed=0)
    return rows.select("id", "title", "brand", pl.col("category").list.join(PATH_SEPARATOR))


def saved(rows: pl.DataFrame) -> Path:
    path = WORK / "growth.parquet"
    rows.write_parquet(path)
    return path


def report(work: str, rows: int, timed: Run) -> None:
    show(work=work, rows=rows, seconds=timed.seconds, peak_mb=timed.peak_mb)


def with_synthetic_attributes(rows: pl.DataFrame) -> pl.DataFrame:
    """Each title gains a few made-up words, which are the values of its attributes."""
    random, titles, cells = np.random.default_rng(0), [], []
    for title in rows["title"]:
        kinds = random.choice(ATTRIBUTES, ATTRIBUTES_EACH, replace=False)
        attributes = {f"Trait {kind}": f"t{kind}v{random.integers(VALUES_EACH)}" for kind in kinds}
        titles.append(" ".join([title, *attributes.values()]))
        cells.append(json.dumps(attributes))
    return rows.with_columns(title=pl.Series(titles), attributes=pl.Series(cells))


def attributes() -> None:
    """A tagger of as many attributes as a 2023 dump gives."""
    for count in (8_000, 80_000):
        source = saved(with_synthetic_attributes(products().head(count)))
        folder = harness.workspace("growth", source, ["classifier.architecture=nb", "facet_training.max_rows=100"])
        run("dvc", "repro", "train-tokenizer", cwd=folder)
        report("train-ner, 64 attributes", count, run("dvc", "repro", "train-ner", cwd=folder))
        run("shelfwise", "train", cwd=folder)
        report("extract, 64 attributes", count, run("shelfwise", "extract", source, "-o", "out.parquet", cwd=folder))


def categories() -> None:
    for count in (10_000, 100_000):
        source = saved(products().head(count).drop("category"))
        folder = harness.workspace("growth", source, NO_TAGGER, ["--categories", DATA / "taxonomies/google.txt"])
        report("train --categories, no labels", count, run("shelfwise", "train", cwd=folder))


def review() -> None:
    for count in (10_000, 100_000):
        folder = harness.workspace("growth", saved(products().head(count)), ["classifier.architecture=nb", *NO_TAGGER])
        run("shelfwise", "train", cwd=folder)
        report("review", count, run("shelfwise", "review", "-o", "queue.csv", cwd=folder))


if __name__ == "__main__":
    harness.run_parts({part.__name__: part for part in (attributes, categories, review)}, __doc__)
