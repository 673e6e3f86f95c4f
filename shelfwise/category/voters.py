"""The models whose scores the classifier adds up. Every architecture is one or both of these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shelfwise.category.ngrams import Ngrams, in_title
from shelfwise.category.sparse_models import SparseModel
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.neural.runtime import Scorer, score_groups
from shelfwise.neural.sequences import Sequences
from shelfwise.text.pieces import Pieces
from shelfwise.text.shapes import shapes
from shelfwise.text.tokens import Array, Tokens

MAX_WORDS = 48
PLACES = 8

# Given a choice in the taxonomy and some rows, the scores of that choice's answers.
Ballot = Callable[[int, Array], Array]


class Voter(Protocol):
    def ballot(self, tokens: Tokens, taxonomy: Taxonomy) -> Ballot: ...


@dataclass(frozen=True)
class SparseVoter:
    ngrams: Ngrams
    models: dict[int, SparseModel]

    def ballot(self, tokens: Tokens, taxonomy: Taxonomy) -> Ballot:
        features = self.ngrams.matrix(tokens)

        def scores(choice: int, rows: Array) -> Array:
            if choice in self.models:
                return self.models[choice].scores(features[rows])
            columns = taxonomy.choices[choice]
            return np.zeros((len(rows), columns.stop - columns.start), np.float32)

        return scores


@dataclass(frozen=True)
class NetworkVoter:
    pieces: Pieces
    network: Scorer

    def ballot(self, tokens: Tokens, taxonomy: Taxonomy) -> Ballot:
        scores = np.empty((len(tokens.texts), taxonomy.choices[-1].stop), np.float32)
        for rows, group_scores in score_groups(self.network, encode(tokens, self.pieces)):
            scores[rows] = group_scores
        return lambda choice, rows: scores[rows, taxonomy.choices[choice]]


def encode(tokens: Tokens, pieces: Pieces) -> Sequences:
    """A text's first words. `place` is 0 in the description, and counts from 1 in the title."""
    words = np.flatnonzero(tokens.is_word)
    rank = np.arange(len(words)) - np.searchsorted(words, tokens.bounds)[tokens.rows[words]]
    ids, owners = pieces.units(tokens, words[rank < MAX_WORDS])
    place = (np.minimum(tokens.positions, PLACES - 2) + 1) * in_title(tokens)
    columns = {"pieces": ids, "place": place[owners].astype(np.int8), "shape": shapes(tokens)[owners]}
    return Sequences(np.searchsorted(owners, tokens.bounds), columns)
