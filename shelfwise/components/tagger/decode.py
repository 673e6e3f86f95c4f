"""From a CRF's scores to the likeliest span of each label, with its probability."""

import numpy as np

from shelfwise.arrays import Array
from shelfwise.components.tagger.tags import B_TAGS, I_TAGS, OUTSIDE, is_b_tag

FORBIDDEN = -1e4


def transition_limits(tag_count: int) -> Array:
    """Scores that forbid an I tag anywhere but after its own B or I. A title starts as if after an O."""
    before, after = np.indices((tag_count, tag_count))
    inside = (after != OUTSIDE) & ~is_b_tag(after)
    return np.where(inside & (before != after) & (before != after - 1), FORBIDDEN, 0).astype(np.float32)


def best_spans(emissions: Array, transitions: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """`first`, `after` and the probability of exactly that span, each of shape (rows, labels).

    Given the title, the tags form a Markov chain, whose probabilities the forward-backward pass finds. A span of
    several tokens opens, is carried on, and closes. In logarithms, the carrying is a difference of two running sums.
    """
    begins, after_begin, after_inside = _posterior_chain(emissions, transitions, lengths)
    carried = np.cumsum(_log(after_inside), 0)
    opening = _log(begins * after_begin) - carried
    # Of the spans that end at each step: the token alone, or the best of the longer ones.
    alone = begins * (1 - after_begin)
    longer = np.zeros_like(alone)
    longer[1:] = np.exp(np.maximum.accumulate(opening[:-1]) + carried[:-1]) * (1 - after_inside[1:])
    steps = np.arange(len(begins))[:, None, None]
    ending = np.maximum(alone, longer) * (steps < lengths[:, None])
    last, best = ending.argmax(0), ending.max(0)
    is_alone = np.take_along_axis(alone, last[None], 0)[0] >= best
    first = np.where(is_alone, last, np.where(steps < last, opening, -np.inf).argmax(0))
    return first, np.where(best > 0, last + 1, 0), best


def _log(probabilities: Array) -> Array:
    logarithms: Array = np.log(np.maximum(probabilities, 1e-100))
    return logarithms


def _posterior_chain(emissions: Array, transitions: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """For each (step, row, label): P(B here), P(I next | B here) and P(I next | I here)."""
    emissions = emissions.transpose(1, 2, 0).astype(np.float64, order="C")  # rows last, where NumPy is fastest
    real = (np.arange(len(emissions))[:, None] < lengths)[:, None]
    evidence = np.exp(np.maximum(emissions - emissions.max(1, keepdims=True), -60))
    moves = np.exp(transitions.astype(np.float64))

    later = np.ones_like(evidence)  # the weight of all that follows each tag
    onward = np.zeros_like(evidence)  # the same, with the tag's own evidence, scaled to sum to one
    for step in reversed(range(len(evidence))):
        weight = evidence[step] * later[step]
        onward[step] = weight / weight.sum(0) * real[step]
        if step:
            later[step - 1] = np.where(real[step], moves @ onward[step], 1)

    marginals = np.empty_like(evidence)
    reach = (moves[0] / np.maximum(moves[0] @ onward[0], 1e-300)[:, None]).T
    for step in range(len(evidence)):
        marginals[step] = reach * onward[step]
        reach = moves.T @ (marginals[step] / later[step])

    next_inside = np.concatenate([onward[1:, I_TAGS], np.zeros_like(onward[:1, I_TAGS])])
    after_begin = np.diag(moves, 1)[B_TAGS, None] * next_inside / later[:, B_TAGS]
    after_inside = np.diag(moves)[I_TAGS, None] * next_inside / later[:, I_TAGS]
    return marginals[:, B_TAGS].swapaxes(1, 2), after_begin.swapaxes(1, 2), after_inside.swapaxes(1, 2)
