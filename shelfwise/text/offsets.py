"""From offsets in cleaned text back to offsets in the text as it came."""

import unicodedata

import numpy as np
import polars as pl

from shelfwise.text.clean import blank_markup
from shelfwise.text.tokens import Array, code_points


def original_offsets(originals: pl.Series, cleaned: pl.Series, spans: pl.DataFrame) -> pl.DataFrame:
    """Cleaning keeps the visible characters in order, so the nth of one text is the nth of the other."""
    if spans.is_empty():
        return spans
    originals = originals.fill_null("")
    (before, before_starts) = code_points(blank_markup(originals))
    (after, after_starts) = code_points(cleaned.fill_null(""))
    source, target = _visible(before), _visible(after)
    rows, start, end = (spans[column].to_numpy() for column in ("row", "start", "end"))
    shift = np.searchsorted(source, before_starts[rows]) - np.searchsorted(target, after_starts[rows])
    first, last = (np.searchsorted(target, after_starts[rows] + edge) + shift for edge in (start, end))
    end = source.take(last - 1, mode="clip") + 1

    # The last character may be the first of an entity such as "&reg;", or carry a separate accent.
    trailing = (before == 0) | np.isin(
        before, [code for code in np.unique(before).tolist() if unicodedata.combining(chr(code))]
    )
    stops = np.flatnonzero(~trailing)
    end = stops[np.searchsorted(stops, end)]
    return spans.with_columns(
        start=source.take(first, mode="clip") - before_starts[rows], end=end - before_starts[rows]
    )


def _visible(codes: Array) -> Array:
    unseen = [
        code
        for code in np.unique(codes).tolist()
        if unicodedata.category(chr(code))[0] in "CZM" or _joins_syllable(code)
    ]
    return np.flatnonzero(~np.isin(codes, unseen))


def _joins_syllable(code: int) -> bool:
    """A Hangul vowel or final consonant, which cleaning merges with the letter before it."""
    return 0x1160 <= code <= 0x11FF
