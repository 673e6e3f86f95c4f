"""Words as sub-word pieces, and the embedding table that the pieces index."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from shelfwise.arrays import Array, ranges
from shelfwise.text.tokens import Tokens

TOKENIZER_FILE = "tokenizer.json"
EMBEDDINGS_FILE = "embeddings.npy"
# A token is its first, second and last piece: few tokens have more, and the ends say most.
PIECES_PER_TOKEN = 3
MAX_PIECES_PER_WORD = 5  # so that a title fits an encoder's 512 positions
MAX_WORD_CHARACTERS = 40
REMEMBERED_WORDS = 100_000
ACCENT = re.compile("[\u0300-\u036f]")


class Pieces:
    def __init__(self, folder: Path, every_piece: bool = False) -> None:
        self._definition = (folder / TOKENIZER_FILE).read_text(encoding="utf-8")
        self._tokenizer = tokenizer = Tokenizer.from_str(self._definition).compile()
        self._ids_of = lru_cache(REMEMBERED_WORDS)(
            lambda word: tokenizer.encode(fold(word), add_special_tokens=False).ids
        )
        self.every_piece = every_piece

    def save(self, folder: Path) -> None:
        (folder / TOKENIZER_FILE).write_text(self._definition, encoding="utf-8")

    def steps(self, tokens: Tokens, chosen: Array) -> tuple[Array, Array]:
        """What a network reads at each step, and the token that each step belongs to.

        A step is a token, as rows of the embedding table, whose row 0 is padding. For a pretrained
        encoder, which reads `every_piece`, a step is one piece, by the tokenizer's own id.
        """
        ids, starts, counts = self._split(tokens, chosen)
        if self.every_piece:
            counts = np.minimum(counts, MAX_PIECES_PER_WORD)
            return ids[ranges(starts, counts)], np.repeat(chosen, counts)
        places = np.stack([starts, starts + 1, starts + counts - 1], axis=1)
        return (ids.take(places, mode="clip") + 1) * (counts[:, None] > np.arange(PIECES_PER_TOKEN)), chosen

    def special_ids(self) -> tuple[int, int]:
        """The ids that a pretrained encoder expects before and after a text."""
        opening, closing = self._tokenizer.encode("").ids
        return opening, closing

    def _split(self, tokens: Tokens, chosen: Array) -> tuple[Array, Array, Array]:
        """The ids of the pieces, and for each token where its own start and how many. A word is split once."""
        _, firsts, which = np.unique(tokens.spelling_keys[chosen], return_index=True, return_inverse=True)
        splits = list(map(self._ids_of, tokens.string_list(chosen[firsts])))
        counts = np.fromiter(map(len, splits), np.int32, len(splits))
        ids = np.fromiter(chain(*splits, [0]), np.int32)  # the last keeps `take` from meeting an empty array
        return ids, (np.cumsum(counts) - counts)[which], counts[which]


def fold(word: str) -> str:
    """Case and accents go. The models see case as a separate feature."""
    word = word[:MAX_WORD_CHARACTERS]
    return (word if word.isascii() else ACCENT.sub("", unicodedata.normalize("NFKD", word))).lower()
