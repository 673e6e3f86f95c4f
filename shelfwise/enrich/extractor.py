"""The one extractor behind the command line, Python and HTTP."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import polars as pl

from shelfwise.enrich.manifest import MANIFEST_FILE, read_manifest
from shelfwise.enrich.model import Model, Reading
from shelfwise.entities.tagger import brands_of
from shelfwise.errors import ShelfwiseError
from shelfwise.files.columns import Columns
from shelfwise.files.listings import to_json, to_listings
from shelfwise.files.table import BLOCK_ROWS, beside
from shelfwise.pipeline.layout import CURRENT
from shelfwise.pipeline.shards import workers
from shelfwise.text.listing import clean_for_prediction
from shelfwise.text.offsets import original_offsets
from shelfwise.text.spans import BRAND, per_row

if TYPE_CHECKING:
    import pandas as pd

JSON_COLUMNS = {"predicted_attributes", "predicted_quantities", "predicted_category_alternatives"}
MAX_TITLE_CHARACTERS = 100_000  # the rest of a longer title is not read


class Extractor:
    """Gives listings a category, a brand, attributes and a summary. It can be shared between threads.

    >>> Extractor.load("models/current").extract(["Sony Turntable - PSLX350H"])
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        self.model = Model.load(folder, self.manifest["params"])

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to a worker as the model's files."""
        return _from_files, (
            {name: (self.folder / name).read_bytes() for name in [MANIFEST_FILE, *self.manifest["files"]]},
        )

    @classmethod
    def load(cls, folder: str | PathLike[str] = CURRENT) -> "Extractor":
        path = Path(folder)
        return cls(path.resolve() if path.exists() else path)  # once, in case a promotion moves the link meanwhile

    @overload
    def extract(
        self,
        listings: str | Sequence[str | None] | pl.Series | pl.DataFrame,
        *,
        columns: dict[str, str] | None = ...,
        top_k: int = ...,
        floor: float = ...,
    ) -> pl.DataFrame: ...

    @overload
    def extract(
        self, listings: "pd.DataFrame", *, columns: dict[str, str] | None = ..., top_k: int = ..., floor: float = ...
    ) -> "pd.DataFrame": ...

    def extract(self, listings: Any, *, columns: dict[str, str] | None = None, top_k: int = 0, floor: float = 0) -> Any:
        """Return the listings with the `predicted_` columns added: a pandas frame for one, and else a Polars frame.

        `columns` names the column for a role, as in `{"title": "Item"}`, where the headings leave doubt.
        `top_k` adds that many alternative categories. `floor` backs a category off to its deepest level
        that is at least that likely. `predicted_spans` holds offsets into the titles as they were given.
        """
        finder = Columns(columns or {}, option="columns={{'{role}': NAME}}")
        frame = _as_frame(listings, finder)
        finder.check(frame.columns, "The frame")
        with workers() as pool:
            blocks = list(frame.iter_slices(BLOCK_ROWS)) or [frame]
            added = pl.concat(
                pool.map(
                    lambda block: self.predict(to_listings(block, finder, labels=False), top_k, floor, spans=True),
                    blocks,
                )
            )
        if not hasattr(listings, "assign"):
            return frame.hstack(beside(added, frame.columns))
        added = beside(added, [str(name) for name in listings.columns])
        return listings.assign(**{column.name: column.to_pandas().to_numpy() for column in added})

    def predict(self, listings: pl.DataFrame, top_k: int = 0, floor: float = 0, spans: bool = False) -> pl.DataFrame:
        """The `predicted_` columns for rows with a `title`, `description` and `category`. Empty titles get nulls."""
        if top_k < 0 or not 0 <= floor <= 1:
            raise ShelfwiseError("The number of alternatives cannot be negative, and the floor is from 0 to 1.")
        given = listings["title"].str.head(MAX_TITLE_CHARACTERS)
        clean = clean_for_prediction(listings.with_columns(given))
        titled = clean["title"].str.contains(r"[\p{L}\p{Nd}]").fill_null(False)
        reading = self.model.read(clean.filter(titled), top_k, floor)
        added = self._columns(reading)
        if spans:
            found = original_offsets(given.filter(titled), clean["title"].filter(titled), reading.spans)
            span = pl.struct("label", "start", "end", "value", pl.col("score").round(4))
            added = added.with_columns(predicted_spans=per_row(found, len(added), span))
        places = pl.select(pl.when(titled).then(titled.cum_sum() - 1)).to_series()
        return added.select(pl.all().gather(places))

    def _columns(self, reading: Reading) -> pl.DataFrame:
        height, label = len(reading.categories), pl.col("label")
        brands = brands_of(reading.spans, height)
        brand_attribute = self.model.tagger.brand_attribute if self.model.tagger else None
        attributes = reading.spans.with_columns(label.replace(BRAND, brand_attribute)).drop_nulls("label")

        def json_objects(items: pl.DataFrame, value: str) -> pl.Series:
            pairs = items.select("row", pair=to_json(label) + ":" + to_json(pl.col(value)))
            return "{" + per_row(pairs, height, pl.col("pair")).list.join(",") + "}"

        added = {
            "category": reading.categories["category"],
            "category_score": reading.categories["score"].cast(pl.Float64).round(4),
            "brand": brands["value"],
            "brand_score": brands["score"].round(4),
            "attributes": json_objects(attributes, "text"),
            "quantities": json_objects(reading.quantities, "quantity"),
            "summary": self.model.summariser.summaries(reading.tokens, reading.known_categories, reading.spans),
        }
        if "alternatives" in reading.categories.columns:
            added["category_alternatives"] = reading.categories.select(to_json(pl.col("alternatives"))).to_series()
        return pl.DataFrame({f"predicted_{name}": column for name, column in added.items()})


def as_records(predictions: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows as dictionaries, with the JSON columns as objects."""
    return [
        {name: json.loads(value) if name in JSON_COLUMNS and value else value for name, value in row.items()}
        for row in predictions.iter_rows(named=True)
    ]


def _from_files(files: dict[str, bytes]) -> Extractor:
    folder = Path(tempfile.mkdtemp(prefix="shelfwise-"))
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    extractor = Extractor(folder)
    weakref.finalize(extractor, shutil.rmtree, folder)
    return extractor


def _as_frame(listings: Any, finder: Columns) -> pl.DataFrame:
    if isinstance(listings, pl.DataFrame):
        return listings
    if hasattr(listings, "assign"):  # pandas, whose other columns need not have a Polars type
        used = [name for name in listings.columns if finder.is_used(str(name))] or list(listings.columns)
        return pl.DataFrame({str(name): _pandas_cells(listings[name]) for name in used})
    titles = [listings] if isinstance(listings, str) else listings
    return pl.DataFrame(
        {"title": _pandas_cells(titles) if hasattr(titles, "notna") else pl.Series(titles, dtype=pl.String)}
    )


def _pandas_cells(column: Any) -> pl.Series:
    try:
        return pl.Series(pl.from_pandas(column))
    except (TypeError, ValueError):  # numbers and text in one column
        return pl.Series(pl.from_pandas(column.astype("string")))
