"""The one extractor behind the command line, Python and HTTP."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import polars as pl

from shelfwise.categories.category_list import CategoryList
from shelfwise.components.analysis import Analysis
from shelfwise.components.category.component import Category
from shelfwise.components.component import ModelFolder
from shelfwise.errors import ShelfwiseError
from shelfwise.frames import distinct_rows, per_row, rounded
from shelfwise.io.cells import as_text
from shelfwise.io.table import Block, beside, frame_table
from shelfwise.layout import CURRENT
from shelfwise.model.corrections import Corrections
from shelfwise.model.inputs import as_frame, is_pandas
from shelfwise.model.manifest import MANIFEST_FILE, read_manifest
from shelfwise.model.model import OUTPUTS, Model
from shelfwise.parallel import workers
from shelfwise.schema import DETAILS, JSON_COLUMNS, LISTING, PREDICTED_SPAN
from shelfwise.sources.catalogue import understand
from shelfwise.sources.columns import Columns
from shelfwise.text.listing import clean_for_prediction, has_words
from shelfwise.text.offsets import original_offsets

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

MAX_TITLE_CHARACTERS = 100_000  # the rest of a longer title is not read


class Extractor:
    """Gives listings a category, a brand, attributes and a summary. It can be shared between threads.

    >>> Extractor.load("models/current").extract(["Sony Turntable - PSLX350H"])
    """

    def __init__(self, folder: Path, outputs: Collection[str] = OUTPUTS) -> None:
        self.folder = folder
        self.outputs = outputs
        self.manifest = read_manifest(folder)
        self.model = Model.load(ModelFolder(folder, self.manifest["params"], self.manifest["skipped"]), outputs)
        self.corrections = Corrections.load(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to a worker as the model's files."""
        files = {name: (self.folder / name).read_bytes() for name in [MANIFEST_FILE, *self.manifest["files"]]}
        return _from_files, (files, self.outputs)

    @classmethod
    def load(cls, folder: str | PathLike[str] = CURRENT, *, only: str | Collection[str] | None = None) -> Self:
        """`only` names the outputs to compute, such as `["category", "brand"]`."""
        path = Path(folder)
        if path.exists():
            path = path.resolve()  # once, in case a promotion moves the link meanwhile
        if isinstance(only, str):
            only = [name.strip() for name in only.split(",")]
        return cls(path, OUTPUTS if only is None else list(only))

    @property
    def roots(self) -> list[str]:
        """The root categories that the model knows."""
        classifier = self.model[Category].classifier
        return classifier.taxonomy.roots if classifier else []

    @property
    def category_list(self) -> CategoryList | None:
        """The list that the model chooses from, if it was given one."""
        classifier = self.model[Category].classifier if "category" in self.outputs else None
        return classifier.category_list if classifier else None

    @overload
    def extract(
        self,
        listings: str | Iterable[str | Mapping[str, Any] | None] | pl.DataFrame | pl.LazyFrame | pa.Table,
        *,
        columns: dict[str, str] | None = ...,
        top_k: int = ...,
        floor: float = ...,
    ) -> pl.DataFrame: ...

    @overload
    def extract(  # type: ignore[overload-cannot-match]  # pandas and Arrow have no types
        self, listings: pd.DataFrame, *, columns: dict[str, str] | None = ..., top_k: int = ..., floor: float = ...
    ) -> pd.DataFrame: ...

    def extract(self, listings: Any, *, columns: dict[str, str] | None = None, top_k: int = 0, floor: float = 0) -> Any:
        """Return the listings with the `predicted_` columns added: a pandas frame for one, and else a Polars frame.

        `columns` names the column for a role, as in `{"title": "Item"}`, where the headings leave doubt.
        `top_k` adds that many alternative categories. `floor` backs a category off to its deepest level
        that is at least that likely. `predicted_spans` holds offsets into the titles as they were given.
        """
        if not isinstance(columns or {}, Mapping) or not set(columns or {}) <= set(LISTING):
            raise ShelfwiseError(f"Give columns as a dict of role to name. The roles are: {', '.join(LISTING)}.")
        finder = Columns(columns or {}, option="columns={{'{role}': NAME}}")
        frame = as_frame(listings, finder)
        catalogue = understand(frame_table("The frame", frame), finder)

        def predict(block: Block) -> pl.DataFrame:
            rows = block()
            read = catalogue.layout.listings(rows, labels=False)
            cells = [as_text(rows[heading]) for heading in catalogue.layout.find("title", rows.columns)]
            return _without_false_offsets(self.predict(read, top_k, floor, details=True), read["title"], cells)

        with workers() as pool:
            added = pl.concat(pool.map(predict, catalogue.table.blocks(None)))
        if not is_pandas(listings):
            return frame.hstack(beside(added, frame.columns))
        added = beside(added, [str(name) for name in listings.columns])
        return listings.assign(**{column.name: column.to_pandas().to_numpy() for column in added})

    def predict(self, listings: pl.DataFrame, top_k: int = 0, floor: float = 0, details: bool = False) -> pl.DataFrame:
        """The `predicted_` columns for rows of `schema.LISTING`. Empty titles get nulls."""
        if not (isinstance(top_k, Integral) and isinstance(floor, Real)) or top_k < 0 or not 0 <= floor <= 1:
            raise ShelfwiseError("top_k is a whole number, 0 or more, and floor is a number from 0 to 1.")
        given = listings["title"].str.head(MAX_TITLE_CHARACTERS)
        clean = clean_for_prediction(listings.with_columns(given))
        titled = clean.select(has_words(pl.col("title")).fill_null(False)).to_series()
        if not titled.all():
            clean, given = clean.filter(titled), given.filter(titled)
        if len(clean) > 1:  # a product's variants repeat its text, and are worked out once
            firsts, places = distinct_rows(clean.select("description", "category", given))
            added = self._answers(clean[firsts], given[firsts], top_k, floor, details)[places]
        else:
            added = self._answers(clean, given, top_k, floor, details)
        added = self.corrections.override(clean, added)
        if titled.all():
            return added
        place_among_titled = pl.select(pl.when(titled).then(titled.cum_sum() - 1)).to_series()
        return added.select(pl.all().gather(place_among_titled))

    def _answers(self, clean: pl.DataFrame, given: pl.Series, top_k: int, floor: float, details: bool) -> pl.DataFrame:
        analysis = Analysis(clean, top_k, floor)
        added = self.model.predict(analysis, self.outputs)
        if not details:
            return added.drop(DETAILS, strict=False)
        found = original_offsets(given, clean["title"], analysis.span_frame())
        found = found.with_columns(rounded(found["score"]))
        span = pl.struct(field.name for field in PREDICTED_SPAN.fields)
        return added.hstack([per_row(found, len(added), span).alias("predicted_spans")])


def as_records(predictions: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows as dictionaries, with the JSON columns as objects."""
    return [
        {name: json.loads(value) if name in JSON_COLUMNS and value else value for name, value in row.items()}
        for row in predictions.iter_rows(named=True)
    ]


def _without_false_offsets(added: pl.DataFrame, titles: pl.Series, cells: list[pl.Series]) -> pl.DataFrame:
    """A title that was joined from a list, or taken from another row, is not the text of any of its own cells."""
    if any(cell.equals(titles) for cell in cells):
        return added
    spans, nowhere = pl.col("predicted_spans"), pl.lit(None, pl.Int64)
    is_own = pl.any_horizontal(False, *(cell.eq_missing(titles) for cell in cells))
    placeless = spans.list.eval(pl.element().struct.with_fields(start=nowhere, end=nowhere))
    return added.with_columns(pl.when(is_own).then(spans).otherwise(placeless))


def _from_files(files: dict[str, bytes], outputs: Collection[str]) -> Extractor:
    folder = Path(tempfile.mkdtemp(prefix="shelfwise-"))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    extractor = Extractor(folder, outputs)
    weakref.finalize(extractor, shutil.rmtree, folder)
    return extractor
