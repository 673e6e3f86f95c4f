"""The members of the classifier's ensemble. `semantic.py` has one more."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from shelfwise.arrays import Array, rank_in_group
from shelfwise.categories.taxonomy import Taxonomy
from shelfwise.components.category.ngrams import Ngrams, in_title
from shelfwise.components.category.sparse_models import SparseModel, load_models, save_models
from shelfwise.components.onnx import NETWORK_FILE, OnnxNetwork, Scorer, save_network, score_groups
from shelfwise.components.sequences import Sequences
from shelfwise.text.pieces import Pieces
from shelfwise.text.shapes import shapes
from shelfwise.text.tokens import Tokens

FLAT_FOLDER = "flat"
MAX_WORDS = 48
PLACES = 8

# Given a decision's number in the taxonomy and some row numbers, the logits of that decision's classes.
Logits = Callable[[int, Array], Array]


class Member(Protocol):
    def logits(self, tokens: Tokens, taxonomy: Taxonomy) -> Logits: ...

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class NgramMember:
    ngrams: Ngrams
    models: dict[int, SparseModel]  # by decision; one whose training rows all had one class has no model

    def logits(self, tokens: Tokens, taxonomy: Taxonomy) -> Logits:
        features = self.ngrams.matrix(tokens)

        def of_decision(decision: int, rows: Array) -> Array:
            if decision in self.models:
                return self.models[decision].scores(features if len(rows) == features.shape[0] else features[rows])
            return np.zeros((len(rows), taxonomy.class_count(decision)), np.float32)

        return of_decision

    def save(self, folder: Path) -> None:
        self.ngrams.save(folder)
        save_models(self.models, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Ngrams.load(folder), load_models(folder))


@dataclass(frozen=True)
class FlatMember:
    """One SVM over all the paths. A root scores as its best path, which suits a root of many unlike things."""

    ngrams: Ngrams
    model: SparseModel

    def logits(self, tokens: Tokens, taxonomy: Taxonomy) -> Logits:
        margins = self.model.scores(self.ngrams.matrix(tokens))
        logits = np.hstack([np.maximum.reduceat(margins, taxonomy.first_paths, axis=1), margins])
        return lambda decision, rows: logits[rows, taxonomy.decisions[decision]]

    def save(self, folder: Path) -> None:
        (folder / FLAT_FOLDER).mkdir(exist_ok=True)
        self.ngrams.save(folder / FLAT_FOLDER)
        save_models({0: self.model}, folder / FLAT_FOLDER)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Ngrams.load(folder / FLAT_FOLDER), load_models(folder / FLAT_FOLDER)[0])


@dataclass(frozen=True)
class NetworkMember:
    pieces: Pieces
    network: Scorer

    def logits(self, tokens: Tokens, taxonomy: Taxonomy) -> Logits:
        logits = np.empty((len(tokens.texts), taxonomy.decisions[-1].stop), np.float32)
        for rows, group_logits in score_groups(self.network, encode(tokens, self.pieces)):
            logits[rows] = group_logits
        return lambda decision, rows: logits[rows, taxonomy.decisions[decision]]

    def save(self, folder: Path) -> None:
        self.pieces.save(folder)
        save_network(self.network, folder)

    @classmethod
    def load(cls, folder: Path, every_piece: bool) -> Self:
        return cls(Pieces(folder, every_piece), OnnxNetwork(folder / NETWORK_FILE))


def encode(tokens: Tokens, pieces: Pieces) -> Sequences:
    """A text's first words. `place` is 0 in the description, and counts from 1 in the title."""
    words = np.flatnonzero(tokens.is_word)
    early_words = words[rank_in_group(tokens.rows[words]) < MAX_WORDS]
    ids, owners = pieces.steps(tokens, early_words)
    place = np.where(in_title(tokens), np.minimum(tokens.positions + 1, PLACES - 1), 0)
    columns = {"pieces": ids, "place": place[owners].astype(np.int8), "shape": shapes(tokens)[owners]}
    return Sequences(np.searchsorted(owners, tokens.bounds), columns)
