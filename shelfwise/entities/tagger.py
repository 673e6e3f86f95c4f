"""A trained brand and attribute tagger."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from shelfwise.entities.decode import FORBIDDEN, best_spans
from shelfwise.entities.lexicon import Lexicon
from shelfwise.entities.readers import FeatureReader, NetworkReader, Reader
from shelfwise.entities.spellings import BrandParams, Spellings
from shelfwise.files.atomic import read_json
from shelfwise.neural.runtime import NETWORK_FILE, OnnxNetwork, score_groups
from shelfwise.text.pieces import Pieces
from shelfwise.text.replace import numbered
from shelfwise.text.spans import BRAND, ranges, without_overlaps
from shelfwise.text.tokens import Array, Tokens

SETTINGS_FILE = "tagger.json"
NEVER = 2.0  # a threshold that no probability meets


@dataclass(frozen=True)
class Tagger:
    labels: list[str]
    roots: list[str]
    # The probability that a span needs, for each root category (after "none known") and label.
    thresholds: Array
    transitions: Array
    reader: Reader
    spellings: Spellings
    brand_attribute: str | None = None

    @staticmethod
    def load(folder: Path, brands: BrandParams) -> "Tagger | None":
        """None where the training titles held no brands or attributes."""
        settings = read_json(folder / SETTINGS_FILE)
        if "skipped" in settings:
            return None
        labels, lexicon = settings["labels"], Lexicon.load(folder)
        reader: Reader = (
            NetworkReader(
                Pieces(folder, settings["every_piece"]), lexicon, len(labels), OnnxNetwork(folder / NETWORK_FILE)
            )
            if (folder / NETWORK_FILE).exists()
            else FeatureReader.load(folder, lexicon)
        )
        thresholds = np.array(settings["thresholds"])
        transitions = np.array(settings["transitions"])
        return Tagger(
            labels,
            settings["roots"],
            thresholds,
            transitions,
            reader,
            Spellings.load(folder, brands),
            settings["brand_attribute"],
        )

    @property
    def finds_brands(self) -> bool:
        return bool(self.thresholds[0, 0] < NEVER)

    def spans(self, tokens: Tokens, roots: pl.Series) -> pl.DataFrame:
        """At most one span of each label in each title: `row`, `label`, `start`, `end`, `score`, `text`, `value`.

        A brand's `value` is the catalogue's spelling of its `text`.
        """
        root_numbers = numbered(roots, self.roots) + 1
        first, after, scores = self._best_runs(tokens, root_numbers)
        rows, labels = np.nonzero((scores >= self.thresholds[root_numbers]) & (after > first))
        first, after = first[rows, labels], after[rows, labels]
        keys, texts = tokens.span_keys(first, after), tokens.strings(first, after)
        spans = pl.DataFrame(
            {
                "row": rows,
                "label": pl.Series(self.labels).gather(labels),
                "start": tokens.starts[first],
                "end": tokens.ends[after - 1],
                "score": scores[rows, labels],
                "text": texts,
                "value": self.spellings.resolve(keys, texts).zip_with(pl.Series(labels == 0), texts),
            }
        )
        spans = spans.filter(pl.Series((keys != 0) & ~((labels == 0) & np.isin(keys, self.spellings.blocked))))
        return without_overlaps(spans.sort("score", descending=True, maintain_order=True))

    def _best_runs(self, tokens: Tokens, roots: Array) -> tuple[Array, Array, Array]:
        """For each title and label, the likeliest run of tokens, and its probability."""
        steps, owners = self.reader.encode(tokens, roots)
        first, after = np.zeros((2, len(steps), len(self.labels)), np.int64)
        scores = np.zeros(first.shape)
        if not len(owners):
            return first, after, scores
        lengths = steps.lengths
        for rows, emissions in score_groups(self.reader.score, steps):
            start, end, chance = best_spans(emissions, self.transitions, lengths[rows])
            origin = steps.bounds[rows, None]
            if len(self.spellings.blocked):
                # A blocked phrase gives way to the next best brand, but may be part of a longer one.
                run = (owners.take(origin + place, mode="clip")[:, 0] for place in (start, end - 1))
                blocked = np.flatnonzero(np.isin(tokens.span_keys(next(run), next(run) + 1), self.spellings.blocked))
                widths = (end - start)[blocked, 0]
                emissions[np.repeat(blocked, widths), ranges(start[blocked, 0], widths), 1:3] = FORBIDDEN
                start, end, chance = best_spans(emissions, self.transitions, lengths[rows])
            first[rows] = owners.take(origin + start, mode="clip")
            after[rows] = np.where(end > start, owners.take(origin + end - 1, mode="clip") + 1, 0)
            scores[rows] = chance
        return first, after, scores


def brands_of(spans: pl.DataFrame, height: int) -> pl.DataFrame:
    """Each row's brand span, or nulls."""
    return pl.select(row=pl.int_range(height)).join(spans.filter(label=BRAND), "row", "left", maintain_order="left")
