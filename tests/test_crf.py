"""The CRF layer and the decoder, against a sum over every sequence of tags."""

import re
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shelfwise.entities.decode import best_spans, transition_limits

TAGS, STEPS = 5, 4
LENGTHS = np.array([4, 2, 1, 3])


def chances(emissions, transitions):
    paths = list(product(range(TAGS), repeat=len(emissions)))
    scores = np.array(
        [
            emissions[range(len(path)), path].sum() + sum(transitions[move] for move in pairwise((0, *path)))
            for path in paths
        ]
    )
    weights = np.exp(scores.astype(float) - scores.max())
    return dict(zip(paths, weights / weights.sum(), strict=True))


@given(st.integers(0, 999))
def test_viterbi_finds_each_label_s_likeliest_span_and_its_probability(seed):
    random = np.random.default_rng(seed)
    emissions = random.normal(0, 3, (len(LENGTHS), STEPS, TAGS))
    transitions = random.normal(size=(TAGS, TAGS)) + transition_limits(TAGS)
    first, after, score = best_spans(emissions, transitions, LENGTHS)
    for row, label in product(range(len(LENGTHS)), range(2)):
        totals = {}
        for path, chance in chances(emissions[row, : LENGTHS[row]], transitions).items():
            for span in re.finditer(f"{2 * label + 1}{2 * label + 2}*", "".join(map(str, path))):
                totals[span.span()] = totals.get(span.span(), 0) + chance
        assert (first[row, label], after[row, label]) == max(totals, key=totals.get)
        assert score[row, label] == pytest.approx(max(totals.values()))


@pytest.mark.parametrize("seed", range(4))
def test_the_layer_s_loss_sums_over_the_allowed_sequences_and_ignores_padding(seed):
    from shelfwise.entities.crf_layer import CRF

    random = np.random.default_rng(seed)
    emissions = random.normal(0, 3, (len(LENGTHS), STEPS, TAGS)).astype(np.float32)
    allowed = (random.random(emissions.shape) < 0.4).astype(np.float32)
    allowed[:, :, seed % 2] = 1
    layer = CRF(TAGS)
    layer.cell.learned.assign(random.normal(size=(TAGS, TAGS)))
    losses = layer(emissions, allowed, (np.arange(STEPS) < LENGTHS[:, None]).astype(np.float32))
    for row, length in enumerate(LENGTHS):
        paths = chances(emissions[row, :length], np.array(layer.transitions()))
        expected = sum(chance for path, chance in paths.items() if allowed[row, range(length), path].all())
        assert float(losses[row]) == pytest.approx(-np.log(expected), abs=1e-3)
