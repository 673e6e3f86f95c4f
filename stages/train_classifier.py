"""Learn the category path from title and description."""

import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl

from shelfwise.category.calibration import calibrate
from shelfwise.category.classifier import SETTINGS_FILE
from shelfwise.category.params import ClassifierParams as Params
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.category.voters import Voter
from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import write_json
from shelfwise.neural.device import start_keras
from shelfwise.pipeline.examples import Examples, tagged_rows
from shelfwise.pipeline.layout import CLASSIFIER
from shelfwise.pipeline.stage import running
from shelfwise.pipeline.training import TrainingRun, training_run
from shelfwise.text.tokens import Tokens

log = logging.getLogger(__name__)

# Where calibration starts from: an SVM's margins are much narrower than log probabilities.
USUAL_WEIGHTS = {"blend": [4.0, 0.3], "svm": [5.0]}
MAX_SPARSE_ROWS = 300_000  # scikit-learn holds its rows in memory


def train_classifier(rows: pl.LazyFrame, params: Params, run: TrainingRun) -> dict[str, Any]:
    from shelfwise.category.sparse_training import cross_validate, fit_sparse

    examples = Examples(rows, params.max_rows)
    taxonomy = Taxonomy.learn(examples.training, params.max_labels)
    if len(taxonomy.paths) < 2:
        reason = "every training row has the same category" if taxonomy.paths else "no training row has a category"
        return {"skipped": reason}
    kind, seed = params.architecture, run.settings.seed
    has_network = kind in ("blend", "cnn", "transformer")
    has_ngrams = kind not in ("cnn", "transformer")
    if has_network and params.cross_validation_folds:
        raise ShelfwiseError("classifier.cross_validation_folds works with the architectures nb, svm and forest.")
    few = Examples(rows, min(params.max_rows, MAX_SPARSE_ROWS))

    voters: list[Voter] = []
    with ThreadPoolExecutor(1) as beside:  # the sparse model fits while the network does
        sparse = beside.submit(fit_sparse, kind, few, taxonomy, seed, run.folder) if has_ngrams else None
        if has_network:
            with start_keras(run.settings.device, run.settings.mixed_precision, seed):
                from shelfwise.category.network_training import fit_network

                voters.append(fit_network(examples, taxonomy, params, run))
        voters[:0] = [sparse.result()] if sparse else []

    tokens = Tokens(examples.validation["text"])
    ballots = [voter.ballot(tokens, taxonomy) for voter in voters]
    usual = USUAL_WEIGHTS.get(kind, [1.0])
    calibration = calibrate(ballots, usual, taxonomy, *taxonomy.targets(examples.validation["category"]))
    settings = {
        "paths": taxonomy.paths,
        "weights": calibration.weights.tolist(),
        "curves": calibration.curves.tolist(),
        "every_piece": kind == "transformer",
    }
    if params.cross_validation_folds:
        return settings | {
            "cross_validation": cross_validate(kind, few, taxonomy, calibration, params.cross_validation_folds, seed)
        }
    return settings


def main() -> None:
    params = Params.load()
    rows = tagged_rows().filter(~pl.col("supplemented"), pl.col("category").list.len() > 0)
    with training_run("train-classifier", CLASSIFIER, params) as run:
        settings = train_classifier(rows.select("text", "category", "split", "title_key"), params, run)
        write_json(run.folder / SETTINGS_FILE, settings)
    log.info(
        f"no category model: {settings['skipped']}"
        if "skipped" in settings
        else f"{len(settings['paths']):,} categories"
    )


if __name__ == "__main__":
    with running():
        main()
