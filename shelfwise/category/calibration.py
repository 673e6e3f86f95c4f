"""Weigh the voters on validation rows, so that a score of 0.9 is right nine times in ten."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from shelfwise.category.classifier import softmax
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.category.voters import Ballot
from shelfwise.text.tokens import Array

# How hard a weight is held to its usual value. It matters only where validation rows are few.
PRIOR_STRENGTH = 3.0


def fit_weights(ballots: list[Ballot], usual: list[float], taxonomy: Taxonomy, roots: Array, paths: Array) -> Array:
    """One row of weights for the choice of a root, and one for the choices of a path."""
    lessons = [
        (np.stack([ballot(choice, rows) for ballot in ballots]).astype(np.float64), answers)
        for choice, (rows, answers) in enumerate(taxonomy.lessons(roots, paths))
        if len(rows)
    ]
    return np.array([_likeliest_weights(part, np.array(usual)) for part in (lessons[:1], lessons[1:])]).round(4)


def _likeliest_weights(lessons: list[tuple[Array, Array]], usual: Array) -> Array:
    def loss(stretch: Array) -> float:
        weights = usual * np.exp(stretch)
        chances = (softmax(np.tensordot(weights, scores, 1))[np.arange(len(answers)), answers] for scores, answers in lessons)
        # The floor keeps a few wrong labels from flattening every score.
        return float(PRIOR_STRENGTH * stretch @ stretch - sum(np.log(chance + 1e-4).sum() for chance in chances))

    best = minimize(loss, np.zeros(len(usual)), method="L-BFGS-B", bounds=[(-6, 3)] * len(usual))
    weights: Array = usual * np.exp(best.x)
    return weights * _sharpness([(np.tensordot(weights, scores, 1), answers) for scores, answers in lessons])


def _sharpness(lessons: list[tuple[Array, Array]]) -> float:
    """The factor on all scores that best foretells whether the top answer is right, which is what users ask."""

    def loss(stretch: float) -> float:
        total = PRIOR_STRENGTH * stretch**2
        for scores, answers in lessons:
            top = softmax(scores * np.exp(stretch)).max(1)
            total -= np.log(np.where(scores.argmax(1) == answers, top, 1 - top) + 1e-4).sum()
        return total

    return float(np.exp(minimize_scalar(loss, bounds=(-1, 1)).x))
