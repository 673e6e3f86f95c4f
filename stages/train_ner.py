"""Learn to find the brand and attributes in a title."""

import logging
from dataclasses import replace
from typing import Any

import polars as pl

from shelfwise.entities import tuning
from shelfwise.entities.examples import STATES_ANYTHING, survey
from shelfwise.entities.folds import Folds
from shelfwise.entities.lexicon import LEXICON_FILE
from shelfwise.entities.params import NerParams as Params
from shelfwise.entities.readers import Reader
from shelfwise.entities.spellings import SPELLINGS_FILE, BrandParams, Spellings
from shelfwise.entities.tagger import SETTINGS_FILE, Tagger
from shelfwise.files.atomic import write_json
from shelfwise.neural.device import start_keras
from shelfwise.pipeline.examples import Examples, tagged_rows
from shelfwise.pipeline.layout import NER
from shelfwise.pipeline.stage import running
from shelfwise.pipeline.training import TrainingRun, training_run
from shelfwise.text.tokens import Array

log = logging.getLogger(__name__)

MAX_CRF_ROWS = 200_000  # CRFsuite holds its rows in memory
CRF_ITERATIONS = 60


def train_ner(rows: pl.LazyFrame, params: Params, run: TrainingRun) -> dict[str, Any]:
    examples = Examples(rows, min(params.max_rows, MAX_CRF_ROWS) if params.architecture == "crf" else params.max_rows)
    facts = survey(examples, params.max_attributes)
    if not facts.finds_brands and len(facts.labels) == 1:
        return {"skipped": "too few training titles spell a stated brand or attribute"}
    folds = Folds(examples, facts)
    lexicon, groups = folds.lexicon(with_validation=False), folds.groups(params.recased_share)

    def untuned(reader: Reader, transitions: Array, brand_threshold: float = tuning.USUAL_THRESHOLD) -> Tagger:
        thresholds = tuning.thresholds(facts, brand_threshold, params.attribute_threshold)
        return Tagger(facts.labels, facts.roots, thresholds, transitions, reader, Spellings.none())

    def validate(reader: Reader, transitions: Array) -> Array:
        return tuning.row_accuracy(untuned(reader, transitions), examples.validation, facts)

    reader: Reader
    if params.architecture == "crf":
        from shelfwise.entities.crfsuite_training import fit_crf

        log.info("training on the CPU")
        reader, transitions = fit_crf(groups, facts, lexicon, params.epochs or CRF_ITERATIONS)
        reader.save(run.folder)
    else:
        with start_keras(run.settings.device, run.settings.mixed_precision, run.settings.seed):
            from shelfwise.entities.network_training import fit_network

            reader, transitions = fit_network(groups, facts, lexicon, validate, params, run)

    eager = untuned(reader, transitions, tuning.CANDIDATES[0])
    spellings = tuning.catalogue_spellings(eager, pl.concat([examples.training, examples.validation.lazy()]))
    eager = replace(eager, spellings=Spellings(spellings, BrandParams()))
    threshold = params.brand_threshold or tuning.best_brand_threshold(eager, examples.validation)
    spellings.write_parquet(run.folder / SPELLINGS_FILE)
    # The validation rows have done their job, and now add their brands.
    folds.lexicon(with_validation=True).entries.write_parquet(run.folder / LEXICON_FILE)
    return {
        "labels": facts.labels,
        "roots": facts.roots,
        "brand_attribute": facts.brand_attribute,
        "every_piece": params.architecture == "transformer",
        "thresholds": tuning.thresholds(facts, threshold, params.attribute_threshold).tolist(),
        "transitions": transitions.tolist(),
    }


def main() -> None:
    params = Params.load()
    rows = tagged_rows().filter(STATES_ANYTHING).drop("text", "id", "source", "line")
    with training_run("train-ner", NER, params) as run:
        settings = train_ner(rows, params, run)
        write_json(run.folder / SETTINGS_FILE, settings)
    log.info(
        f"no brand model: {settings['skipped']}"
        if "skipped" in settings
        else f"labels: {', '.join(settings['labels'])}"
    )


if __name__ == "__main__":
    with running():
        main()
