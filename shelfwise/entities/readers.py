"""The models that score each token's tags. The tagger decodes them all in one way."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from shelfwise.entities.encoding import encode, read_tokens
from shelfwise.entities.lexicon import TELLING_FEATURES, Lexicon
from shelfwise.neural.runtime import Scorer
from shelfwise.neural.sequences import Array, Batch, Sequences
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.pieces import Pieces
from shelfwise.text.shapes import shapes
from shelfwise.text.tokens import Tokens, combine

FEATURE_WEIGHTS_FILE = "feature_weights.npz"


class Reader(Protocol):
    def encode(self, tokens: Tokens, roots: Array) -> tuple[Sequences, Array]:
        """The titles as steps, and the token that each step belongs to."""

    def score(self, batch: Batch) -> Array: ...


@dataclass(frozen=True)
class NetworkReader:
    pieces: Pieces
    lexicon: Lexicon
    label_count: int
    network: Scorer

    def encode(self, tokens: Tokens, roots: Array) -> tuple[Sequences, Array]:
        return encode(tokens, roots, self.pieces, self.lexicon, self.label_count)

    def score(self, batch: Batch) -> Array:
        return self.network(batch)


class FeatureReader:
    """A CRFsuite model, as a row of weights for each feature."""

    def __init__(self, lexicon: Lexicon, keys: Array, weights: Array, opening: Array) -> None:
        self._lexicon = lexicon
        self._arrays = {"keys": keys, "weights": weights, "opening": opening}
        self._index = KeyIndex(keys)
        self._weights = np.pad(weights, ((0, 1), (0, 0)))
        self._opening = opening

    def encode(self, tokens: Tokens, roots: Array) -> tuple[Sequences, Array]:
        read = read_tokens(tokens)
        scores = np.outer(tokens.positions[read] == 0, self._opening)
        for keys in feature_keys(tokens, roots, self._lexicon)[:, read]:
            scores += self._weights[self._index.find(keys)]
        return Sequences(np.searchsorted(read, tokens.bounds), {"scores": scores}), read

    def score(self, batch: Batch) -> Array:
        return batch["scores"]

    def save(self, folder: Path) -> None:
        np.savez(folder / FEATURE_WEIGHTS_FILE, allow_pickle=False, **self._arrays)

    @staticmethod
    def load(folder: Path, lexicon: Lexicon) -> "FeatureReader":
        with np.load(folder / FEATURE_WEIGHTS_FILE) as saved:
            return FeatureReader(lexicon, **saved)


def feature_keys(tokens: Tokens, roots: Array, lexicon: Lexicon) -> Array:
    """One row for each kind of feature, and one column for each token."""
    word, shape, letters = tokens.keys, 2 * shapes(tokens) + tokens.spaced, tokens.letter_bounds

    def near(values: Array, offset: int) -> Array:
        place = tokens.positions + offset
        return np.roll(values, -offset).astype(np.uint64) * ((place >= 0) & (place < tokens.counts[tokens.rows]))

    numbers, labels = lexicon.features(tokens, roots)
    position = np.minimum(tokens.positions, 10)
    features = [
        *(near(word, offset) for offset in (-2, -1, 0, 1, 2)),
        *(near(shape + 1, offset) for offset in (-1, 0, 1)),
        combine(near(word, -1), word),
        combine(word, near(word, 1)),
        *(tokens.letter_keys(np.maximum(letters[1:] - size, letters[:-1]), letters[1:]) for size in (2, 3)),
        position,
        combine(near(shape, 0), np.minimum(position, 2).astype(np.uint64)),
        roots[tokens.rows],
        *labels.T,
        *np.ceil(4 * numbers[:, TELLING_FEATURES].T),
    ]
    return np.stack([combine(values.astype(np.uint64), kind + 1) for kind, values in enumerate(features)])
