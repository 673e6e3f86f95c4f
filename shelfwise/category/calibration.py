"""Weigh the voters on validation rows, so that a score of 0.9 is right nine times in ten."""

import numpy as np
from scipy.optimize import minimize

from shelfwise.category.classifier import Calibration, bend, softmax
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.category.voters import Ballot
from shelfwise.text.tokens import Array

# How hard a weight is held to its usual value. It matters only where validation rows are few.
PRIOR_STRENGTH = 3.0
# Added to the right answer's chance. The first keeps a few wrong labels from flattening every score. The second
# cares little how badly an answer is missed, so it finds the mix of voters that is most often right.
LIKELIHOOD_FLOOR, ACCURACY_FLOOR = 1e-4, 0.3
STRAIGHT = np.array([1.0, 0.0])

# For each choice: the voters' scores on some rows, and the right answers.
Lessons = list[tuple[Array, Array]]


def calibrate(ballots: list[Ballot], usual: list[float], taxonomy: Taxonomy, roots: Array, paths: Array) -> Calibration:
    levels: tuple[Lessons, Lessons] = ([], [])
    for choice, (rows, answers) in enumerate(taxonomy.lessons(roots, paths)):
        scores = np.stack([ballot(choice, rows) for ballot in ballots]).astype(np.float64) if len(rows) else np.zeros(1)
        if scores.shape[-1] > 1:
            levels[min(choice, 1)].append((scores, answers))
    weights = [_best_weights(lessons, np.array(usual)) for lessons in levels]
    return Calibration(np.round(weights, 4), np.round(list(map(_best_curve, levels, weights)), 4))


def _best_weights(lessons: Lessons, usual: Array) -> Array:
    """First the voters' mix, and then how sharp it is."""

    def loss(stretch: Array, weights: Array, floor: float) -> float:
        weights = weights * np.exp(stretch)
        chances = (
            softmax(np.tensordot(weights, scores, 1))[np.arange(len(answers)), answers] for scores, answers in lessons
        )
        return float(PRIOR_STRENGTH * stretch @ stretch - sum(np.log(chance + floor).sum() for chance in chances))

    def stretched(weights: Array, count: int, floor: float) -> Array:
        best = minimize(loss, np.zeros(count), (weights, floor), method="L-BFGS-B", bounds=[(-6, 3)] * count)
        return weights * np.exp(best.x)

    mix = stretched(usual, len(usual), ACCURACY_FLOOR)
    return stretched(mix * usual[0] / mix[0], 1, LIKELIHOOD_FLOOR)


def _best_curve(lessons: Lessons, weights: Array) -> Array:
    """The bend that best foretells whether the top answer is right, which is what users ask of a score."""
    chances = [softmax(np.tensordot(weights, scores, 1)) for scores, _ in lessons]
    top = np.concatenate([[], *(each.max(1) for each in chances)])
    right = np.concatenate(
        [[], *(each.argmax(1) == answers for each, (_, answers) in zip(chances, lessons, strict=True))]
    )

    def loss(change: Array) -> float:
        bent = bend(top, STRAIGHT + change)
        return float(PRIOR_STRENGTH * change @ change - np.log(np.where(right, bent, 1 - bent) + 1e-9).sum())

    return STRAIGHT + minimize(loss, np.zeros(2), method="L-BFGS-B", bounds=[(-0.8, 2), (-3, 3)]).x
