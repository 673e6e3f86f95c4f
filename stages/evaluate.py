"""Assemble the candidate model, and score it on held-out rows that no stage has added to."""

import logging
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from shelfwise.category.classifier import SETTINGS_FILE as CLASSIFIER_SETTINGS
from shelfwise.enrich.manifest import LEARNED_TITLES_FILE, write_manifest
from shelfwise.enrich.model import CLASSIFIER_FOLDER, PRIORITIES_FILE, TAGGER_FOLDER, Model
from shelfwise.enrich.scores import by_label, judge, score
from shelfwise.enrich.summary import SummaryParams, learn_priorities
from shelfwise.enrich.units import UNITS_FILE, unit_table
from shelfwise.entities.spellings import BrandParams
from shelfwise.entities.tagger import SETTINGS_FILE as TAGGER_SETTINGS
from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import new_folder, read_json, replacing, write_json
from shelfwise.files.hashing import content_hash
from shelfwise.params import PARAMS_FILE, read_yaml
from shelfwise.pipeline import layout
from shelfwise.pipeline.examples import at_most, held_out_rows, short_title_key
from shelfwise.pipeline.graph import declared_stages
from shelfwise.pipeline.stage import running

log = logging.getLogger(__name__)

SUMMARY_SAMPLE_ROWS = 20_000


def recorded_params() -> dict[str, Any]:
    """The sections that made this model."""
    written = read_yaml(PARAMS_FILE)
    params = {section: written[section] for section in declared_stages()["evaluate"]["params"]}
    return params | {kind.section: kind.load().model_dump() for kind in (BrandParams, SummaryParams)}


def assemble(folder: Path, rows: pl.LazyFrame, params: dict[str, Any]) -> Model:
    shutil.copytree(layout.CLASSIFIER, folder / CLASSIFIER_FOLDER, copy_function=shutil.copyfile)
    shutil.copytree(layout.NER, folder / TAGGER_FOLDER, copy_function=shutil.copyfile)
    write_json(folder / UNITS_FILE, unit_table())
    write_json(folder / PRIORITIES_FILE, {})
    model = Model.load(folder, params)

    learned = rows.filter(pl.col("split").is_in([layout.TRAIN, layout.VALIDATION]))
    sample = at_most(learned, SUMMARY_SAMPLE_ROWS).collect()
    write_json(folder / PRIORITIES_FILE, learn_priorities(sample["category"], judge(model, sample)["spans"]))
    titles = learned.select(short_title_key()).collect().to_series()
    np.save(folder / LEARNED_TITLES_FILE, np.unique(titles.to_numpy()))
    return model


def data_facts(rows: pl.LazyFrame) -> dict[str, Any]:
    """What the promotion gate compares from one run to the next."""
    roots = rows.group_by(root=pl.col("category").list.first()).len().drop_nulls().sort("root").collect()
    sides = (rows.filter(pl.col("split") == layout.TRAIN), rows.filter(pl.col("split") != layout.TRAIN))
    shared = sides[0].select("title_key").join(sides[1].select("title_key"), "title_key", "semi")
    return {
        "hash": content_hash(layout.parts(layout.rows_folder("trim"))),
        "counts": {stage: read_json(layout.counts_file(stage)) for stage in layout.DATA_STAGES},
        "splits": dict(rows.group_by("split").len().sort("split").collect().rows()),
        "roots": dict(roots.rows()),
        "titles_on_two_sides": shared.select(pl.len()).collect(engine="streaming").item(),
    }


def main() -> None:
    parts = {
        "category": read_json(layout.CLASSIFIER / CLASSIFIER_SETTINGS),
        "brand": read_json(layout.NER / TAGGER_SETTINGS),
    }
    skipped = {name: settings["skipped"] for name, settings in parts.items() if "skipped" in settings}
    if len(skipped) == len(parts):
        raise ShelfwiseError(f"Nothing is left to train on: {', and '.join(skipped.values())}.")
    rows, params = pl.scan_parquet(layout.parts(layout.rows_folder("trim"))), recorded_params()
    with new_folder(layout.CANDIDATE) as folder:
        judged = judge(assemble(folder, rows, params), held_out_rows())
        scores = score(judged) | {
            f"cv_{name}": value for name, value in parts["category"].get("cross_validation", {}).items()
        }
        write_manifest(folder, {"scores": scores, "skipped": skipped, "params": params, "data": data_facts(rows)})
    with replacing(layout.PREDICTIONS) as partial:
        judged.rechunk().write_parquet(partial)
    write_json(layout.LABEL_SCORES, by_label(judged).with_columns(pl.col(pl.Float64).round(4)).to_dicts())
    write_json(layout.METRICS, scores)
    log.info(f"scored {len(judged):,} held-out rows")


if __name__ == "__main__":
    with running():
        main()
