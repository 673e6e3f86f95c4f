"""From a brand as a title spells it to the brand as the catalogue spells it."""

from pathlib import Path

import polars as pl

from shelfwise.params import Section
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.tokens import Array, text_keys

SPELLINGS_FILE = "spellings.parquet"
MIN_ALIAS_ROWS = 2
MIN_ALIAS_SHARE = 0.6


class BrandParams(Section):
    """The user's own word on brands. It is applied when a model is assembled, so a change retrains nothing."""

    section = "brands"
    aliases: dict[str, str] = {}
    blocked: list[str] = []


def learn_spellings(stated: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """A `brand` for each `key`.

    `stated` has each `brand`, its `rows`, and how many of those `spell` it in the title. `found` has the `text`
    that the tagger finds in titles that do not spell their `brand`, such as "Hillman" for "The Hillman Group".
    """
    stated = stated.with_columns(key=text_keys(stated["brand"])).drop_nulls()
    usual = (
        stated.sort("rows", "brand", descending=[True, False])
        .group_by("key")
        .agg(pl.col("brand").first(), pl.col("spell").sum())
    )
    text, brand = (pl.col(name).str.to_lowercase().str.replace_all(r"[\W_]", "") for name in ("text", "brand"))
    alike = (
        text.str.contains(brand, literal=True)
        | brand.str.contains(text, literal=True)
        | (text.str.head(5) == brand.str.head(5))
    )
    aliases = (
        found.with_columns(key=text_keys(found["text"]), meant=text_keys(found["brand"]))
        .with_columns(finds=pl.len().over("key"))
        .filter(alike)  # a reseller's name is no alias of the brands that it sells
        .group_by("key", "meant", "finds")
        .len("rows")
        .join(usual.select("key", "spell"), "key", "left")
        .filter(
            pl.col("rows") >= MIN_ALIAS_ROWS,
            pl.col("rows") >= MIN_ALIAS_SHARE * (pl.col("finds") + pl.col("spell").fill_null(0)),
        )
        .join(usual.select("brand", meant="key"), "meant")
    )
    return (
        pl.concat([aliases.select("key", "brand"), usual.select("key", "brand")])
        .unique("key", keep="first")
        .sort("key")
    )


class Spellings:
    def __init__(self, learned: pl.DataFrame, params: BrandParams) -> None:
        aliases = pl.DataFrame(
            [list(params.aliases), list(params.aliases.values())], {"text": pl.String, "brand": pl.String}
        )
        own = aliases.select(key=text_keys(aliases["text"]), brand="brand").drop_nulls()
        table = pl.concat([own, learned]).unique("key", keep="first").sort("key")
        self._index = KeyIndex(table["key"].to_numpy())
        self._brands = table["brand"].append(pl.Series([None], dtype=pl.String))
        self.blocked = text_keys(pl.Series(params.blocked, dtype=pl.String)).drop_nulls().to_numpy()

    @staticmethod
    def none() -> "Spellings":
        return Spellings(pl.DataFrame(schema={"key": pl.UInt64, "brand": pl.String}), BrandParams())

    @staticmethod
    def load(folder: Path, params: BrandParams) -> "Spellings":
        return Spellings(pl.read_parquet(folder / SPELLINGS_FILE, glob=False), params)

    def knows(self, keys: Array) -> Array:
        return self._index.find(keys) >= 0

    def resolve(self, keys: Array, texts: pl.Series) -> pl.Series:
        return self._brands.gather(self._index.find(keys)).fill_null(texts)
