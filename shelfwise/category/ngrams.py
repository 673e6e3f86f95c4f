"""TF-IDF features of a listing's text."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from shelfwise.text.key_index import KeyIndex
from shelfwise.text.shapes import shapes
from shelfwise.text.tokens import Array, Tokens, combine

NGRAMS_FILE = "ngrams.npz"
MAX_FEATURES = 1_000_000
DESCRIPTION_WEIGHT = 0.4
AFFIX = 4


def in_title(tokens: Tokens) -> Array:
    """A listing's text is its title, a line break, and its description."""
    title_lengths = tokens.texts.str.split_exact("\n", 0).struct[0].str.len_chars().to_numpy()
    return tokens.starts < title_lengths[tokens.rows]


def _features(tokens: Tokens, titled: Array) -> Iterator[tuple[Array, Array, float]]:
    """Each kind of feature: the tokens that it belongs to, its keys, and its weight."""
    keys, rows, letters = tokens.keys, tokens.rows, tokens.letter_bounds
    every = np.arange(len(tokens))
    yield every, keys, 1.0
    pairs = np.flatnonzero(rows[:-1] == rows[1:])
    yield pairs, combine(keys[pairs], keys[pairs + 1]), 0.6
    long = np.flatnonzero(tokens.is_word & (tokens.lengths > AFFIX))
    yield long, combine(tokens.letter_keys(letters[long], letters[long] + AFFIX), 1), 0.6
    yield long, combine(tokens.letter_keys(letters[long + 1] - AFFIX, letters[long + 1]), 2), 0.4
    yield every, combine((16 * shapes(tokens) + np.minimum(tokens.lengths, 12)).astype(np.uint64), 3), 0.5
    words = np.flatnonzero(tokens.is_word & titled)
    for salt, edge in enumerate([np.diff(rows[words], prepend=-1), np.diff(rows[words], append=-1)], 4):
        yield words[edge != 0], combine(keys[words[edge != 0]], salt), 0.5  # a title's first and last word


class Ngrams:
    def __init__(self, keys: Array, weights: Array) -> None:
        self._keys, self._weights, self._index = keys, weights, KeyIndex(keys)

    @staticmethod
    def learn(chunks: Iterator[Tokens]) -> "Ngrams":
        counts, texts = [], 0
        for tokens in chunks:
            texts += len(tokens.texts)
            for kind, (owners, keys, weight) in enumerate(_features(tokens, in_title(tokens))):
                seen = pl.DataFrame({"row": tokens.rows[owners], "key": keys}).unique().group_by("key").len("texts")
                counts.append(seen.with_columns(weight=pl.lit(weight, pl.Float32), is_word=kind == 0))
        kept = (
            pl.concat(counts)
            .group_by("key")
            .agg(pl.col("texts").sum(), pl.col("weight", "is_word").max())
            .filter((pl.col("texts") > 1) | pl.col("is_word"))
            .top_k(MAX_FEATURES, by=["texts", "key"])
            .sort("key")
        )
        rarity = 1 + np.log((1 + texts) / (1 + kept["texts"].to_numpy()))
        return Ngrams(kept["key"].to_numpy(), (kept["weight"].to_numpy() * rarity).astype(np.float32))

    def matrix(self, tokens: Tokens) -> sparse.csr_array:
        """One row of unit length for each text."""
        titled = in_title(tokens)
        owners, keys, _ = zip(*_features(tokens, titled), strict=True)
        columns = self._index.find(np.concatenate(keys))
        owner = np.concatenate(owners)[columns >= 0]
        amounts = np.where(titled, 1, DESCRIPTION_WEIGHT).astype(np.float32)[owner]
        cells = (tokens.rows[owner].astype(np.int32), columns[columns >= 0])
        matrix = sparse.csr_array((amounts, cells), shape=(len(tokens.texts), len(self._keys)))
        matrix.data = np.log1p(matrix.data) * self._weights[matrix.indices]
        matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(1)), np.diff(matrix.indptr))
        return matrix

    def save(self, folder: Path) -> None:
        np.savez(folder / NGRAMS_FILE, keys=self._keys, weights=self._weights)

    @staticmethod
    def load(folder: Path) -> "Ngrams":
        with np.load(folder / NGRAMS_FILE) as saved:
            return Ngrams(saved["keys"], saved["weights"])
