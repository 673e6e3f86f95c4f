"""A model folder in memory: from clean listings to categories, spans and summaries."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from shelfwise.category.classifier import Classifier
from shelfwise.enrich.rules import Rules
from shelfwise.enrich.summary import Summariser, SummaryParams
from shelfwise.enrich.units import UNITS_FILE
from shelfwise.entities.encoding import title_tokens
from shelfwise.entities.spellings import BrandParams
from shelfwise.entities.tagger import Tagger
from shelfwise.files.atomic import read_json
from shelfwise.text.listing import PATH_SEPARATOR, joined_text
from shelfwise.text.spans import BRAND
from shelfwise.text.tokens import Tokens

CLASSIFIER_FOLDER, TAGGER_FOLDER = "classifier", "ner"
PRIORITIES_FILE = "summary.json"
SPAN_SCHEMA = pl.Schema(
    {
        "row": pl.Int64(),
        "label": pl.String(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "score": pl.Float64(),
        "text": pl.String(),
        "value": pl.String(),
    }
)
# Other names that a catalogue may have for what a rule finds.
RULE_SYNONYMS = {"color": "colour", "mpn": "model_number", "item_model_number": "model_number", "pack_size": "count"}


@dataclass(frozen=True)
class Reading:
    """What a model makes of some listings."""

    tokens: Tokens
    categories: pl.DataFrame  # a row for each listing
    known_categories: pl.Series  # the input's own where the model knows its root, and else the predicted one
    spans: pl.DataFrame  # at most one of each label for each listing
    quantities: pl.DataFrame


@dataclass(frozen=True)
class Model:
    classifier: Classifier | None
    tagger: Tagger | None
    rules: Rules
    summariser: Summariser
    description_characters: int

    @staticmethod
    def load(folder: Path, params: dict[str, dict[str, object]]) -> "Model":
        units, priorities = (read_json(folder / name) for name in (UNITS_FILE, PRIORITIES_FILE))
        return Model(
            Classifier.load(folder / CLASSIFIER_FOLDER),
            Tagger.load(folder / TAGGER_FOLDER, BrandParams.check(params["brands"])),
            Rules(units),
            Summariser(priorities, SummaryParams.check(params["summary"])),
            int(str(params["supplement"]["description_characters"])),
        )

    def read(self, listings: pl.DataFrame, top_k: int = 0, floor: float = 0) -> Reading:
        """`listings` are clean, and all have a title."""
        if self.classifier:
            texts = listings.select(joined_text(self.description_characters)).to_series()
            categories = self.classifier.predict(texts, top_k, floor)
        else:
            columns = {"category": pl.String, "score": pl.Float32, "root": pl.String}
            categories = pl.DataFrame(schema=columns).clear(len(listings))
        given = listings["category"]
        trusted = given.list.first().is_in(self.tagger.roots if self.tagger else []).fill_null(False)
        tokens = title_tokens(listings["title"])
        roots = given.list.first().zip_with(trusted, categories["root"])
        learned = (
            self.tagger.spans(tokens, roots).cast(SPAN_SCHEMA) if self.tagger else pl.DataFrame(schema=SPAN_SCHEMA)
        )

        ruled = _clear_of(self.rules.spans(tokens.texts), learned.filter(label=BRAND))
        quantities = ruled.filter(pl.col("quantity").struct["value"].is_not_null()).unique(
            ["row", "label"], keep="first", maintain_order=True
        )
        ruled = _clear_of(ruled, learned).with_columns(pl.col("label").replace(self._learned_names()), score=None)
        spans = pl.concat([learned, ruled.select(SPAN_SCHEMA.names()).cast(SPAN_SCHEMA)]).unique(
            ["row", "label"], keep="first"
        )
        known = given.list.join(PATH_SEPARATOR).zip_with(trusted, categories["category"])
        return Reading(tokens, categories, known, spans.sort("row", "start"), quantities)

    def _learned_names(self) -> dict[str, str]:
        """A rule answers under the catalogue's own name for its attribute, and only where the tagger found none."""
        plain = {label.lower().replace(" ", "_"): label for label in (self.tagger.labels if self.tagger else [BRAND])}
        return {RULE_SYNONYMS.get(name, name): label for name, label in plain.items()}


def _clear_of(spans: pl.DataFrame, taken: pl.DataFrame) -> pl.DataFrame:
    clashes = spans.select("row", "start", "end").join(taken.select("row", opens="start", closes="end"), "row")
    clashes = clashes.filter(pl.col("start") < pl.col("closes"), pl.col("end") > pl.col("opens"))
    return spans.join(clashes, ["row", "start"], "anti", maintain_order="left")
