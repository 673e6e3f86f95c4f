"""Assemble the candidate model, and score it on held-out rows that no stage has added to."""

import logging
from typing import Any

import polars as pl

from shelfwise import layout
from shelfwise.categories.category_list import CategoryList
from shelfwise.components.attributes import Attributes
from shelfwise.components.brand import Brand
from shelfwise.components.category.classifier import Classifier
from shelfwise.components.category.component import Category
from shelfwise.components.component import Component, ModelFolder
from shelfwise.components.facets.component import FacetParams, Facets
from shelfwise.components.facets.learned import LearnedFacets
from shelfwise.components.quantities import Quantities
from shelfwise.components.summary.component import Summary, SummaryParams
from shelfwise.components.tagger.spellings import BrandParams
from shelfwise.components.tagger.tagger import Tagger
from shelfwise.errors import ShelfwiseError
from shelfwise.io.atomic import new_folder, read_json, replacing, write_json
from shelfwise.io.hashing import content_hash
from shelfwise.layout import PARAMS_FILE
from shelfwise.model.corrections import Corrections
from shelfwise.model.manifest import write_manifest
from shelfwise.model.model import Model
from shelfwise.params import read_yaml
from shelfwise.pipeline.graph import data_stages, params_sections
from shelfwise.pipeline.stage import running, scan_rows
from shelfwise.schema import TRAIN
from shelfwise.training.census import save_census
from shelfwise.training.evaluation import as_if_unlearned, by_label, mark, score
from shelfwise.training.examples import IS_LEARNED, at_most, held_out_rows, lacks_training_rows
from shelfwise.training.gate.version import save_reference
from shelfwise.training.learned_titles import save_learned_titles
from shelfwise.training.record import TrainingRecord
from shelfwise.training.summary import learn_priorities, learn_wording, spans_in

log = logging.getLogger(__name__)

SUMMARY_SAMPLE_ROWS = 20_000
SAMPLE_ID = r"^SYNTH\d{5}$"


def recorded_params() -> dict[str, Any]:
    """The sections that made this model, with the defaults of those that it reads when it is loaded."""
    written = read_yaml(PARAMS_FILE)
    params = {section: written[section] for section in params_sections() if section in written}
    return params | {kind.section: kind.load().model_dump() for kind in (BrandParams, FacetParams, SummaryParams)}


def assemble(learned: pl.LazyFrame, params: dict[str, Any], skipped: dict[str, str]) -> Model:
    classifier = None if "category" in skipped else Classifier.load(layout.CLASSIFIER)
    tagger = None if "brand" in skipped else Tagger.load(layout.NER, BrandParams.load())
    components: list[Component] = [
        Category(classifier, params["supplement"]["description_characters"]),
        Brand(tagger),
        Attributes(tagger),
        Facets(LearnedFacets.load(layout.FACETS), tagger, FacetParams.load()),
        Quantities(),
    ]
    sample = at_most(learned, SUMMARY_SAMPLE_ROWS).collect()
    priorities = learn_priorities(sample["category"], spans_in(sample, Attributes(tagger)))
    wording = learn_wording(sample["title"], sample["category"])
    return Model([*components, Summary(priorities, wording, SummaryParams.load())])


def data_facts(rows: pl.LazyFrame) -> dict[str, Any]:
    """What the promotion gate compares from one run to the next."""
    roots = rows.group_by(root=pl.col("category").list.first()).len().drop_nulls().sort("root").collect()
    training = rows.filter(pl.col("split") == TRAIN).select("title_key")
    shared = training.join(rows.filter(pl.col("split") != TRAIN).select("title_key"), "title_key", "semi")
    return {
        "hash": content_hash(layout.parts(layout.rows_folder("trim"))),
        "counts": {stage: read_json(layout.counts_file(stage)) for stage in data_stages()},
        "splits": dict(rows.group_by("split").len().sort("split").collect().rows()),
        "roots": dict(roots.rows()),
        "mapped_rows": sum(rows.select(pl.col("^mapped_category$").count()).collect().to_numpy().ravel().tolist()),
        "is_sample": rows.select(pl.col("id").str.contains(SAMPLE_ID).mean() > 0.5).collect().item(),
        "titles_on_two_sides": shared.select(pl.len()).collect(engine="streaming").item(),
    }


def main() -> None:
    records = {"category": TrainingRecord.load(layout.CLASSIFIER), "brand": TrainingRecord.load(layout.NER)}
    skipped = {name: record.skipped for name, record in records.items() if record.skipped}
    records["facets"] = TrainingRecord.load(layout.FACETS)
    if all(record.skipped for record in records.values()):
        raise ShelfwiseError(
            f"Nothing is left to train on: {', and '.join(skipped.values())}. "
            "A catalogue with no labels needs a list of categories, such as --categories shopify."
        )
    encoders = TrainingRecord.load(layout.TOKENIZER).encoders | records["category"].encoders | records["brand"].encoders
    rows, params = scan_rows("trim"), recorded_params()
    listed = CategoryList.load(layout.CLASSIFIER)
    is_only_example = pl.lit(False) if listed else lacks_training_rows(rows)

    with new_folder(layout.CANDIDATE) as folder:
        assemble(rows.filter(IS_LEARNED), params, skipped).save(folder)
        save_learned_titles(rows.filter(IS_LEARNED | is_only_example), folder)
        save_reference(rows, params["supplement"]["description_characters"], folder)
        Corrections.load(layout.CORRECTIONS).save(folder)
        save_census(rows, folder)
        marked = mark(Model.load(ModelFolder(folder, params, skipped)), held_out_rows())  # as it will be used
        marked = as_if_unlearned(marked, is_only_example)
        scores = score(marked) | records["category"].scores
        facts = {"encoders": encoders, "scores": scores, "skipped": skipped, "params": params, "data": data_facts(rows)}
        facts["category_list"] = listed.facts() if listed else None
        left_out = [line for record in records.values() for line in record.left_out]
        write_manifest(folder, facts | {"left_out": left_out})
    with replacing(layout.PREDICTIONS) as partial:
        marked.rechunk().write_parquet(partial)
    write_json(layout.LABEL_SCORES, by_label(marked).with_columns(pl.col(pl.Float64).round(4)).to_dicts())
    write_json(layout.METRICS, scores)
    log.info(f"scored {len(marked):,} held-out rows")


if __name__ == "__main__":
    with running():
        main()
