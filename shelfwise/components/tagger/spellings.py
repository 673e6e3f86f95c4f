"""From a brand as a title spells it to the brand as the catalogue spells it."""

from itertools import pairwise
from pathlib import Path

import polars as pl

from shelfwise.arrays import Array
from shelfwise.params import Section
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.tokens import text_keys

SPELLINGS_FILE = "spellings.parquet"


class BrandParams(Section):
    """The user's own word on brands. It is applied when a model is assembled, so a change retrains nothing."""

    section = "brands"
    aliases: dict[str, str] = {}
    blocked: list[str] = []


class Spellings:
    def __init__(self, learned: pl.DataFrame, params: BrandParams) -> None:
        """`learned` has the catalogue's `brand` for each `key`, and whether it `is_squashed`. Aliases come first."""
        self._learned = learned
        aliases = pl.DataFrame(list(params.aliases.items()), {"text": pl.String, "brand": pl.String}, orient="row")
        own = aliases.select(key=text_keys(aliases["text"]), brand="brand").drop_nulls()
        table = pl.concat([own.with_columns(is_squashed=False), learned], how="diagonal").fill_null(False)
        table = table.unique("key", keep="first").sort("key")
        self._is_squashed = table["is_squashed"].to_list()
        self._index = KeyIndex(table["key"].to_numpy())
        self._brands: list[str] = table["brand"].to_list()
        self.blocked = text_keys(pl.Series(params.blocked, dtype=pl.String)).drop_nulls().to_numpy()

    @staticmethod
    def none() -> Spellings:
        return Spellings(pl.DataFrame(schema={"key": pl.UInt64, "brand": pl.String}), BrandParams())

    def save(self, folder: Path) -> None:
        self._learned.write_parquet(folder / SPELLINGS_FILE)

    @staticmethod
    def load(folder: Path, params: BrandParams) -> Spellings:
        return Spellings(pl.read_parquet(folder / SPELLINGS_FILE, glob=False), params)

    def knows(self, keys: Array) -> Array:
        return self._index.find(keys) >= 0

    def resolve(self, keys: Array, texts: list[str]) -> list[str]:
        return list(map(self._spelling, self._index.find(keys).tolist(), texts, strict=True))

    def _spelling(self, place: int, text: str) -> str:
        """A seller's `haldenmills` gives way to a title's `Halden Mills`."""
        if place < 0 or (self._is_squashed[place] and _has_capitalised_words(text)):
            return text
        return self._brands[place]


def _has_capitalised_words(text: str) -> bool:
    pairs = pairwise(text.split(" "))
    return any(left[-1:].islower() and not left.islower() and right[:1].isupper() for left, right in pairs)
