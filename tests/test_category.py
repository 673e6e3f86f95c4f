from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import MultinomialNB

from shelfwise.arrays import softmax
from shelfwise.categories.taxonomy import Taxonomy
from shelfwise.components.category.calibration import Calibration
from shelfwise.components.category.classifier import Classifier
from shelfwise.errors import ShelfwiseError
from shelfwise.training.category import estimators, fit
from shelfwise.training.category.calibration import calibrate
from shelfwise.training.category.params import ClassifierParams
from shelfwise.training.category.targets import Targets, learn_taxonomy, targets_of, unseen_shares


def learn(counts, max_labels=100):
    rows = [path.split("/") for path, count in counts.items() for _ in range(count)]
    return learn_taxonomy(pl.LazyFrame({"category": rows}), max_labels)


def test_a_bare_root_is_unfinished_only_where_rows_usually_go_deeper():
    taxonomy = learn({"Toys": 5, "Toys/Dolls": 5, "Health": 99, "Health/Rare": 1})
    assert taxonomy.paths == ["Health", "Health > Rare", "Toys > Dolls"]
    roots, paths = targets_of(pl.Series([["Toys"], ["Health"], ["Toys", "Dolls", "New"], ["Cars"]]), taxonomy)
    assert (roots.tolist(), paths.tolist()) == ([1, 0, 1, -1], [-1, 0, 2, -1])


def test_past_the_limit_the_rarest_paths_join_their_parents():
    assert learn({"A/B/C": 1, "A/B/D": 2, "A/E": 9}, max_labels=2).paths == ["A > B", "A > E"]


class Fixed:
    def logits(self, tokens, taxonomy):
        scores = np.log([[0.9, 0.1, 0.5, 0.3, 0.2, 1]])
        return lambda decision, rows: scores[rows][:, taxonomy.decisions[decision]]


@pytest.mark.parametrize(
    ("floor", "category", "score"), [(0, "A > B > C", 0.45), (0.6, "A > B", 0.72), (0.8, "A", 0.9), (0.95, None, None)]
)
def test_a_floor_backs_off_to_the_deepest_level_that_meets_it(floor, category, score):
    classifier = Classifier(Taxonomy(["A > B > C", "A > B > D", "A > E", "Z"]), [Fixed()], Calibration(np.ones((2, 1))))
    answer = classifier.predict(pl.Series(["mug"]), top_k=4, floor=floor).row(0, named=True)
    assert (answer["category"], answer["score"]) == (category, pytest.approx(score))
    assert [each["score"] for each in answer["alternatives"]] == [0.45, 0.27, 0.18, 0.1]


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    scores = random.normal(0, 2, (5000, 3))
    answers = (softmax(scores).cumsum(1) < random.random((5000, 1))).sum(1)
    calibration = calibrate(
        [lambda decision, rows: 4 * scores[rows]], [1.0], Taxonomy(["A", "B", "C"]), Targets(answers, np.full(5000, -1))
    )
    assert calibration.weights[0, 0] == pytest.approx(0.25, abs=0.03)


@pytest.fixture
def rows(monkeypatch):
    monkeypatch.setattr(estimators, "CLASSES_PER_FIT", 2)
    features = sparse.csr_array(sparse.random_array((200, 300), density=0.05, rng=0, dtype=np.float32))
    return features, np.random.default_rng(0).integers(0, 5, 200)


def test_stored_bayes_scores_as_scikit_learn_does(rows):
    expected = MultinomialNB(alpha=estimators.NB_SMOOTHING).fit(*rows).predict_proba(rows[0])
    assert softmax(estimators.fit_bayes(*rows, 5, 0).scores(rows[0])) == pytest.approx(expected, abs=1e-3)


def test_stored_trees_vote_as_scikit_learn_s_do(rows, monkeypatch):
    monkeypatch.setattr(estimators, "TREES", 1)
    expected = RandomForestClassifier(1, random_state=0).fit(*rows).predict(rows[0])
    assert (estimators.fit_forest(*rows, 5, 0).scores(rows[0]).argmax(1) == expected).all()


def test_an_svm_fitted_in_blocks_still_separates_every_class(rows):
    assert (estimators.fit_svm(*rows, 6, 0, cost=0.5).scores(rows[0]).argmax(1) == rows[1]).mean() > 0.95


def test_few_answers_and_many_are_scored_alike(rows, monkeypatch):
    model = estimators.fit_svm_and_bayes(*rows, 6, 0)
    few = model.scores(rows[0])
    monkeypatch.setattr("shelfwise.components.category.sparse_models.FEW_CLASSES", 0)
    assert model.scores(rows[0]) == pytest.approx(few, abs=1e-5)


def test_scores_allow_for_the_categories_that_a_few_rows_have_not_shown():
    rows = pl.LazyFrame({"category": [["Home", "Mugs"]] * 3 + [["Home", "Pans"]]})
    assert unseen_shares(rows) == (0, 0.25)
    taxonomy = Taxonomy(["Home > Mugs", "Home > Pans"])
    logits = np.tile(np.array([[6.0, 0.0]], np.float32), (200, 1))
    targets = Targets(np.zeros(200, int), np.zeros(200, int))
    fitted = calibrate([lambda _, rows: logits[rows]], [1.0], taxonomy, targets, unseen_shares=unseen_shares(rows))
    assert fitted.probabilities(1, [logits]).max(1).mean() == pytest.approx(0.75, abs=0.01)


def test_no_linear_model_is_fitted_while_keras_is_being_imported(monkeypatch):
    def keras():
        raise ShelfwiseError("no GPU")

    fitted = []
    for name in ("fit_ngram_members", "fit_scope"):
        monkeypatch.setattr(fit, name, lambda *given: fitted.append(given))
    rows = pl.LazyFrame({"category": [["Rakes"], ["Mugs"]], "split": "train"})
    run = SimpleNamespace(keras=keras, settings=SimpleNamespace(seed=0))
    with pytest.raises(ShelfwiseError, match="no GPU"):
        fit.fit_classifier(rows, ClassifierParams(), run)
    assert not fitted
