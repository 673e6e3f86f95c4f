"""Give each training row a lexicon that has not seen it. Otherwise the row would read its own answer there."""

from collections.abc import Iterator

import polars as pl

from shelfwise.entities.examples import HAS_BRAND_SPAN, Survey, root_numbers
from shelfwise.entities.lexicon import IS_SPAN, IS_STATED_BRAND, Lexicon, count_labels, count_occurrences
from shelfwise.entities.variants import with_variants
from shelfwise.pipeline.examples import Examples
from shelfwise.text.key_index import KeyIndex
from shelfwise.text.tokens import text_keys

FOLDS = 8
VALIDATION_FOLD = FOLDS
STRANGERS_PER_BRAND = 4
# Where titles that spell their brand are plenty, supplement's copies only teach that any odd first word is a brand.
COPIES_PAST_BRANDLESS_SHARE = 0.5
ORIGINAL = ~pl.col("supplemented")
BY_TITLE = (pl.col("title_key") // 2**48 % FOLDS).alias("fold")
BRAND_KEY = pl.col("brand").map_batches(text_keys, pl.UInt64, is_elementwise=True)
BY_BRAND = (BRAND_KEY.fill_null(pl.col("title_key")) % FOLDS).alias("fold")

# Rows, with the lexicon that they are to read.
Group = tuple[pl.DataFrame, Lexicon]


class Folds:
    def __init__(self, examples: Examples, facts: Survey) -> None:
        self._examples, self._facts = examples, facts
        self._counts = self._count(BY_TITLE)

    def lexicon(self, with_validation: bool) -> Lexicon:
        return Lexicon.from_counts(self._counts.filter((pl.col("fold") != VALIDATION_FOLD) | with_validation))

    def groups(self, recased_share: float) -> Iterator[Group]:
        """A few rows of each brand come a second time, as strangers: with a lexicon that has no row of their brand.

        That is just what a new brand looks like, and is how the tagger learns to find one.
        """
        training, counts_by_brand = self._examples.training, self._count(BY_BRAND)
        needs_copies = self._facts.brandless_share > COPIES_PAST_BRANDLESS_SHARE
        early = pl.int_range(pl.len()).over("brand") < STRANGERS_PER_BRAND
        for fold in range(FOLDS):  # one at a time, because a large catalogue's lexicons are large
            without_rows = _all_but(fold, self._counts)
            without_brands = _all_but(fold, counts_by_brand)
            rows = training.filter(BY_TITLE.eq(fold), ORIGINAL | needs_copies).collect()
            branded = training.filter(BY_BRAND.eq(fold), ORIGINAL, HAS_BRAND_SPAN).collect()
            for drawn in self._examples.draws():
                usual = with_variants(rows.filter(drawn), self._facts, recased_share)
                strangers = branded.filter(drawn).filter(early, pl.len().over("brand") > 1)
                yield from (group for group in ((usual, without_rows), (strangers, without_brands)) if len(group[0]))

    def _count(self, by: pl.Expr) -> pl.DataFrame:
        def groups() -> Iterator[tuple[pl.Expr, pl.DataFrame]]:
            for chunk in self._examples.chunks():
                yield from ((pl.lit(fold, pl.Int8), rows) for (fold,), rows in chunk.filter(ORIGINAL).group_by(by))
            yield pl.lit(VALIDATION_FOLD, pl.Int8), self._examples.validation

        facts = self._facts
        counts = [
            count_labels(rows, root_numbers(rows, facts), facts.labels).with_columns(fold=fold)
            for fold, rows in groups()
        ]
        labels = pl.concat(counts).filter(pl.col("kind").is_in([IS_SPAN, IS_STATED_BRAND]))
        labelled = KeyIndex(labels["key"].unique().sort().to_numpy())
        counts += [
            count_occurrences(rows["title"], root_numbers(rows, facts), labelled).with_columns(fold=fold)
            for fold, rows in groups()
        ]
        return pl.concat(counts).group_by("key", "kind", "label", "fold").agg(pl.col("count").sum())


def _all_but(fold: int, counts: pl.DataFrame) -> Lexicon:
    return Lexicon.from_counts(counts.filter(~pl.col("fold").is_in([fold, VALIDATION_FOLD])))
