"""Fit scikit-learn's classifiers, one for each choice in the taxonomy."""

import logging
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from shelfwise.category.classifier import Calibration, Classifier
from shelfwise.category.ngrams import Ngrams
from shelfwise.category.sparse_models import Forest, Linear, SparseModel, save_models
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.category.voters import SparseVoter
from shelfwise.pipeline.examples import CHUNK_ROWS, Examples, lot
from shelfwise.text.tokens import Array, Tokens

log = logging.getLogger(__name__)

# A long tail of categories with one row each is normal here.
warnings.filterwarnings("ignore", "The number of unique classes")

ROOT_COST, PATH_COST = 2.0, 0.5  # a root's label is seldom wrong, so the SVM may trust it more
SVM_TOLERANCE = 0.3  # a tighter one costs time and changes no score
SMALLEST_WEIGHT = 0.02  # most weights are smaller, and do nothing but slow prediction
ANSWERS_PER_FIT = 128  # scikit-learn holds the weights of a fit densely
NB_SMOOTHING = 0.01
BAYES_SHARE = 0.06  # its log probabilities are much wider than an SVM's margins
TREES = 40
REFIT_BELOW_ROWS = 200_000  # past this, and for a forest, a second fit costs more time than it is worth

Fit = Callable[[sparse.csr_array, Array, int, int], SparseModel]


def fit_sparse(kind: str, examples: Examples, taxonomy: Taxonomy, seed: int, folder: Path) -> SparseVoter:
    """Return a voter that can be calibrated on the validation rows, and save one that has also learned from them."""
    rows = examples.training.collect()
    voter = final = _fit_voter(kind, rows, taxonomy, seed)
    if kind != "forest" and len(rows) < REFIT_BELOW_ROWS:
        final = _fit_voter(kind, pl.concat([rows, examples.validation]), taxonomy, seed)
    final.ngrams.save(folder)
    save_models(final.models, folder)
    return voter


def cross_validate(
    kind: str, examples: Examples, taxonomy: Taxonomy, calibration: Calibration, folds: int, seed: int
) -> dict[str, float]:
    """Accuracy over finished labels, and the roots' mean one-against-the-rest AUC, from folds of the training rows."""
    rows = examples.training.with_columns(fold=lot(max(folds, 2))).collect()
    right, roots, chances = [], [], []
    for (fold,), held_out in rows.sort("fold").group_by("fold", maintain_order=True):
        voter = _fit_voter(kind, rows.filter(pl.col("fold") != fold), taxonomy, seed)
        root_chances, path_chances = Classifier(taxonomy, [voter], calibration).probabilities(
            Tokens(held_out["text"]), False
        )
        root, path = taxonomy.targets(held_out["category"])
        right.append((path_chances.argmax(1) == path)[path >= 0])
        roots.append(root)
        chances.append(root_chances)
    root, chance = np.concatenate(roots), np.concatenate(chances)
    scores = {"accuracy": np.concatenate(right).mean()}
    if len(taxonomy.roots) > 1:
        scores["root_auc"] = np.mean([roc_auc_score(root == each, chance[:, each]) for each in np.unique(root)])
    return {name: round(float(score), 4) for name, score in scores.items()}


def _fit_voter(kind: str, rows: pl.DataFrame, taxonomy: Taxonomy, seed: int) -> SparseVoter:
    rows = pl.concat([rows, taxonomy.names_as_rows()], how="diagonal")

    def chunks() -> Iterator[Tokens]:
        return (Tokens(chunk["text"]) for chunk in rows.iter_slices(CHUNK_ROWS))

    ngrams = Ngrams.learn(chunks())
    features = sparse.vstack([ngrams.matrix(tokens) for tokens in chunks()], format="csr")
    return SparseVoter(ngrams, _fit_choices(kind, features, *taxonomy.targets(rows["category"]), taxonomy, seed))


def _fit_choices(
    kind: str, features: sparse.csr_array, roots: Array, paths: Array, taxonomy: Taxonomy, seed: int
) -> dict[int, SparseModel]:
    root_fits: dict[str, Fit] = {
        "blend": _fit_svm_and_bayes,
        "svm": partial(_fit_svm, cost=ROOT_COST),
        "nb": _fit_bayes,
        "forest": _fit_forest,
    }
    path_fits = root_fits | dict.fromkeys(["blend", "svm"], partial(_fit_svm, cost=PATH_COST))
    models = {}
    for choice, (columns, (rows, answers)) in enumerate(
        zip(taxonomy.choices, taxonomy.lessons(roots, paths), strict=True)
    ):
        if len(np.unique(answers)) > 1:
            log.info(f"n-grams: choosing {'under ' + taxonomy.roots[choice - 1] if choice else 'the root'}")
            fit = (path_fits if choice else root_fits)[kind]
            models[choice] = fit(features[rows], answers, columns.stop - columns.start, seed)
    return models


