"""Enrich or score a file of any size, a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from shelfwise.enrich.extractor import Extractor
from shelfwise.enrich.manifest import LEARNED_TITLES_FILE
from shelfwise.enrich.review import TaxonomyMap, disagreements
from shelfwise.enrich.scores import judge, score
from shelfwise.errors import ShelfwiseError
from shelfwise.files.columns import Columns
from shelfwise.files.listings import to_listings
from shelfwise.files.reader import open_table
from shelfwise.files.table import LINE, Block, beside, refuse_problems
from shelfwise.files.writers import Output
from shelfwise.pipeline.examples import short_title_key
from shelfwise.pipeline.shards import workers
from shelfwise.text.listing import blank_placeholder_brands, clean_listings
from shelfwise.text.tokens import text_keys


@dataclass(frozen=True)
class Request:
    columns: Columns = field(default_factory=lambda: Columns({}))
    encoding: str | None = None
    top_k: int = 0
    floor: float = 0
    # Rows where the model is at least this sure that the file's own label is wrong are listed.
    confidence: float | None = None


@dataclass
class Summary:
    rows: int = 0
    untitled: int = 0
    renamed: list[str] = field(default_factory=list)
    doubts: list[pl.DataFrame] = field(default_factory=list)

    def worst_first(self) -> pl.DataFrame:
        return pl.concat(self.doubts).sort("score", "line", descending=[True, False])


def enrich_file(
    extractor: Extractor,
    location: str,
    output: Output,
    request: Request,
    taxonomy: TaxonomyMap | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], None] = lambda rows: None,
) -> Summary:
    output.refuse_to_overwrite(location)
    summary = Summary()
    with open_table(location, request.columns.is_used, request.encoding) as table, workers(scheduler) as pool:
        request.columns.check(table.columns, table.name)

        def blocks() -> Iterator[pl.DataFrame]:
            for rows, added, doubts in pool.map(
                partial(_enrich_block, table.name, request), table.blocks(None), extractor
            ):
                added = taxonomy.add_to(added) if taxonomy else added
                summary.rows += len(rows)
                summary.untitled += added["predicted_summary"].null_count()
                summary.renamed = [name for name in added.columns if name in table.columns]
                summary.doubts += doubts
                yield rows.hstack(beside(added, table.columns))
                progress(summary.rows)

        output.write(blocks(), table)
    return summary


def _enrich_block(
    name: str, request: Request, block: Block, extractor: Extractor
) -> tuple[pl.DataFrame, pl.DataFrame, list[pl.DataFrame]]:
    rows = refuse_problems(block(), name)
    listings = to_listings(rows, request.columns, labels=request.confidence is not None)
    added = extractor.predict(listings, request.top_k, request.floor)
    if request.confidence is None:
        return rows, added, []
    roots = extractor.model.classifier.taxonomy.roots if extractor.model.classifier else []
    return rows, added, [disagreements(listings, added, rows[LINE], roots, request.confidence)]


def evaluate_file(extractor: Extractor, location: str, columns: Columns, encoding: str | None) -> dict[str, Any]:
    """The scores that the evaluate stage gives, on the rows of a labelled file that have a title."""
    with open_table(location, columns.is_used, encoding, survey=False) as table:
        columns.check(table.columns, table.name)
        listings = (
            to_listings(refuse_problems(block(), table.name), columns) for block in table.blocks(columns.is_used)
        )
        clean = (blank_placeholder_brands(clean_listings(rows)).drop_nulls("title") for rows in listings)
        judged = pl.concat(judge(extractor.model, rows).drop("description") for rows in clean)
    scores = score(judged)
    if scores.keys() == {"rows"}:
        raise ShelfwiseError(f"{table.name} has no brand, category or attribute that this model can be scored on.")
    keys = pl.select(title_key=text_keys(judged["title"]).fill_null(0)).select(short_title_key()).to_series().to_numpy()
    return scores | {"rows_seen_in_training": int(np.isin(keys, np.load(extractor.folder / LEARNED_TITLES_FILE)).sum())}
