"""Tagged rows for the trainers, a chunk at a time."""

from collections.abc import Iterator

import polars as pl

from shelfwise.pipeline.layout import TEST, TRAIN, UNSEEN_BRAND, VALIDATION, parts, rows_folder

CHUNK_ROWS = 50_000
MAX_VALIDATION_ROWS = 20_000
MAX_TEST_ROWS = 100_000


def tagged_rows() -> pl.LazyFrame:
    return pl.scan_parquet(parts(rows_folder("tag")))


def held_out_rows() -> pl.DataFrame:
    """The rows to score a model on, from before anything was supplemented."""
    rows = pl.scan_parquet(parts(rows_folder("trim"))).filter(pl.col("split").is_in([TEST, UNSEEN_BRAND]))
    return at_most(rows, MAX_TEST_ROWS).collect()


def short_title_key() -> pl.Expr:
    return (pl.col("title_key") % 2**32).cast(pl.UInt32)


def lot(lots: int) -> pl.Expr:
    """A stable draw by title. The split uses the key's high bits, so this is independent of it."""
    return (pl.col("title_key") // 1000) % lots


def at_most(rows: pl.LazyFrame, limit: int) -> pl.LazyFrame:
    """An even, stable sample of about `limit` rows, where there are more."""
    count = rows.select(pl.len()).collect().item()
    return rows if count <= limit else rows.filter((pl.col("title_key") // 2**24) % 2**24 < 2**24 * limit // count)


class Examples:
    """The training and validation rows that one trainer can use."""

    def __init__(self, rows: pl.LazyFrame, max_rows: int) -> None:
        self.training = at_most(rows.filter(pl.col("split") == TRAIN), max_rows)
        self.count: int = self.training.select(pl.len()).collect().item()
        self.validation = at_most(rows.filter(pl.col("split") == VALIDATION), MAX_VALIDATION_ROWS).collect()

    def draws(self) -> list[pl.Expr]:
        """Each chunk is a random draw from all the rows, because sources come sorted by category."""
        lots = self.count // CHUNK_ROWS + 1
        return [lot(lots) == number for number in range(lots)]

    def chunks(self) -> Iterator[pl.DataFrame]:
        return (self.training.filter(drawn).collect() for drawn in self.draws())
