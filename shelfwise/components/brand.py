"""The brand, as the catalogue spells it."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import polars as pl

from shelfwise.components.analysis import Analysis
from shelfwise.components.component import TAGGER_FOLDER, ModelFolder
from shelfwise.components.tagger.tagger import Tagger
from shelfwise.frames import rounded
from shelfwise.schema import BRAND


@dataclass(frozen=True)
class Brand:
    name: ClassVar[str] = "brand"
    builds_on: ClassVar[tuple[str, ...]] = ("category",)

    tagger: Tagger | None

    def predict(self, analysis: Analysis) -> dict[str, pl.Series]:
        analysis.tag(self.tagger)
        brands = [next((span for span in spans if span.label == BRAND), None) for spans in analysis.spans]
        return {
            "predicted_brand": pl.Series([brand and brand.value for brand in brands], dtype=pl.String),
            "predicted_brand_score": rounded(pl.Series([brand and brand.score for brand in brands], dtype=pl.Float64)),
        }

    def save(self, folder: Path) -> None:
        if self.tagger:
            self.tagger.save(folder / TAGGER_FOLDER)

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        return cls(folder.tagger)
