"""Fit a classifier of any architecture, and calibrate it."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl

from shelfwise.categories.taxonomy import Taxonomy
from shelfwise.components.category.classifier import Classifier
from shelfwise.errors import ShelfwiseError
from shelfwise.schema import TRAIN
from shelfwise.training.category.ensemble import Ensemble
from shelfwise.training.category.params import ClassifierParams
from shelfwise.training.category.scope_training import fit_scope
from shelfwise.training.category.semantic_fit import fit_semantic_members, sentence_encoder
from shelfwise.training.category.sparse_training import (
    ESTIMATORS,
    MAX_SPARSE_ROWS,
    cross_validate,
    fit_flat_members,
    fit_ngram_members,
)
from shelfwise.training.category.targets import learn_taxonomy, unseen_shares
from shelfwise.training.examples import IS_LEARNED, Examples, lacks_training_rows
from shelfwise.training.run import NothingToLearn, TrainingRun

# Where calibration starts from: an SVM's margins are much narrower than log probabilities.
PRIOR_WEIGHTS = {"blend": [4.0, 0.3], "svm": [5.0]}
FLAT_WEIGHT, SEMANTIC_WEIGHT = 3.0, 0.4
# A pretrained encoder mends about one error in twenty, and makes extraction ten or more times slower.
MIN_ERROR_RATE = 0.08
MAX_ROWS_TO_GAIN = 25_000  # with more, it knows little that the labels do not teach


def fit_classifier(rows: pl.LazyFrame, params: ClassifierParams, run: TrainingRun) -> Classifier:
    # A category whose only rows are held out could never be given. They are learned, and still scored as misses.
    rows = rows.with_columns(split=pl.when(lacks_training_rows(rows)).then(pl.lit(TRAIN)).otherwise("split"))
    examples = Examples(rows, params.max_rows)
    taxonomy = learn_taxonomy(examples.training, params.max_labels)
    if not taxonomy.paths:
        raise NothingToLearn("no training row has a category")
    if len(taxonomy.paths) == 1:
        raise NothingToLearn("every training row has the same category")
    architecture, seed = params.architecture, run.settings.seed
    if params.has_network and params.cross_validation_folds:
        raise ShelfwiseError("classifier.cross_validation_folds works with the architectures nb, svm and forest.")
    sparse_examples = Examples(rows, min(params.max_rows, MAX_SPARSE_ROWS))

    _say_what_is_left_out(rows, examples if params.has_network else sparse_examples, taxonomy, params, run)

    ensemble = Ensemble(taxonomy)
    weights = PRIOR_WEIGHTS.get(architecture, [1.0])
    # Keras imports pandas, and scikit-learn fails if it meets that half imported, so no other thread may run yet.
    keras_scope = run.keras() if params.has_network else None
    with ThreadPoolExecutor(1) as background:  # the linear models fit while the network does
        ngram_fit = network = None
        if architecture in ESTIMATORS:
            ngram_fit = background.submit(fit_ngram_members, ESTIMATORS[architecture], sparse_examples, taxonomy, seed)
        share = params.out_of_scope_share
        scope_fit = background.submit(fit_scope, rows.filter(IS_LEARNED), share, seed) if share else None
        if keras_scope:
            with keras_scope:
                from shelfwise.training.category.network_training import fit_network

                network = fit_network(examples, taxonomy, params, run)
        if ngram_fit:
            ensemble.add(*ngram_fit.result(), weights[0])
        if network:
            ensemble.add(network, network, weights[-1])

    may_gain = architecture == "blend" and examples.available < MAX_ROWS_TO_GAIN
    if may_gain and ensemble.error_rate(examples.validation) > MIN_ERROR_RATE:
        if flat := fit_flat_members(examples, taxonomy, seed):
            ensemble.share_with(*flat, FLAT_WEIGHT)
        listings = pl.concat([examples.training.collect(), examples.validation])
        if encoder := sentence_encoder(listings["text"], taxonomy, run):
            unmapped = listings.with_columns(mapped_category=pl.lit(None, pl.String))
            ensemble.share_with(*fit_semantic_members(unmapped, taxonomy, {}, encoder, False, run), SEMANTIC_WEIGHT)
    classifier = ensemble.calibrated(examples.validation, unseen_shares=unseen_shares(examples.training))
    if folds := params.cross_validation_folds:
        calibration = classifier.calibration
        run.record.scores |= cross_validate(architecture, sparse_examples, taxonomy, calibration, folds, seed)
    return replace(classifier, scope=scope_fit.result() if scope_fit else None)


def _say_what_is_left_out(
    rows: pl.LazyFrame, examples: Examples, taxonomy: Taxonomy, params: ClassifierParams, run: TrainingRun
) -> None:
    everything = set(learn_taxonomy(rows.filter(pl.col("split") == TRAIN), sys.maxsize).paths)
    sampled = set(learn_taxonomy(examples.training, sys.maxsize).paths)
    if examples.count < examples.available:
        limit = "classifier.max_rows" if examples.limit == params.max_rows else f"The limit of '{params.architecture}'"
        lost = (
            f", and so {len(everything - sampled):,} of {len(everything):,} categories" if everything - sampled else ""
        )
        run.leave_out(f"{limit} left out {examples.available - examples.count:,} of {examples.available:,} rows{lost}.")
    if merged := sorted(sampled - set(taxonomy.paths)):
        run.leave_out(
            f"classifier.max_labels merged {len(merged):,} rare categories into their parents, such as {merged[0]}."
        )
