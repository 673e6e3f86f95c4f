"""A trained brand and attribute tagger."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from shelfwise.arrays import Array, ranges
from shelfwise.components.onnx import NETWORK_FILE, score_groups
from shelfwise.components.tagger.context import is_misplaced
from shelfwise.components.tagger.decode import FORBIDDEN, best_spans
from shelfwise.components.tagger.emissions import EmissionModel, FeatureEmissions, NetworkEmissions
from shelfwise.components.tagger.lexicon import Lexicon, Phrases
from shelfwise.components.tagger.rivals import Rivals
from shelfwise.components.tagger.spellings import BrandParams, Spellings
from shelfwise.components.tagger.tags import BEGINS_BRAND, BRAND_LABEL, INSIDE_BRAND
from shelfwise.frames import named, numbered
from shelfwise.io.atomic import read_json, write_json
from shelfwise.schema import BRAND, SPAN
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.spans import without_overlaps
from shelfwise.text.tokens import Tokens

SETTINGS_FILE = "tagger.json"
NEVER = 2.0  # a threshold that no probability meets
UNKNOWN_ROOT = 0


def root_numbers(names: pl.Series, roots: list[str]) -> Array:
    """The known roots count from 1."""
    return numbered(names, roots) + 1


@dataclass(frozen=True)
class Tagger:
    labels: list[str]
    roots: list[str]
    thresholds: Array  # the probability that a span needs, by root number and label
    transitions: Array
    emissions: EmissionModel
    lexicon: Lexicon
    spellings: Spellings
    brand_attribute: str | None = None  # the attribute, such as "Brand", under which the catalogue also lists it
    # Such as Copper or Sharp. Each is a brand only in a root where the catalogue has it as one.
    everyday_words: tuple[str, ...] = ()
    rivals: Rivals | None = None

    def save(self, folder: Path) -> None:
        settings = {
            "labels": self.labels,
            "roots": self.roots,
            "brand_attribute": self.brand_attribute,
            "everyday_words": self.everyday_words,
            "every_piece": isinstance(self.emissions, NetworkEmissions) and self.emissions.pieces.every_piece,
            "thresholds": self.thresholds.tolist(),
            "transitions": self.transitions.tolist(),
        }
        write_json(folder / SETTINGS_FILE, settings)
        self.emissions.save(folder)
        self.lexicon.save(folder)
        self.spellings.save(folder)
        if self.rivals:
            self.rivals.save(folder)

    @classmethod
    def load(cls, folder: Path, brands: BrandParams) -> Self:
        settings = read_json(folder / SETTINGS_FILE)
        emissions: EmissionModel
        if (folder / NETWORK_FILE).exists():
            emissions = NetworkEmissions.load(folder, settings["every_piece"], len(settings["labels"]))
        else:
            emissions = FeatureEmissions.load(folder)
        return cls(
            labels=settings["labels"],
            roots=settings["roots"],
            thresholds=np.array(settings["thresholds"]),
            transitions=np.array(settings["transitions"]),
            emissions=emissions,
            lexicon=Lexicon.load(folder),
            spellings=Spellings.load(folder, brands),
            brand_attribute=settings["brand_attribute"],
            everyday_words=tuple(settings.get("everyday_words", ())),  # format 1 has none
            rivals=Rivals.load(folder),
        )

    @cached_property
    def _everyday_keys(self) -> KeyIndex:
        return KeyIndex(np.unique(Tokens(pl.Series(self.everyday_words, dtype=pl.String)).text_keys))

    @property
    def finds_brands(self) -> bool:
        return bool(self.thresholds[UNKNOWN_ROOT, BRAND_LABEL] < NEVER)

    def spans(self, tokens: Tokens, root_names: pl.Series, sure_of_root: Array | None = None) -> pl.DataFrame:
        """At most one span of each label in each title. A brand's `value` is the catalogue's spelling of its `text`."""
        roots = root_numbers(root_names, self.roots)
        first, after, scores = self._best_runs(tokens, roots)
        if self.rivals:
            brand_keys = tokens.span_keys(first[:, BRAND_LABEL], after[:, BRAND_LABEL])
            scores[:, BRAND_LABEL] = self.rivals.rescored(tokens, brand_keys, scores[:, BRAND_LABEL])
        first, after = tokens.without_outer_emoji(first, after)
        rows, labels = np.nonzero((scores >= self.thresholds[roots]) & (after > first))
        first, after, scores = first[rows, labels], after[rows, labels], scores[rows, labels]
        found, is_brand = Phrases(first, after, tokens.span_keys(first, after)), labels == BRAND_LABEL
        is_sound = (found.keys != 0) & ~tokens.is_within_word(first) & ~tokens.is_within_word(after)
        is_sound[is_brand] &= self._may_be_brands(tokens, roots, sure_of_root, found.take(is_brand))
        best_first = np.argsort(-scores, kind="stable")
        kept = best_first[is_sound[best_first]]
        found = found.take(kept)
        texts = tokens.string_list(found.first, found.after)
        spellings = zip(self.spellings.resolve(found.keys, texts), texts, is_brand[kept], strict=True)
        columns = {
            "row": rows[kept],
            "label": named(labels[kept], self.labels),
            "start": tokens.starts[found.first],
            "end": tokens.ends[found.after - 1],
            "score": scores[kept],
            "text": texts,
            "value": [spelling if of_a_brand else text for spelling, text, of_a_brand in spellings],
        }
        return without_overlaps(pl.DataFrame(columns, SPAN))

    def _may_be_brands(self, tokens: Tokens, roots: Array, sure_of_root: Array | None, found: Phrases) -> Array:
        rows = tokens.rows[found.first]
        is_at_home = self.lexicon.has_brand_in_root(tokens, roots, found)
        is_surely_at_home: Array = is_at_home if sure_of_root is None else is_at_home & sure_of_root[rows]
        is_everyday = self._everyday_keys.find(found.keys) >= 0
        is_barred: Array = np.isin(found.keys, self.spellings.blocked) | (is_everyday & ~is_surely_at_home)
        if self.everyday_words:  # a model of format 1 has none, and its brands must stay as they were
            titles = [tokens.text_list[row] for row in rows.tolist()]
            starts, ends = tokens.starts[found.first].tolist(), tokens.ends[found.after - 1].tolist()
            is_known = self.spellings.knows(found.keys) | is_at_home
            is_barred |= np.fromiter(map(is_misplaced, titles, starts, ends, is_known, strict=True), bool)
        return ~is_barred

    def _best_runs(self, tokens: Tokens, roots: Array) -> tuple[Array, Array, Array]:
        """For each title and label, the likeliest run of tokens, and its probability."""
        steps, owners = self.emissions.encode(tokens, roots, self.lexicon)
        shape = (len(steps), len(self.labels))
        first, after, scores = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape)
        if not len(owners):
            return first, after, scores
        lengths = steps.lengths

        def decode(rows: Array, emissions: Array) -> tuple[Array, Array]:
            """Fill in these rows, and return their brands as runs of steps."""
            start, end, scores[rows] = best_spans(emissions, self.transitions, lengths[rows])
            origin = steps.bounds[rows, None]
            first[rows] = owners.take(origin + start, mode="clip")
            after[rows] = np.where(end > start, owners.take(origin + end - 1, mode="clip") + 1, 0)
            return start[:, BRAND_LABEL], end[:, BRAND_LABEL]

        for rows, emissions in score_groups(self.emissions.score, steps):
            start, end = decode(rows, emissions)
            if len(self.spellings.blocked):
                # A blocked phrase gives way to the next best brand, but may be part of a longer one.
                keys = tokens.span_keys(first[rows, BRAND_LABEL], after[rows, BRAND_LABEL])
                blocked = np.flatnonzero(np.isin(keys, self.spellings.blocked))
                widths = end[blocked] - start[blocked]
                for tag in (BEGINS_BRAND, INSIDE_BRAND):
                    emissions[np.repeat(blocked, widths), ranges(start[blocked], widths), tag] = FORBIDDEN
                decode(rows, emissions)
        return first, after, scores


def brands_of(spans: pl.DataFrame, height: int) -> pl.DataFrame:
    """Each row's brand span, or nulls."""
    return pl.select(row=pl.int_range(height)).join(spans.filter(label=BRAND), "row", "left", maintain_order="left")
