"""Write a model's answers into a catalogue's own blank cells, in its platform's syntax."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from shelfwise.categories.category_list import SHOPIFY_ID_PREFIX, CategoryList
from shelfwise.components.attribute_names import fact_key
from shelfwise.errors import ShelfwiseError
from shelfwise.io.cells import as_text
from shelfwise.io.rewriting import RowEdit, can_hold, rewrite
from shelfwise.io.table import LINE, RECORD
from shelfwise.io.workbook_editing import edit_workbook, xlsx_path
from shelfwise.io.writers import Output, could_run
from shelfwise.model.extractor import Extractor
from shelfwise.schema import PATH_SEPARATOR
from shelfwise.sources.attributes import Row, is_blank
from shelfwise.sources.catalogue import Catalogue
from shelfwise.sources.headings import matching
from shelfwise.sources.paths import names_in
from shelfwise.text.listing import PLACEHOLDER_CATEGORY, UNKNOWN_BRAND

PLACEHOLDERS = {"category": PLACEHOLDER_CATEGORY, "brand": UNKNOWN_BRAND}


@dataclass(frozen=True)
class FillOptions:
    confidence: float
    placeholders: bool = False  # whether a cell such as `Uncategorized` counts as blank


@dataclass
class FillTally:
    filled: Counter[str] = field(default_factory=Counter)  # cells, by column
    left: Counter[str] = field(default_factory=Counter)  # cells, by the reason
    notes: list[str] = field(default_factory=list)


class Filler:
    def __init__(self, catalogue: Catalogue, extractor: Extractor, options: FillOptions, tally: FillTally) -> None:
        self._list = extractor.category_list
        self._table = catalogue.table
        self._layout = catalogue.layout
        self._options = options
        self._tally = tally
        first_block = next(self._table.blocks(None))()
        columns = self._layout.columns.for_list(self._list)
        self._list_column = next(iter(columns.columns_of_list(self._table.columns, self._layout.platform)), None)
        self._targets = {
            "brand": next(iter(self._layout.find("brand", self._table.columns)), None),
            "category": self._list_column or self._category_column(first_block, extractor.roots),
        }
        self._examples = {name: _first_filled(first_block[name]) for name in filter(None, self._targets.values())}
        self._cells_by_name = {name: _by_name(first_block[name]) for name in self._examples}
        self._types = first_block.schema
        if self._targets["brand"] is None:
            tally.notes.append(f"{self._table.name} has no column of its own for the brand.")

    def _category_column(self, rows: pl.DataFrame, roots: Sequence[str]) -> str | None:
        """A column that takes only the platform's own categories is no place for another taxonomy's."""
        layout, name = self._layout, self._table.name
        candidates = layout.columns.find("category", self._table.columns, layout.platform)
        fixed = matching(layout.platform.fixed_taxonomies, candidates)
        settled = layout.find("category", self._table.columns)
        if not settled:
            self._tally.notes.append(f"{name} has no category column to fill.")
            return None
        if self._list and "category" not in layout.columns.chosen:
            return self._column_for_list(rows, [column for column in candidates if column not in fixed], self._list)
        stated = layout.platform.paths.read(as_text(rows[settled[0]])).list.first().drop_nulls()
        if settled[0] not in fixed or stated.is_in(list(roots)).any() or "category" in layout.columns.chosen:
            return settled[0]
        column = None
        if all(map(is_blank, rows[settled[0]].unique())):
            column = next((each for each in candidates if each not in fixed), settled[0])
        if column != settled[0]:
            self._tally.notes.append(
                f"{name}: '{settled[0]}' was left alone, since the model's categories are not of its list."
            )
        return column

    def _column_for_list(self, rows: pl.DataFrame, candidates: list[str], listed: CategoryList) -> str | None:
        """One that is blank, or holds mostly the list's categories. Two trees in one column would be of no use."""
        for column in candidates:
            labels = replace(self._layout.platform.paths, numbers_are_ids=False).read(as_text(rows[column]))
            labels = labels.drop_nulls().list.join(PATH_SEPARATOR)
            if sum(listed.find(label) is not None for label in labels) >= len(labels) / 2:
                return column
        self._tally.notes.append(
            f"{self._table.name} has no column for the categories of {listed.name}. Add one, and name it with "
            "--category-column."
        )
        return None

    def edits(self, rows: pl.DataFrame, listings: pl.DataFrame, answers: pl.DataFrame) -> Iterator[RowEdit]:
        """A variant is left alone, since its product's row speaks for it."""
        is_variant = listings["is_variant"]
        if self._layout.products is not None:
            is_variant |= self._layout.parents(rows)[LINE].is_not_null()
        fillable = {*self._targets.values(), *self._layout.roles(self._table.columns)["attributes"], LINE, RECORD}
        cells = pl.DataFrame([column for column in rows if column.name in fillable])
        as_dicts = (frame.iter_rows(named=True) for frame in (cells, listings, answers))
        for row, listing, answer, is_left_alone in zip(*as_dicts, is_variant, strict=True):
            line, record = row.pop(LINE), row.pop(RECORD)
            yield RowEdit(line, record, {} if is_left_alone else self._changes(row, listing, answer))

    def _changes(self, row: Row, listing: Row, answer: Row) -> Row:
        changes = {}
        for role, column in self._targets.items():
            if column and f"predicted_{role}" in answer and self._is_open(role, row[column], listing):
                value, score = answer[f"predicted_{role}"], answer[f"predicted_{role}_score"]
                if value is not None and score >= self._options.confidence and self._is_allowed(role, value):
                    changes[column] = self._as_id(role, column, value) or self._spelt(role, column, value)
                else:
                    self._tally.left["where the model was not sure enough"] += 1
        pending = self._sure_attributes(answer, listing) if "predicted_facets" in answer else {}
        for syntax in self._layout.platform.attributes:
            if pending and (filled := syntax.fill(row, pending)):
                changes |= filled
                pending = {name: value for name, value in pending.items() if value not in str(filled)}
        return {
            column: stored for column, value in changes.items() if (stored := self._stored(column, value)) is not None
        }

    def _is_allowed(self, role: str, value: str) -> bool:
        """An answer may stop at an ancestor that is not itself on the list."""
        return role != "category" or self._list is None or value in self._list.path_set

    def _as_id(self, role: str, column: str, path: str) -> str | None:
        """Where the column holds ids. Shopify takes a path only in the shop's own language, and an id in any."""
        if role != "category" or self._list is None or path not in self._list.ids:
            return None
        example, code = self._examples[column] or "", self._list.ids[path]
        if self._list.has_id(example):
            return code if "://" in example else code.removeprefix(SHOPIFY_ID_PREFIX)
        is_shopify_s = column == self._list_column and self._list.publisher == "shopify"
        return (
            code.removeprefix(SHOPIFY_ID_PREFIX) if is_shopify_s and not example and self._list.is_translated else None
        )

    def _is_open(self, role: str, cell: Any, listing: Row) -> bool:
        if is_blank(cell) or re.fullmatch(r'\{\s*"name": *(?:""|null)\s*\}', str(cell)):
            # It may be stated elsewhere, as a brand among the attributes is. A list's category is another thing.
            return listing[role] is None or (role == "category" and self._list is not None)
        if not re.search(PLACEHOLDERS[role], str(cell)):
            return False
        if not self._options.placeholders:
            self._tally.left["that hold a placeholder such as Uncategorized, which --fill-placeholders replaces"] += 1
        return self._options.placeholders

    def _sure_attributes(self, answer: Row, listing: Row) -> dict[str, str]:
        """A facet with several values is left out, since not every platform can take a list."""
        stated = {fact_key(each["name"]) for each in listing["attributes"]}
        facets, scores = (json.loads(answer[name] or "{}") for name in ("predicted_facets", "predicted_facets_scores"))
        return {
            name: facets[name]
            for name, score in scores.items()
            if score >= self._options.confidence and isinstance(facets[name], str) and fact_key(name) not in stated
        }

    def _spelt(self, role: str, column: str, value: str) -> Any:
        """In the shape of the column's other cells: text, a list of levels, or an object. None if that cannot be."""
        levels = value.split(PATH_SEPARATOR) if role == "category" else [value]
        platform = self._layout.platform
        example = self._examples[column] or ("[]" if self._types[column] == pl.List else "")
        if self._table.origin.format != "xml":
            needs_ids = re.match(r'\[\s*\d|\[?\s*\{[^}]*"id"', example)
            if needs_ids or (platform.lists_need_ids and self._table.holds_json):
                return self._cells_by_name[column].get(levels[-1])
            if re.match(r"\[\s*\{", example):
                return [{"name": levels[-1]}]
            if example.startswith("{"):
                return {"name": value}
            if example.startswith("["):
                return [levels] if re.match(r"\[\s*\[", example) else levels
        if role == "category":
            return platform.paths.write(levels)
        return platform.paths.write(levels) if "," in platform.paths.escapable else value

    def _stored(self, column: str, value: Any) -> Any:
        """None where the file cannot hold it."""
        origin = self._table.origin
        if value is None:
            self._tally.left["whose answer needs an id, or has a sign that the platform cannot import"] += 1
            return None
        holds_structure = origin.format == "json" or (origin.format == "parquet" and self._types[column].is_nested())
        if self._types[column].is_numeric() and isinstance(value, str) and value.isdecimal():
            value = int(value)
        elif not isinstance(value, str) and not holds_structure:
            value = json.dumps(value, ensure_ascii=False)
        if not can_hold(origin, value) or (origin.format == "csv" and could_run(pl.Series([value])).item()):
            self._tally.left["whose answer this file cannot hold safely, in its encoding and syntax"] += 1
            return None
        self._tally.filled[column] += 1
        return value


