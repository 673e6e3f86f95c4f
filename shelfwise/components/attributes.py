"""Attributes as the title spells them: the tagger's, and the rules' where it found none."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Self

import polars as pl

from shelfwise.components.analysis import Analysis, Span, is_clear
from shelfwise.components.attribute_names import CatalogueNames
from shelfwise.components.component import TAGGER_FOLDER, ModelFolder
from shelfwise.components.model_numbers import model_number
from shelfwise.components.tagger.tagger import Tagger
from shelfwise.io.cells import json_cells
from shelfwise.schema import BRAND

DESCRIBED = ("colour", "condition", "connectivity")  # the rules' other descriptors are facets only


class Attributes:
    name: ClassVar[str] = "attributes"
    builds_on: ClassVar[tuple[str, ...]] = ("category",)

    def __init__(self, tagger: Tagger | None) -> None:
        self._tagger = tagger
        self._names = CatalogueNames(tagger.labels if tagger else [])

    def predict(self, analysis: Analysis) -> dict[str, pl.Series]:
        analysis.tag(self._tagger)
        for row, (title, spans) in enumerate(zip(analysis.titles, analysis.spans, strict=True)):
            for kind, start, end in _found_by_rules(analysis, row):
                label = self._names[kind]
                if is_clear(start, end, spans) and all(span.label != label for span in spans):
                    spans.append(Span(row, label, start, end, None, title[start:end], title[start:end]))
            spans.sort(key=lambda span: span.start)
        return {"predicted_attributes": json_cells(map(self._as_object, analysis.spans))}

    def _as_object(self, spans: list[Span]) -> dict[str, str]:
        brand_attribute = self._tagger.brand_attribute if self._tagger else None
        named = ((brand_attribute if span.label == BRAND else span.label, span.text) for span in spans)
        return {name: text for name, text in named if name}

    def save(self, folder: Path) -> None:
        if self._tagger:
            self._tagger.save(folder / TAGGER_FOLDER)

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        return cls(folder.tagger)


def _found_by_rules(analysis: Analysis, row: int) -> Iterator[tuple[str, int, int]]:
    """Names and offsets, the surest first."""
    yield from ((name, amount.start, amount.end) for name, amount in analysis.amounts[row].items())
    yield from (each[:3] for each in analysis.descriptors[row] if each.kind in DESCRIBED)
    if code := model_number(analysis.titles[row]):
        yield "model_number", *code
