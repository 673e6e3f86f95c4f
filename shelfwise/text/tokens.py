"""Tokens as flat NumPy arrays, so that a million titles need no Python loop.

A token is a run of letters and digits, or one other visible character. A *key* is a 64-bit hash of
the letters and digits of some text, with case and accents folded: `Levi's`, `LEVIS` and `Le vis`
share one. Keys decide splits and are stored in models, so they must never change. (Polars's own
hash changes between versions.)
"""

import math
import unicodedata
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from shelfwise.arrays import Array

UPPER, LOWER, DIGIT, UNCASED, SIGN, IDEOGRAPH = 1, 2, 4, 8, 16, 32
JOINS = UPPER | LOWER | DIGIT | UNCASED
KEYED = JOINS | IDEOGRAPH
KATAKANA, HANGUL = (0x30A1, 0x30FF), (0xAC00, 0xD7A3)
EMOJI = (0x2600, 0x27BF), (0x2B50, 0x2B55), (0xFE0F, 0xFE0F), (0x1F000, 0x1FAFF)

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_KEY_BATCH = 20_000


class Tokens:
    """The tokens of a column of texts. Arrays run over all tokens; text `i` owns `bounds[i]:bounds[i + 1]`."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts.fill_null("") if texts.has_nulls() else texts
        self.text_list: list[str] = self.texts.to_list()
        codes, self.text_starts = code_points(self.text_list)
        self._codes = codes
        kind_table, fold_table = _character_tables(codes)
        self._kinds, self._folded = kind_table.take(codes), fold_table.take(codes)

        joins = (self._kinds & JOINS) > 0
        joined = joins[1:] & joins[:-1]
        visible = self._kinds > 0
        self._starts = np.flatnonzero(visible[1:] & ~joined) + 1
        self._ends = np.flatnonzero(visible[:-1] & ~joined) + 1

        self.bounds = np.searchsorted(self._starts, self.text_starts)
        self.counts = np.diff(self.bounds)
        self.rows = np.repeat(np.arange(len(texts)), self.counts)
        self.first_kinds = self._kinds[self._starts]
        self.is_word = (self.first_kinds & KEYED) > 0

    def __len__(self) -> int:
        return len(self._starts)

    @cached_property
    def starts(self) -> Array:
        """Each token's first character, as an offset into its own text."""
        return self._starts - self.text_starts[self.rows]

    @cached_property
    def ends(self) -> Array:
        return self.starts + self.lengths

    @cached_property
    def lengths(self) -> Array:
        return self._ends - self._starts

    @cached_property
    def positions(self) -> Array:
        return np.arange(len(self)) - self.bounds[self.rows]

    @cached_property
    def kinds(self) -> Array:
        """The kinds of character in each token, as bits."""
        return np.bitwise_or.reduceat(self._kinds, self._starts) if len(self) else self.first_kinds

    @cached_property
    def spaced(self) -> Array:
        """Whether white space, or the start of the text, comes before each token."""
        return self._kinds[self._starts - 1] == 0

    @cached_property
    def letter_bounds(self) -> Array:
        """How many letters and digits come before each token, and after the last."""
        return np.concatenate([[0], np.cumsum(self.lengths * self.is_word)])

    @cached_property
    def keys(self) -> Array:
        """Each word's key. A sign, which has no letters, stands for itself."""
        words = self.letter_keys(self.letter_bounds[:-1], self.letter_bounds[1:])
        return np.where(self.is_word, words, mix(self._folded[self._starts].astype(np.uint64)))

    @cached_property
    def spelling_keys(self) -> Array:
        """As `keys`, but only the case of ASCII letters is folded, so `groß` is not `gros`. They are never stored."""
        if self._codes.max() < 128 or not len(self):
            return self.keys
        beyond_ascii = np.where(self._codes < 128, 0, self._codes)
        return self.keys + mix(np.add.reduceat(beyond_ascii, self._starts, dtype=np.uint64))

    @cached_property
    def text_keys(self) -> Array:
        return self.span_keys(self.bounds[:-1], self.bounds[1:])

    def span_keys(self, first: Array, after: Array) -> Array:
        """The keys of the token runs `first:after`."""
        return self.letter_keys(self.letter_bounds[first], self.letter_bounds[after])

    def letter_keys(self, start: Array, end: Array) -> Array:
        """The keys of runs of letters, in constant time each, from a rolling hash."""
        sums, inverse_powers = self._rolling_hash
        return mix((sums[end] - sums[start]) * inverse_powers[start])

    def strings(self, first: Array, after: Array | None = None) -> pl.Series:
        return pl.Series(self.string_list(first, after), dtype=pl.String)

    def string_list(self, first: Array, after: Array | None = None) -> list[str]:
        """The text of the tokens `first`, or of the runs `first:after`."""
        starts, ends = self.starts[first], self.ends[first if after is None else after - 1]
        places = zip(self.rows[first].tolist(), starts.tolist(), ends.tolist(), strict=True)
        return [self.text_list[row][start:end] for row, start, end in places]

    def is_within_word(self, places: Array) -> Array:
        """Whether each token goes on from the one before. Katakana and Hangul have a token for each letter."""
        starts = np.append(self._starts, 0)[places]
        before, after = self._folded[starts - 1], self._folded[starts]
        within = np.zeros(len(places), bool)
        for first, last in (KATAKANA, HANGUL):
            within |= (np.minimum(before, after) >= first) & (np.maximum(before, after) <= last)
        return within & (self._kinds[starts - 1] == IDEOGRAPH) & (self._kinds[starts] == IDEOGRAPH)

    def without_outer_emoji(self, first: Array, after: Array) -> tuple[Array, Array]:
        """The same runs, narrowed. One that is nothing else becomes empty."""
        codes = self._codes[self._starts]
        is_emoji = np.any([(codes >= low) & (codes <= high) for low, high in EMOJI], 0) & (self.lengths == 1)
        others = np.concatenate([[-1], np.flatnonzero(~is_emoji), [len(self)]])
        return others[np.searchsorted(others, first)], others[np.searchsorted(others, after) - 1] + 1

    def covering(self, spans: pl.DataFrame) -> tuple[Array, Array]:
        """The token runs `first:after` that cover spans, which have a `row`, `start` and `end`."""
        origin = self.text_starts[spans["row"].to_numpy()]
        first = np.searchsorted(self._ends, origin + spans["start"].to_numpy(), "right")
        return first, np.searchsorted(self._starts, origin + spans["end"].to_numpy())

    @cached_property
    def _rolling_hash(self) -> tuple[Array, Array]:
        letters = self._folded[(self._kinds & KEYED) > 0]
        sums = np.zeros(len(letters) + 1, np.uint64)
        np.cumsum(letters * _powers(_BASE, len(letters)), out=sums[1:])
        return sums, _powers(_INVERSE, len(sums))


