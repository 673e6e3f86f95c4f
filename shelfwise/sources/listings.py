"""From any table's columns to the one schema of a listing."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce

import polars as pl

from shelfwise.frames import per_distinct, per_row, where_matching
from shelfwise.io import literals
from shelfwise.io.cells import as_text
from shelfwise.io.table import LINE
from shelfwise.schema import LISTING
from shelfwise.sources.attributes import STATED
from shelfwise.sources.columns import Columns
from shelfwise.sources.headings import matching
from shelfwise.sources.paths import names_in
from shelfwise.sources.platform import Cells, Platform

BRAND_ATTRIBUTE = r"(?i)^\W*(?:brand(?:[ _]name)?|pa_brand)\W*$"
MAKER_ATTRIBUTE = r"(?i)^manufacturer$"
# The key of an object's text is a language's code, or one of these words.
TEXT_KEY = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2})?|rendered|value|text|default|language")
INHERITED = ["title", "description", "brand", "category"]


@dataclass(frozen=True)
class Layout:
    """What was understood of one table. It is settled once, and then holds for every block."""

    platform: Platform
    columns: Columns
    # The one column of a role, where several could fill it and they must not be mixed. None means that none can.
    settled: Mapping[str, str | None] = field(default_factory=dict)
    # Of a table that has variants: each product's `key` or LINE, and the fields that a variant may take from it.
    products: pl.DataFrame | None = None

    def find(self, role: str, headings: list[str]) -> list[str]:
        if role in self.settled:
            found = [heading for heading in headings if heading == self.settled[role]]
        else:
            found = self.columns.find(role, headings, self.platform)
        if role == "category":
            # Every label is put in a list's terms, so there a row that has none on the list may take the shop's own.
            return list(dict.fromkeys([*self.columns.columns_of_list(headings, self.platform), *found[:1]]))
        return found[:1] if role == "id" else found

    def roles(self, headings: list[str]) -> dict[str, list[str]]:
        """The columns that each role is read from."""
        platform = self.platform
        roles = {role: self.find(role, headings) for role in platform.roles}
        for role, pattern in platform.adjusted_roles.items():
            if role not in self.columns.chosen:
                roles[role] = [*roles[role], *matching(pattern.split(), headings)]
        return roles | {"attributes": [name for syntax in platform.attributes for name in syntax.columns(headings)]}

    def listings(self, frame: pl.DataFrame, labels: bool = True) -> pl.DataFrame:
        """The columns of LISTING, not yet cleaned, and `is_variant`, true for a row that is no listing of its own.

        Without `labels`, the attributes are not read, since prediction has no use for them.
        """
        listings = self.own_listings(frame, labels)
        variants = self.platform.variants
        if variants is None or self.products is None:
            return listings.with_columns(is_variant=False)
        cells = Cells(frame)
        is_variant = variants.is_variant(cells).fill_null(False)
        is_listing = variants.is_listing(cells).fill_null(False) if variants.is_listing else False
        listings = listings.with_columns(is_variant=is_variant & ~pl.lit(is_listing))
        parents = self.parents(frame)
        # A title such as `[S]Color=Blue` is no title.
        listings = listings.with_columns(pl.when(~pl.col("is_variant")).then("title"))
        return listings.with_columns(pl.coalesce(name, parents[name]) for name in INHERITED)

    def parents(self, frame: pl.DataFrame) -> pl.DataFrame:
        """For each row that is a variant, its product's fields. Other rows get nulls."""
        variants, cells = self.platform.variants, Cells(frame)
        assert variants and self.products is not None
        is_variant = variants.is_variant(cells).fill_null(False)
        if variants.parent_key:
            keys = pl.DataFrame({"key": variants.parent_key(cells).set(~is_variant, None)})
            return keys.join(self.products, "key", "left", maintain_order="left")
        above = self.products[LINE].search_sorted(frame[LINE]).cast(pl.Int64) - 1
        return self.products.select(pl.all().gather(above.set(~is_variant | (above < 0), None)))

    def own_listings(self, frame: pl.DataFrame, labels: bool = True) -> pl.DataFrame:
        def cells(role: str) -> list[pl.Series]:
            return [as_text(frame[heading]) for heading in self.find(role, frame.columns)]

        brands, attribute_lists = [_brand(column) for column in cells("brand")], []
        if labels:
            stated = [each for syntax in self.platform.attributes for each in syntax.read(frame)]
            attributes = pl.concat([STATED.to_frame(), *stated])
            attribute_lists.append(per_row(attributes, len(frame), pl.struct("name", "value")))
            # A dump's Manufacturer is often a factory or an importer, and not the name on the product.
            patterns = [BRAND_ATTRIBUTE] if self.platform.ids_are_asins else [BRAND_ATTRIBUTE, MAKER_ATTRIBUTE]
            for pattern in patterns if len(attributes) else ():
                named = attributes.filter(pl.col("name").str.contains(pattern))
                brands.append(per_row(named, len(frame), pl.col("value")).list.first())
        candidates = {
            "id": cells("id"),
            "title": [_prose(column) for column in cells("title")],
            "description": [_prose(column) for column in cells("description")],
            "brand": brands,
            "category": [self.platform.paths.read(column) for column in cells("category")],
            "attributes": attribute_lists,
        }
        listings = pl.DataFrame([_first_given(name, candidates[name], len(frame)) for name in LISTING])
        if self.platform.adjust is None:
            return listings
        adjusted = self.platform.adjust(listings, Cells(frame))
        return adjusted.with_columns(listings[role] for role in self.columns.chosen if role != "attributes")


def _first_given(role: str, columns: list[pl.Series], height: int) -> pl.Series:
    """Each row's first value that is not null."""
    if not columns:
        return pl.Series(role, [None], LISTING[role]).new_from_index(0, height)
    merged = reduce(lambda first, second: first.zip_with(first.is_not_null(), second), columns)
    return merged.cast(LISTING[role]).alias(role)


def _prose(cells: pl.Series) -> pl.Series:
    """Join a list of paragraphs or bullet points. Blank text becomes null."""

    def join(some: pl.Series) -> pl.Series:
        return literals.strings_in(some).list.join(" ").zip_with(literals.is_list(some), some)

    def as_prose(odd: pl.Series) -> pl.Series:
        odd = where_matching(odd, r'^\{"', lambda some: per_distinct(some, _texts_of_objects))
        return where_matching(where_matching(odd, r"^\[", join), r"^\s*$", lambda blank: blank.clear(len(blank)))

    return where_matching(cells, r"^(?:[\[{]|\s*$)", as_prose)


def _brand(cells: pl.Series) -> pl.Series:
    """The name in `{"@type": "Brand", "name": "Norix"}`, or the first in a list."""

    def first_names(some: pl.Series) -> pl.Series:
        listed = literals.strings_in(some).list.first().zip_with(literals.is_list(some), some)
        return where_matching(listed, r"^\[?\s*\{", lambda objects: per_distinct(objects, _texts_of_objects))

    return _prose(where_matching(cells, r"^[\[{]", first_names))


def _texts_of_objects(cells: pl.Series) -> pl.Series:
    """An object's name, or else its first text, as in `{"en": "Mug", "de": "Tasse"}`. Other cells stay as they are."""

    def text_of(cell: str) -> str | None:
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
            members = value.items() if isinstance(value, dict) else ()
            texts = [each for key, each in members if isinstance(each, str) and TEXT_KEY.fullmatch(key)]
            return next(iter([*names_in(value), *texts]), None)
        return cell

    return pl.Series([text_of(cell) for cell in cells], dtype=pl.String)
