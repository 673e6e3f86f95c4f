"""Listings on their way through the components."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from shelfwise.components.amounts.grammar import Amount
from shelfwise.components.amounts.meaning import named_amounts
from shelfwise.components.descriptors import Descriptor, descriptors
from shelfwise.components.tagger.encoding import title_tokens
from shelfwise.components.tagger.tagger import Tagger
from shelfwise.frames import is_all_null, per_row
from shelfwise.schema import BRAND, PATH_SEPARATOR, SPAN
from shelfwise.text.tokens import Tokens

SURE_SCORE = 0.8
NO_GUESS = pl.DataFrame(
    {"likeliest": None, "root": None, "likelihood": 0.0, "root_likelihood": 1.0, "in_scope": True},
    schema_overrides={"likeliest": pl.String, "root": pl.String},
)


class Span(NamedTuple):
    """The columns of `schema.SPAN`. A rule's span has no score."""

    row: int
    label: str
    start: int
    end: int
    score: float | None
    text: str
    value: str


def is_clear(start: int, end: int, spans: Iterable[Span]) -> bool:
    return all(span.end <= start or span.start >= end for span in spans)


@dataclass
class Analysis:
    """Clean listings that all have a title, and what the components have found in them so far.

    Whatever has not been found yet is empty, so any component can run without the others.
    """

    listings: pl.DataFrame
    top_k: int = 0
    floor: float = 0
    refuses: bool = True  # whether a listing that is out of scope goes without a category
    with_levels: bool = False  # whether the guesses have `level_scores` too
    # The classifier's `likeliest` path and `root`, the likelihood of each, and whether the listing is `in_scope`.
    guesses: pl.DataFrame = field(init=False)
    spans: list[list[Span]] = field(init=False)  # at most one of each label for each listing, in the title's order
    _is_tagged: bool = False

    def __post_init__(self) -> None:
        self.guesses = pl.DataFrame([column.new_from_index(0, len(self)) for column in NO_GUESS])
        self.spans = [[] for _ in range(len(self))]

    def __len__(self) -> int:
        return len(self.listings)

    @cached_property
    def tokens(self) -> Tokens:
        return title_tokens(self.listings["title"])

    @cached_property
    def titles(self) -> list[str]:
        return self.tokens.text_list

    def categories(self, min_score: float = 0) -> list[str]:
        """Each listing's own path, or else the predicted one where it is that likely, or else an empty string."""
        stated = self.listings["category"].to_list()
        guesses = (self.guesses[name].to_list() for name in ("likeliest", "likelihood", "in_scope"))
        return [
            PATH_SEPARATOR.join(own) if own else path if path and in_scope and score >= min_score else ""
            for own, path, score, in_scope in zip(stated, *guesses, strict=True)
        ]

    def tag(self, tagger: Tagger | None) -> None:
        """Add the tagger's spans. It runs once, however many components ask."""
        if tagger is None or self._is_tagged:
            return
        roots, is_sure = self.guesses["root"], self.guesses["root_likelihood"] >= SURE_SCORE
        if not is_all_null(self.listings["category"]):
            # A listing's own category is better than a prediction, where the model knows its root.
            stated = self.listings["category"].list.first()
            is_known = stated.is_in(tagger.roots).fill_null(False)
            roots, is_sure = stated.zip_with(is_known, roots), is_known | is_sure
        found = tagger.spans(self.tokens, roots, is_sure.to_numpy())
        for span in sorted(map(Span._make, found.rows()), key=lambda span: span.start):
            self.spans[span.row].append(span)
        self._is_tagged = True

    @cached_property
    def amounts(self) -> list[dict[str, Amount]]:
        return [named_amounts(title, category) for title, category in self._without_brands]

    @cached_property
    def descriptors(self) -> list[list[Descriptor]]:
        return [list(descriptors(title, category)) for title, category in self._without_brands]

    @cached_property
    def _without_brands(self) -> list[tuple[str, str]]:
        """Titles and sure categories, for the rules. A brand such as `5 Gum` or `Red Bull` is blotted out."""
        titles = list(self.titles)
        for span in (span for spans in self.spans for span in spans if span.label == BRAND):
            title = titles[span.row]
            titles[span.row] = title[: span.start] + "q" * (span.end - span.start) + title[span.end :]
        return list(zip(titles, self.categories(SURE_SCORE), strict=True))

    def span_frame(self) -> pl.DataFrame:
        return pl.DataFrame([span for spans in self.spans for span in spans], SPAN, orient="row")

    def span_lists(self) -> pl.Series:
        """One list for each listing."""
        return per_row(self.span_frame(), len(self), pl.struct("label", "start", "end", "text"))
