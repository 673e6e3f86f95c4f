"""Small Polars operations that many modules share."""

from collections.abc import Callable

import numpy as np
import polars as pl
import pyarrow as pa

from shelfwise.arrays import Array

FEW_VALUES = 100  # below this, finding the distinct ones costs more than it saves


def replace_matches(texts: pl.Series, pattern: str, replacement: Callable[[str], str]) -> pl.Series:
    """Like `re.sub` with a function, which is called once for each distinct match."""
    matches = texts.str.extract_all(pattern).explode().drop_nulls().unique().to_list()
    if not matches:
        return texts
    matches.sort(key=len, reverse=True)  # of two that start at one place, the longer must win
    return texts.str.replace_many(matches, [replacement(match) for match in matches], leftmost=True)


def per_distinct(values: pl.Series, transform: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Transform a column that repeats itself, such as brands or categories."""
    if len(values) < FEW_VALUES:
        return transform(values).alias(values.name)
    distinct = values.unique().alias("value").to_frame()
    results = distinct.with_columns(result=transform(distinct["value"]))
    spread = values.alias("value").to_frame().join(results, "value", "left", nulls_equal=True, maintain_order="left")
    return spread["result"].alias(values.name)


def distinct_rows(rows: pl.DataFrame) -> tuple[Array, Array]:
    """The number of the first row of each kind, and for every row, the place of its kind among those."""
    first_alike = rows.with_row_index().select(pl.col("index").first().over(rows.columns)).to_series()
    firsts, places = np.unique(first_alike.to_numpy(), return_inverse=True)
    return firsts, places


def where_matching(texts: pl.Series, pattern: str, transform: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Transform only the texts that hold the pattern, which are usually few."""
    if is_all_null(texts) or not (matches := texts.str.contains(pattern)).any():
        return texts
    rows = matches.arg_true()
    return texts.clone().scatter(rows, transform(texts.gather(rows)))


def is_all_null(values: pl.Series) -> bool:
    """Each operation has a fixed cost, which is most of a single listing's time, so callers skip such a column."""
    return values.null_count() == len(values)


def rounded(scores: pl.Series) -> pl.Series:
    """As scores are published."""
    return pl.Series(scores.name, scores.to_numpy().astype(np.float64).round(4), nan_to_null=True)


def numbered(values: pl.Series, names: list[str]) -> Array:
    """Each value's place among the names, or -1."""
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers.get(value, -1) for value in values.to_list()], np.int32)


def named(numbers: Array, names: list[str]) -> pl.Series:
    """The inverse of `numbered`."""
    return pl.Series([names[number] for number in numbers.tolist()], dtype=pl.String)


def per_row(items: pl.DataFrame, height: int, item: pl.Expr) -> pl.Series:
    """Gather items, which have a `row`, into one list for each of `height` rows."""
    rows, values = items["row"].to_numpy(), items.select(item).to_series()
    if (np.diff(rows.astype(np.int64)) < 0).any():
        values = values.gather(np.argsort(rows, kind="stable"))
    bounds = pl.Series(np.append(0, np.cumsum(np.bincount(rows, minlength=height))))
    # Given a NumPy array, Arrow would import pandas.
    return pl.Series("items", pa.LargeListArray.from_arrays(bounds.to_arrow(), values.rechunk().to_arrow()))


def flatten(lists: pl.Series) -> pl.DataFrame:
    """The inverse of `per_row`, for lists of structs."""
    rows = lists.alias("items").to_frame().with_row_index("row").explode("items", keep_nulls=False)
    return rows.unnest("items").with_columns(pl.col("row").cast(pl.Int64))
