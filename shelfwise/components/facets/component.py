"""Each listing's facets: the learned ones, then what the tagger and the rules found besides."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Self

import polars as pl
from pydantic import Field

from shelfwise.components.analysis import Analysis, Span, is_clear
from shelfwise.components.attribute_names import CatalogueNames, fact_key
from shelfwise.components.component import TAGGER_FOLDER, ModelFolder
from shelfwise.components.descriptors import Descriptor
from shelfwise.components.facets.learned import Answer, LearnedFacets
from shelfwise.components.facets.values import Value, value_key
from shelfwise.components.tagger.tagger import Tagger
from shelfwise.io.cells import json_cells
from shelfwise.params import Section
from shelfwise.schema import BRAND

FACETS_FOLDER = "facets"
RULE_KINDS = ("colour", "material", "size", "gender", "condition")
LISTED_KINDS = ("colour", "material", "gender")  # two sizes, or two conditions, leave doubt
MIN_SPAN_SCORE = 0.5
LIST_MARK = re.compile(r" ?[/&,] ?| and ")
BY_RULE = -1.0  # in place of a score

Facet = tuple[str, Answer]


class FacetParams(Section):
    """The user's own word on facets. It is applied when a model is assembled, so a change retrains nothing."""

    section = "facets"
    aliases: dict[str, dict[str, str]] = {}
    allowed: dict[str, list[str]] = {}
    min_score: float = Field(0.35, ge=0, le=1)


class Facets:
    name: ClassVar[str] = "facets"
    builds_on: ClassVar[tuple[str, ...]] = ("category",)

    def __init__(self, learned: LearnedFacets | None, tagger: Tagger | None, params: FacetParams) -> None:
        self._learned, self._tagger, self._min_score = learned, tagger, params.min_score
        tagged_names = tagger.labels if tagger else []
        values = learned.proposer.values.by_name if learned else {}
        self._learned_names = set(values)
        self._names = names = CatalogueNames(
            _one_of_each(list(values), [*tagged_names, *params.allowed, *params.aliases])
        )
        self._allowed = {names[name]: set(map(value_key, own)) for name, own in params.allowed.items()}
        # By name and key. The user's spellings come after the catalogue's, and so replace them.
        self._spellings = {
            (name, value_key(part)): part for name, own in values.items() for value in own for part in value
        }
        for name, allowed in params.allowed.items():
            self._spellings |= {(names[name], value_key(value)): value for value in allowed}
        for name, aliases in params.aliases.items():
            self._spellings |= {(names[name], value_key(value)): value for value in aliases.values()}
            self._spellings |= {(names[name], value_key(alias)): value for alias, value in aliases.items()}

    def predict(self, analysis: Analysis) -> dict[str, pl.Series]:
        analysis.tag(self._tagger)
        learned = self._learned.predict(analysis.listings) if self._learned else [{}] * len(analysis)
        in_scope = analysis.guesses["in_scope"].to_list()
        facets = [self._facets(analysis, row, learned[row] if in_scope[row] else None) for row in range(len(analysis))]
        values = (
            {name: list(value) if len(value) > 1 else value[0] for name, (value, _) in each.items()} for each in facets
        )
        scores = ({name: round(score, 4) for name, (_, score) in each.items() if score != BY_RULE} for each in facets)
        return {"predicted_facets": json_cells(values), "predicted_facets_scores": json_cells(scores)}

    def _facets(self, analysis: Analysis, row: int, learned: dict[str, Answer] | None) -> dict[str, Answer]:
        """What was learned says nothing of a listing that is out of scope: there, `learned` is None."""
        facets: dict[str, Answer] = {}
        for name, (value, score) in self._proposals(analysis, row, learned):
            if name not in facets and (value := self._published(name, value)):
                facets[name] = Answer(value, score)
        return facets

    def _proposals(self, analysis: Analysis, row: int, learned: dict[str, Answer] | None) -> Iterator[Facet]:
        """The surest source first."""
        answers = [(name, answer) for name, answer in (learned or {}).items() if answer.score >= self._min_score]
        yield from answers
        tagged = [span for span in analysis.spans[row] if span.score and span.label != BRAND and learned is not None]
        yield from self._from_tagger(tagged, learned or {})
        taken = {value_key(part) for _, answer in answers for part in answer.value}
        unclaimed = [
            each
            for each in analysis.descriptors[row]
            if taken.isdisjoint(map(value_key, each.values))
            and is_clear(
                each.start, each.end, [span for span in tagged if self._names[span.label] != self._names[each.kind]]
            )
        ]
        yield from self._from_rules(unclaimed)

    def _from_tagger(self, spans: list[Span], learned: dict[str, Answer]) -> Iterator[Facet]:
        """Values that the catalogue lacks. Those that it has were weighed with the learned ones."""
        for span in spans:
            name, score = self._names[span.label], span.score or 0
            is_new = name in learned and (name, value_key(span.text)) not in self._spellings
            if score >= MIN_SPAN_SCORE and (is_new or name not in self._learned_names):
                yield name, Answer(self._parts(name, span.text), score)

    def _from_rules(self, descriptors: list[Descriptor]) -> Iterator[Facet]:
        for kind in RULE_KINDS if descriptors else ():
            values = tuple(value for each in descriptors if each.kind == kind for value in each.values)
            if "Unisex" in values or {"Men", "Women"}.issubset(values):
                values = ("Unisex",)
            if values and (kind in LISTED_KINDS or len(set(values)) == 1):
                yield self._names[kind], Answer(values, BY_RULE)

    def _parts(self, name: str, text: str) -> Value:
        """`Red/Blue` is two values where the catalogue has each."""
        parts = tuple(LIST_MARK.split(text))
        return parts if all((name, value_key(part)) in self._spellings for part in parts) else (text,)

    def _published(self, name: str, value: Value) -> Value:
        spelt = dict.fromkeys(self._spellings.get((name, value_key(part)), part) for part in value)
        return tuple(part for part in spelt if name not in self._allowed or value_key(part) in self._allowed[name])

    def save(self, folder: Path) -> None:
        if self._learned:
            self._learned.save(folder / FACETS_FOLDER)
        if self._tagger:
            self._tagger.save(folder / TAGGER_FOLDER)

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        params = FacetParams.check(folder.params.get("facets", {}))  # format 1 has none
        return cls(LearnedFacets.load(folder.path / FACETS_FOLDER), folder.tagger, params)


def _one_of_each(learned: list[str], others: list[str]) -> list[str]:
    """The learned names, and the first other name of each other fact."""
    keys = {fact_key(name): name for name in reversed(learned + others)}
    return learned + [name for name in others if keys[fact_key(name)] == name]
