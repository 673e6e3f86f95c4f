"""The CRF layer and the decoder, against a sum over every sequence of tags."""

import re
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shelfwise.components.tagger.decode import best_spans, transition_limits

TAGS, STEPS = 5, 4
LENGTHS = np.array([4, 2, 1, 3])


def probabilities(emissions, transitions):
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
def test_the_decoder_finds_each_label_s_likeliest_span_and_its_probability(seed):
    random = np.random.default_rng(seed)
    emissions = random.normal(0, 3, (len(LENGTHS), STEPS, TAGS))
    transitions = random.normal(size=(TAGS, TAGS)) + transition_limits(TAGS)
    first, after, score = best_spans(emissions, transitions, LENGTHS)
    for row, label in product(range(len(LENGTHS)), range(2)):
        totals = {}
        for path, probability in probabilities(emissions[row, : LENGTHS[row]], transitions).items():
            for span in re.finditer(f"{2 * label + 1}{2 * label + 2}*", "".join(map(str, path))):
                totals[span.span()] = totals.get(span.span(), 0) + probability
        assert (first[row, label], after[row, label]) == max(totals, key=totals.get)
        assert score[row, label] == pytest.approx(max(totals.values()))


def test_a_span_at_the_end_of_a_long_title_is_exact_and_an_empty_title_has_none():
    tags = [0] * 93 + [1, 2, 2]
    emissions = np.tile(50.0 * np.eye(TAGS)[tags], (2, 1, 1))
    first, after, score = best_spans(emissions, transition_limits(TAGS), np.array([96, 0]))
    assert (first[0, 0], after[0, 0], score[0, 0]) == (93, 96, pytest.approx(1, abs=1e-9))
    assert not after[1].any()
    assert not score[1].any()


@pytest.mark.parametrize("seed", range(4))
def test_the_layer_s_loss_sums_over_the_allowed_sequences_and_ignores_padding(seed):
    from shelfwise.training.tagger.crf_layer import CRF

    random = np.random.default_rng(seed)
    emissions = random.normal(0, 3, (len(LENGTHS), STEPS, TAGS)).astype(np.float32)
    allowed = (random.random(emissions.shape) < 0.4).astype(np.float32)
    allowed[:, :, seed % 2] = 1
    layer = CRF(TAGS)
    layer.cell.learned.assign(random.normal(size=(TAGS, TAGS)))
    losses = layer(emissions, allowed, (np.arange(STEPS) < LENGTHS[:, None]).astype(np.float32))
    for row, length in enumerate(LENGTHS):
        paths = probabilities(emissions[row, :length], np.array(layer.transitions()))
        expected = sum(probability for path, probability in paths.items() if allowed[row, range(length), path].all())
        assert float(losses[row]) == pytest.approx(-np.log(expected), abs=1e-3)


def test_the_loss_stays_exact_when_a_network_s_weights_have_grown_huge():
    from shelfwise.components.tagger.lexicon import FEATURES
    from shelfwise.training.tagger.networks import BiLSTMTagger, Sizes

    random, tags = np.random.default_rng(0), [1, 2, 0, 0]
    network = BiLSTMTagger(Sizes(labels=2, roots=1, traits=1, units=4), random.normal(size=(50, 8)), dropout=0)
    batch = {
        "pieces": random.integers(1, 50, (16, STEPS, 3), np.int32),
        "traits": np.zeros((16, STEPS, 1), np.int32),
        "lexicon": random.random((16, STEPS, len(FEATURES)), np.float32),
        "mask": np.ones((16, STEPS), np.float32),
        "tags": np.tile(np.int32(tags), (16, 1)),
        "row_root": np.zeros(16, np.int32),
        "row_unstated": np.zeros((16, 2), np.float32),
    }
    network(batch)
    for layer in (network.emissions, network.endings):
        layer.kernel.assign(1000 * layer.kernel)
    scores = np.array(network(batch))
    expected = [-np.log(probabilities(row, transition_limits(TAGS))[tuple(tags)]) for row in scores]
    assert np.array(network.row_losses(batch, scores)) == pytest.approx(expected, abs=1e-2)
