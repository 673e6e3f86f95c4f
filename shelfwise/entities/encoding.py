"""Titles as the tagger's networks read them."""

import numpy as np
import polars as pl

from shelfwise.entities.lexicon import Lexicon
from shelfwise.neural.sequences import Sequences
from shelfwise.text.pieces import Pieces
from shelfwise.text.shapes import SHAPE_COUNT, shapes
from shelfwise.text.tokens import Array, Tokens

MAX_TOKENS = 96
MAX_LENGTH, MAX_POSITION = 12, 15
# A token's traits index one small table, so each has its own range of it.
TRAIT_SIZES = [2 * SHAPE_COUNT, MAX_LENGTH + 1, MAX_POSITION + 1]


def trait_count(label_count: int) -> int:
    return sum(TRAIT_SIZES) + 3 * label_count


def title_tokens(titles: pl.Series) -> Tokens:
    return Tokens(titles.str.head(12 * MAX_TOKENS))


def read_tokens(tokens: Tokens) -> Array:
    return np.flatnonzero(tokens.positions < MAX_TOKENS)


def encode(tokens: Tokens, roots: Array, pieces: Pieces, lexicon: Lexicon, label_count: int) -> tuple[Sequences, Array]:
    """The titles as steps, and the token that each step belongs to."""
    ids, owners = pieces.units(tokens, read_tokens(tokens))
    numbers, labels = lexicon.features(tokens, roots)
    traits = [
        2 * shapes(tokens) + tokens.spaced,
        np.minimum(tokens.lengths, MAX_LENGTH),
        np.minimum(tokens.positions, MAX_POSITION),
        *(labels.T if label_count > 1 else []),
    ]
    offsets = np.cumsum([0, *TRAIT_SIZES, label_count])[: len(traits)]
    columns = {
        "pieces": ids,
        "traits": (np.stack(traits, axis=1) + offsets).astype(np.int16)[owners],
        "lexicon": numbers[owners],
    }
    return Sequences(np.searchsorted(owners, tokens.bounds), columns, {"row_root": roots}), owners