def _fit_svm_and_bayes(features: sparse.csr_array, answers: Array, count: int, seed: int) -> Linear:
    """Naive Bayes makes more of a word that was seen only once or twice. Both are linear, so they add up to one."""
    svm = _fit_svm(features, answers, count, seed, ROOT_COST)
    bayes = _fit_bayes(features, answers, count, seed)
    return _linear(svm.weights + BAYES_SHARE * bayes.weights, svm.bias, BAYES_SHARE * bayes.per_unit)


def _fit_svm(features: sparse.csr_array, answers: Array, count: int, seed: int, cost: float) -> Linear:
    used = np.unique(features.indices)
    narrow = features[:, used].astype(np.float64)
    present = np.unique(answers)
    bias = np.full(count, -2, np.float32)
    cells = []
    for block in np.array_split(present, len(present) // ANSWERS_PER_FIT + 1):
        svm = LinearSVC(C=cost, tol=SVM_TOLERANCE, dual=True, random_state=seed)
        svm.fit(narrow, np.where(np.isin(answers, block), answers, count))  # the rest are one class, and come last
        weights = np.column_stack([svm.coef_, svm.intercept_])
        weights = (np.vstack([-weights, weights]) if len(weights) == 1 else weights)[: len(block)]
        bias[block] = weights[:, -1]
        answer, feature = np.nonzero(np.abs(weights[:, :-1]) >= SMALLEST_WEIGHT)
        cells.append((weights[answer, feature], used[feature], block[answer]))
    values, feature, answer = map(np.concatenate, zip(*cells, strict=True))
    return _linear(sparse.csr_array((values, (feature, answer)), (features.shape[1], count)), bias, np.zeros(count))


def _fit_bayes(features: sparse.csr_array, answers: Array, count: int, seed: int) -> Linear:
    """A class gives all the features that it never saw one log probability. Take that out, and the rest is sparse."""
    used = np.unique(features.indices)
    present = np.unique(answers)
    floor, cells = np.full(count, -30.0), []
    for block in np.array_split(present, len(present) // ANSWERS_PER_FIT + 1):
        rows = np.flatnonzero(np.isin(answers, block))
        bayes = MultinomialNB(alpha=NB_SMOOTHING).fit(features[rows][:, used], answers[rows])
        floor[block] = bayes.feature_log_prob_.min(1)
        answer, feature = np.nonzero(bayes.feature_count_)
        cells.append((bayes.feature_log_prob_[answer, feature] - floor[block[answer]], used[feature], block[answer]))
    values, feature, answer = map(np.concatenate, zip(*cells, strict=True))
    prior = np.log(np.bincount(answers, minlength=count) + 1e-3)
    return _linear(sparse.csr_array((values, (feature, answer)), (features.shape[1], count)), prior, floor)


def _linear(weights: sparse.csr_array, bias: Array, per_unit: Array) -> Linear:
    indices, indptr = weights.indices.astype(np.int32), weights.indptr.astype(np.int32)
    return Linear(
        weights.data.astype(np.float32), indices, indptr, bias.astype(np.float32), per_unit.astype(np.float32)
    )


def _fit_forest(features: sparse.csr_array, answers: Array, count: int, seed: int) -> Forest:
    """A tree at a time, since scikit-learn keeps a count for every class at every node."""
    by_column, nodes, starts = features.tocsc(), [], [0]
    for number in range(TREES):
        forest = RandomForestClassifier(1, random_state=seed * TREES + number).fit(by_column, answers)
        tree = forest.estimators_[0].tree_
        left, right = (
            np.where(child >= 0, child + starts[-1], -1) for child in (tree.children_left, tree.children_right)
        )
        nodes.append(
            (tree.feature.copy(), tree.threshold.copy(), left, right, forest.classes_[tree.value[:, 0].argmax(1)])
        )
        starts.append(starts[-1] + tree.node_count)
    feature, threshold, left, right, answer = map(np.concatenate, zip(*nodes, strict=True))
    return Forest(np.array(starts[:-1]), feature, threshold, left, right, answer, np.array(count))
