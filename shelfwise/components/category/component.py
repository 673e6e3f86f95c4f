"""The category path, its score, and its alternatives."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import polars as pl

from shelfwise.components.analysis import Analysis
from shelfwise.components.category.classifier import Classifier
from shelfwise.components.component import ModelFolder
from shelfwise.frames import rounded
from shelfwise.io.cells import as_text
from shelfwise.text.listing import joined_text

CLASSIFIER_FOLDER = "classifier"


@dataclass(frozen=True)
class Category:
    name: ClassVar[str] = "category"
    builds_on: ClassVar[tuple[str, ...]] = ()

    classifier: Classifier | None
    description_characters: int

    def predict(self, analysis: Analysis) -> dict[str, pl.Series]:
        if self.classifier is None:
            nothing = pl.Series(dtype=pl.String).extend_constant(None, len(analysis))
            return {"predicted_category": nothing, "predicted_category_score": nothing.cast(pl.Float64)}
        texts = analysis.listings.select(joined_text(self.description_characters)).to_series()
        answers = self.classifier.predict(texts, analysis.top_k, analysis.floor, analysis.with_levels)
        analysis.guesses = answers
        if (analysis.refuses or self.classifier.category_list) and not answers["in_scope"].all():
            answers = answers.with_columns(pl.when("in_scope").then(pl.col("category", "score")))
        columns = {
            "predicted_category": answers["category"],
            "predicted_category_score": rounded(answers["score"]),
        }
        if (listed := self.classifier.category_list) and listed.ids:
            columns["predicted_category_id"] = pl.Series(map(listed.ids.get, answers["category"]), dtype=pl.String)
        if analysis.top_k:
            columns["predicted_category_alternatives"] = as_text(answers["alternatives"])
        return columns

    def save(self, folder: Path) -> None:
        if self.classifier:
            self.classifier.save(folder / CLASSIFIER_FOLDER)

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        classifier = None if cls.name in folder.skipped else Classifier.load(folder.path / CLASSIFIER_FOLDER)
        return cls(classifier, folder.params["supplement"]["description_characters"])
