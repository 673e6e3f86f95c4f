"""What a catalogue's titles and category names teach about the words that name a product."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from shelfwise.components.summary.chunks import Chunk, stem
from shelfwise.io.atomic import read_json, write_json
from shelfwise.schema import PATH_SEPARATOR

WORDING_FILE = "wording.json"
# How much each sign counts towards a chunk's being the product's name. A noun's own rate counts up to NOUN.
LEAF_NOUN, LEAF_WORD, ANCESTOR_NOUN, NOUN = 5.0, 1.5, 1.5, 3.0


@dataclass(frozen=True)
class Wording:
    nouns: dict[str, float] = field(default_factory=dict)  # by stem: how often it names the product, where it occurs
    pairs: frozenset[tuple[str, str]] = frozenset()  # stems that seldom occur apart

    def naming_score(self, chunk: Chunk, category: str) -> float:
        named = category_words(category)
        return max([named.get(each, 0) + NOUN * self.nouns.get(each, 0) for each in chunk.stems])

    def save(self, folder: Path) -> None:
        write_json(folder / WORDING_FILE, {"nouns": self.nouns, "pairs": sorted(map(" ".join, self.pairs))})

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / WORDING_FILE).exists():  # format 1
            return cls()
        saved = read_json(folder / WORDING_FILE)
        return cls(saved["nouns"], frozenset(tuple(pair.split(" ")) for pair in saved["pairs"]))


def nouns_of(name: str) -> list[str]:
    """`Face Creams & Moisturizers` has two."""
    return [stem(part.split()[-1]) for part in re.split(r"[,&/]| and | et | und ", name) if part.split()]


@lru_cache(maxsize=20_000)
def category_words(category: str) -> dict[str, float]:
    *ancestors, leaf = category.split(PATH_SEPARATOR)
    weights = {noun: ANCESTOR_NOUN for name in ancestors[1:] for noun in nouns_of(name)}
    weights |= dict.fromkeys(map(stem, re.findall(r"[^\W\d_]{4,}", leaf)), LEAF_WORD)
    return weights | dict.fromkeys(nouns_of(leaf), LEAF_NOUN)