def text_keys(texts: pl.Series) -> pl.Series:
    """Each text's key, or null where it has no letter or digit."""
    batches = [Tokens(texts[at : at + _KEY_BATCH]).text_keys for at in range(0, len(texts) or 1, _KEY_BATCH)]
    return pl.Series(texts.name, np.concatenate(batches)).replace(0, None)


def mix(values: Array) -> Array:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the value. Zero stays zero."""
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    return values ^ (values >> 31)


def combine(left: Array, right: Array | int) -> Array:
    """One key for an ordered pair of keys."""
    return mix(left * _BASE + right)


def code_points(texts: list[str]) -> tuple[Array, Array]:
    """All the texts' characters, with a space round each text, and where each text starts."""
    joined = f" {' '.join(texts)} "
    starts = np.cumsum([0, *map(len, texts)]) + np.arange(1, len(texts) + 2)
    return np.frombuffer(joined.encode("utf-32-le"), np.uint32), starts


def _powers(base: int, count: int) -> Array:
    """`base` to the powers from 0, modulo 2**64. An outer product is much faster than one long `cumprod`."""
    step = math.isqrt(count) + 1
    exponents = np.arange(step, dtype=np.uint64)
    return np.outer(pow(base, step, 2**64) ** exponents, base**exponents).ravel()[:count]


def _character_tables(codes: Array) -> tuple[Array, Array]:
    return _tables_with(tuple(np.unique(codes[codes > 127]).tolist()))


@lru_cache(maxsize=4)
def _tables_with(beyond_ascii: tuple[int, ...]) -> tuple[Array, Array]:
    present = [*range(128), *beyond_ascii]
    kinds, folded = np.zeros(present[-1] + 1, np.uint8), np.zeros(present[-1] + 1, np.uint32)
    kinds[present], folded[present] = zip(*map(_describe, present), strict=True)
    return kinds, folded


@cache
def _describe(code: int) -> tuple[int, int]:
    """A character's kind, and its code with case and accent folded."""
    character = chr(code)
    group = unicodedata.category(character)
    if character.isspace() or group[0] in "CZ":
        return 0, 0
    if group[0] not in "LM" and group != "Nd":
        return SIGN, code
    if unicodedata.east_asian_width(character) == "W":  # written without spaces, so each stands alone
        return IDEOGRAPH, code
    folded = ord(unicodedata.normalize("NFKD", character.casefold())[0])
    if group == "Nd":
        return DIGIT, folded
    if character.isupper():
        return UPPER, folded
    return LOWER if character.islower() else UNCASED, folded