def write_filled(edited: Sequence[tuple[Catalogue, Iterable[RowEdit]]], output: Output) -> None:
    """The catalogues are one file's: a single table, or its sheets."""
    table = edited[0][0].table
    origin = table.origin
    with output.open() as file:
        if origin.format != "workbook":
            rewrite(table, edited[0][1], file)
        elif workbook := xlsx_path(origin):
            cells = {str(each.table.origin.part): _by_number(each, edits) for each, edits in edited}
            edit_workbook(workbook, cells, file)
        else:
            raise ShelfwiseError(f"{table.name} is a workbook that cannot be filled in. Save it as XLSX first.")


def _by_number(catalogue: Catalogue, edits: Iterable[RowEdit]) -> Iterator[tuple[int, dict[int, object]]]:
    numbers = {name: number for number, name in enumerate(catalogue.table.columns, 1)}
    return ((edit.line, {numbers[name]: value for name, value in edit.cells.items()}) for edit in edits)


def _by_name(column: pl.Series) -> dict[str, Any]:
    """The cells such as `[{"id": 9, "name": "Mugs"}]`, which show the id that goes with a name."""
    cells = {}
    for text in as_text(column).drop_nulls().unique(maintain_order=True):
        with suppress(ValueError, RecursionError):
            cell = json.loads(text)
            if not isinstance(cell, str) and len(names := names_in(cell)) == 1:
                cells[names[0]] = cell
    return cells


def _first_filled(column: pl.Series) -> str | None:
    return next((cell for cell in as_text(column).drop_nulls() if not is_blank(cell)), None)
