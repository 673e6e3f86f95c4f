"""Find where a title spells a label."""

import numpy as np
import polars as pl

from shelfwise.arrays import Array, ranges
from shelfwise.text.figures import figures, may_have_figures
from shelfwise.text.tokens import Tokens

MATCH = pl.col("title").str.slice(pl.col("start"), pl.col("end") - pl.col("start"))


def find_values(tokens: Tokens, rows: Array, values: pl.Series) -> pl.DataFrame:
    """Look for each value in the text `rows[i]`: whole tokens, whatever their case and punctuation.

    Returns `index`, `start` and `end` for the values that are there. Of several places, the first
    that spells the value exactly wins, else the first.
    """
    wanted = Tokens(values)
    letters = np.diff(wanted.letter_bounds[wanted.bounds])
    # A candidate is a value's `index` and a token where it might start. Each step below drops some.
    counts = tokens.counts[rows]
    index = np.repeat(np.arange(len(rows)), counts)
    first = ranges(tokens.bounds[rows], counts)

    start = tokens.letter_bounds[first]
    end = start + letters[index]
    text_end = tokens.letter_bounds[tokens.bounds[rows + 1]][index]
    fits = tokens.is_word[first] & (end > start) & (end <= text_end)
    index, first, start, end = index[fits], first[fits], start[fits], end[fits]

    same_letters = tokens.letter_keys(start, end) == wanted.text_keys[index]
    index, first, end = index[same_letters], first[same_letters], end[same_letters]

    after = np.searchsorted(tokens.letter_bounds, end)
    ends_a_token = tokens.letter_bounds[after] == end
    index, first, after = index[ends_a_token], first[ends_a_token], after[ends_a_token]

    found = pl.DataFrame(
        {
            "index": index,
            "title": tokens.texts.gather(rows[index]),
            "value": values.gather(index),
            "start": tokens.starts[first],
            "end": tokens.ends[after - 1],
        }
    )
    is_plain = found.select(~may_have_figures(pl.col("value")) & ~may_have_figures(MATCH)).to_series()  # most are
    return _with_outer_signs(pl.concat([found.filter(is_plain), _with_same_figures(found.filter(~is_plain))]))


def _with_same_figures(found: pl.DataFrame) -> pl.DataFrame:
    """`15 oz` is not in `1.5 oz`, nor is `5 oz`, and `S9` is not in `S9+`."""
    title, value, start, end = pl.col("title"), pl.col("value"), pl.col("start"), pl.col("end")
    before, after = title.str.head(start), title.str.slice(end)
    opens_with_digit, ends_with_digit = MATCH.str.contains("^[0-9]"), MATCH.str.contains("[0-9]$")
    return found.filter(
        figures(MATCH) == figures(value.str.replace_all(r"^\W+|\W+$", "")),
        ~(opens_with_digit & before.str.contains("[0-9][.,/]$")),
        ~(ends_with_digit & after.str.contains("^[.,/][0-9]")),
        ~opens_with_digit | (before.str.contains(r"(?:^|\s)\.$") == value.str.starts_with(".")),
        ~ends_with_digit | (after.str.contains(r"^\++(?:\W|$)") == value.str.ends_with("+")),
    )


def _with_outer_signs(found: pl.DataFrame) -> pl.DataFrame:
    """Widen a match to the signs at the value's edges, as in `12"` or `SPF 50+`, where the title has them too."""
    title, value, start, end = pl.col("title"), pl.col("value"), pl.col("start"), pl.col("end")
    opening = value.str.extract(r"^[^\p{L}\p{M}\p{Nd}]*", 0)
    closing = value.str.extract(r"[^\p{L}\p{M}\p{Nd}]*$", 0)
    return (
        found.with_columns(
            start=start - opening.str.len_chars() * title.str.head(start).str.ends_with(opening),
            end=end + closing.str.len_chars() * title.str.slice(end).str.starts_with(closing),
        )
        .sort("index", value != MATCH, "start")
        .filter(pl.col("index").is_first_distinct())
        .select("index", "start", "end")
    )


def without_overlaps(spans: pl.DataFrame) -> pl.DataFrame:
    """Of spans that overlap within a `row`, keep those that come first in the frame."""
    if spans["row"].n_unique() == len(spans):
        return spans
    pending = spans.with_row_index("rank")
    kept = [pending.clear()]
    while len(pending):  # as many rounds as the fullest row has spans
        is_best = pl.col("row").is_first_distinct()
        kept.append(pending.filter(is_best))
        pending = (
            pending.filter(~is_best)
            .join(kept[-1].select("row", taken="start", free="end"), "row", maintain_order="left")
            .filter((pl.col("end") <= pl.col("taken")) | (pl.col("start") >= pl.col("free")))
            .drop("taken", "free")
        )
    return pl.concat(kept).sort("rank").drop("rank")
