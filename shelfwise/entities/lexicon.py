"""What the training titles show about each phrase: how often it occurs, and as what."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from shelfwise.entities.tags import bio_tags, token_spans
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.spans import ranges
from shelfwise.text.tokens import Array, Tokens, combine, text_keys

LEXICON_FILE = "lexicon.parquet"
MAX_PHRASE_WORDS = 5
# What is counted for a key. The kinds that concern a span also have its label, which is 0 for the brand.
OCCURS, IS_SPAN, IN_SPAN, IS_STATED_BRAND, OPENS_UNBRANDED, CONTINUES_BRAND, FOLLOWS_BRAND = range(7)

# The columns of `Lexicon.features`. A phrase's facts stand on its first token, and again on its last.
PHRASE_FACTS = 13
ROOT_FEATURES = [0, 1, PHRASE_FACTS, PHRASE_FACTS + 1]
FEATURE_COUNT = 2 * PHRASE_FACTS + 9
# The rates and counts that are worth a feature of their own in CRFsuite, where each one costs time.
TELLING_FEATURES = [0, 2, 6, 8, 11, PHRASE_FACTS + 8, *range(2 * PHRASE_FACTS, 2 * PHRASE_FACTS + 6)]


def phrases(tokens: Tokens) -> Iterator[tuple[Array, Array]]:
    """The token runs `first:after` of one word, then of two, and so on."""
    words = np.flatnonzero(tokens.is_word)
    rows = tokens.rows[words]
    for extra in range(min(MAX_PHRASE_WORDS, len(words))):
        same_title = rows[: len(rows) - extra] == rows[extra:]
        yield words[: len(words) - extra][same_title], words[extra:][same_title] + 1


def in_context(tokens: Tokens, roots: Array, first: Array, after: Array) -> list[Array]:
    """A phrase is also counted within its root category, by whether it opens the title, and by each neighbour.

    "Sigma" is one brand in Beauty and another in Electronics, and "Apple" is seldom the brand after "for".
    """
    keys = tokens.span_keys(first, after)
    rows = tokens.rows[first]
    opens = tokens.positions[first] == 0
    before = tokens.keys[first - 1] * ~opens
    behind = tokens.keys.take(after, mode="clip") * (after < tokens.bounds[rows + 1])
    contexts = (roots[rows], opens, before, behind)
    return [combine(keys + kind, context.astype(np.uint64)) for kind, context in enumerate(contexts, 1)]


def count_labels(listings: pl.DataFrame, roots: Array, labels: list[str]) -> pl.DataFrame:
    tokens = Tokens(listings["title"])
    label, first, after = (column.to_numpy() for column in token_spans(tokens, listings["spans"], labels).drop("row"))
    keys, tags = tokens.span_keys(first, after), bio_tags(tokens, listings["spans"], labels)
    inside = tokens.is_word & (tags > 0)
    # Counted once for each brand, so that one big brand does not decide where all the others end.
    brand = np.zeros(len(listings), np.uint64)
    brand[tokens.rows[first[label == 0]]] = keys[label == 0]
    follows = (tags != 2) & np.isin(np.roll(tags, 1), (1, 2)) & (tokens.positions > 0)
    continuing, following = (
        pl.DataFrame({"brand": brand[tokens.rows[each]], "key": tokens.keys[each]}).unique()["key"].to_numpy()
        for each in (tags == 2, follows)
    )
    return pl.concat(
        [
            _tally(continuing, CONTINUES_BRAND),
            _tally(following, FOLLOWS_BRAND),
            _tally(keys, IS_SPAN, label),
            *(_tally(each, IS_SPAN) for each in in_context(tokens, roots, first[label == 0], after[label == 0])),
            _tally(tokens.keys[inside], IN_SPAN, (tags[inside] - 1) // 2),
            _tally(text_keys(listings["brand"]).drop_nulls().to_numpy(), IS_STATED_BRAND),
            _tally(tokens.keys[tokens.is_word & (tokens.positions == 0) & (tags != 1)], OPENS_UNBRANDED),
        ]
    )


def count_occurrences(titles: pl.Series, roots: Array, labelled: KeyIndex) -> pl.DataFrame:
    """Count every word, and the phrases that are a label somewhere, once for each title."""
    tokens = Tokens(titles)
    found = [pl.DataFrame({"row": tokens.rows[tokens.is_word], "key": tokens.keys[tokens.is_word]})]
    for first, after in phrases(tokens):
        keys = tokens.span_keys(first, after)
        wanted = labelled.find(keys) >= 0
        for each in (keys[wanted], *in_context(tokens, roots, first[wanted], after[wanted])):
            found.append(pl.DataFrame({"row": tokens.rows[first[wanted]], "key": each}))
    return _tally(pl.concat(found).unique()["key"].to_numpy(), OCCURS)


def _tally(keys: Array, kind: int, label: Array | int = 0) -> pl.DataFrame:
    frame = pl.DataFrame({"key": keys, "label": np.broadcast_to(label, len(keys)).astype(np.int16)})
    return frame.group_by("key", "label").len("count").with_columns(kind=pl.lit(kind, pl.Int8))


class Lexicon:
    def __init__(self, entries: pl.DataFrame) -> None:
        self.entries = entries
        self._index = KeyIndex(entries["key"].to_numpy())
        # A last row of zeros answers for the place -1, a key that is not there.
        self._counts = {name: np.append(entries[name].to_numpy(), 0).astype(np.float32) for name in entries.columns[1:]}

    @staticmethod
    def from_counts(counts: pl.DataFrame) -> "Lexicon":
        totals = counts.group_by("key", "kind", "label").agg(pl.col("count").sum())
        entries = totals.select(pl.col("key").unique().sort())
        plain = {
            "occurs": OCCURS,
            "is_brand": IS_SPAN,
            "in_brand": IN_SPAN,
            "stated": IS_STATED_BRAND,
            "opens": OPENS_UNBRANDED,
            "continues": CONTINUES_BRAND,
            "follows": FOLLOWS_BRAND,
        }
        for name, kind in plain.items():
            column = totals.filter(kind=kind, label=0).select("key", pl.col("count").alias(name))
            entries = entries.join(column, "key", "left", maintain_order="left")
        for name, kind in {"is_attribute": IS_SPAN, "in_attribute": IN_SPAN}.items():
            commonest = totals.filter(pl.col("label") > 0, kind=kind).sort("count", "label").unique("key", keep="last")
            column = commonest.select("key", pl.col("count").alias(name), pl.col("label").alias(f"{name}_label"))
            entries = entries.join(column, "key", "left", maintain_order="left")
        return Lexicon(entries.fill_null(0).rechunk())

    @staticmethod
    def load(folder: Path) -> "Lexicon":
        return Lexicon(pl.read_parquet(folder / LEXICON_FILE, glob=False))

    def features(self, tokens: Tokens, roots: Array) -> tuple[Array, Array]:
        """For each token, numbers that say how much like a brand or attribute it is, and two attribute labels."""
        counts, word = self._counts, self._index.find(tokens.keys)
        first, after, entry = self._known_phrases(tokens)
        numbers = np.zeros((len(tokens), FEATURE_COUNT), np.float32)
        labels = np.zeros((len(tokens), 2), np.int16)
        inside_brand, in_brand, continues, plain, opens, follows, in_attribute, inside_attribute, ends_attribute = (
            numbers[:, 2 * PHRASE_FACTS :].T
        )

        # Where phrases share a token, the likeliest is written last, and wins.
        rate = self._rate("is_brand", entry)
        order = np.flatnonzero(counts["is_brand"][entry] + counts["stated"][entry] > 0)
        order = order[np.argsort(rate[order], kind="stable")]
        facts = self._brand_facts(tokens, roots, first[order], after[order], entry[order])
        numbers[first[order], :PHRASE_FACTS] = numbers[after[order] - 1, PHRASE_FACTS : 2 * PHRASE_FACTS] = facts
        widths = (after - first)[order]
        inside_brand[ranges(first[order], widths)] = np.repeat(rate[order], widths)

        # Counted outside brands, these two look the same whether or not the word's brand has been seen.
        unbranded = np.maximum(counts["occurs"][word] - counts["in_brand"][word], 0)
        plain[:], opens[:] = _size(unbranded), counts["opens"][word] / (unbranded + 0.5)
        in_brand[:], in_attribute[:] = self._rate("in_brand", word), self._rate("in_attribute", word)
        continues[:], follows[:] = 2 * _size(counts["continues"][word]), _size(counts["follows"][word])
        labels[:, 0] = counts["in_attribute_label"][word]

        rate = self._rate("is_attribute", entry)
        order = np.flatnonzero(rate)
        order = order[np.argsort((rate * np.sqrt(after - first))[order], kind="stable")]
        widths = (after - first)[order]
        covered, phrase = ranges(first[order], widths), np.repeat(order, widths)
        labels[covered, 1] = 2 * counts["is_attribute_label"][entry[phrase]] + (covered == first[phrase])
        inside_attribute[covered], ends_attribute[covered] = rate[phrase], covered == after[phrase] - 1
        return numbers, labels

    def _brand_facts(self, tokens: Tokens, roots: Array, first: Array, after: Array, entry: Array) -> Array:
        contexts = map(self._index.find, in_context(tokens, roots, first, after))
        facts = [
            fact
            for each in (*contexts, entry)
            for fact in (self._rate("is_brand", each), _size(self._counts["occurs"][each]))
        ]
        return np.stack(
            [*facts, _size(self._counts["is_brand"][entry]), _size(self._counts["stated"][entry]), after - first > 1], 1
        )

    def _rate(self, count: str, entry: Array) -> Array:
        rate: Array = self._counts[count][entry] / (self._counts["occurs"][entry] + 0.5)
        return np.minimum(rate, 1)

    def _known_phrases(self, tokens: Tokens) -> tuple[Array, Array, Array]:
        found = [np.zeros((3, 0), np.int64)]
        for first, after in phrases(tokens):
            entry = self._index.find(tokens.span_keys(first, after))
            known = entry >= 0
            found.append(np.stack([first[known], after[known], entry[known]]))
        first, after, entry = np.concatenate(found, axis=1)
        return first, after, entry


def _size(counts: Array) -> Array:
    return np.log1p(counts) / 4
