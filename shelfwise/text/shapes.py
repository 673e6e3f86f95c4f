"""A token's look, apart from its spelling."""

import numpy as np

from shelfwise.text.tokens import DIGIT, LOWER, UPPER, Array, Tokens

SHAPE_COUNT = 24


def shapes(tokens: Tokens) -> Array:
    """Whether a token has capitals, small letters and digits, and which of them it starts with."""
    opening = (tokens.first_kinds == UPPER) + 2 * (tokens.first_kinds == DIGIT)
    return ((tokens.kinds & (UPPER | LOWER | DIGIT)) + 8 * opening).astype(np.int16)
