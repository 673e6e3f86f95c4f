"""The category tree, as the choices that a classifier makes: first a root, then a path beneath it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from shelfwise.text.listing import PATH_SEPARATOR
from shelfwise.text.replace import numbered
from shelfwise.text.tokens import Array

# Where at least this share of a root's rows go deeper, a label that stops at the root is only unfinished.
DEEP_ROOT_SHARE = 0.25


@dataclass(frozen=True)
class Taxonomy:
    """Scores have one column for each root, then one for each path. Paths are sorted by root."""

    paths: list[str]

    @staticmethod
    def learn(categories: pl.LazyFrame, max_labels: int) -> "Taxonomy":
        category, rows = pl.col("category"), pl.col("rows")
        root, is_deep = category.list.first(), category.list.len() > 1
        counts = categories.group_by("category").len("rows").collect()
        counts = counts.filter(is_deep | ((rows * is_deep).sum() < DEEP_ROOT_SHARE * rows.sum()).over(root))
        while len(counts) > max_labels and counts.select(is_deep.any()).item():
            # The rarest paths with none below them join their parents.
            path, parent = (category.list.head(category.list.len() - up).list.join(PATH_SEPARATOR) for up in (0, 1))
            is_leaf = is_deep & ~path.is_in(parent.implode())
            counts = counts.sort(~is_leaf, rows, path)
            folds = is_leaf & (pl.int_range(pl.len()) < len(counts) - max_labels)
            shorter = category.list.head(category.list.len() - folds)
            counts = counts.group_by(shorter).agg(rows.sum())
        return Taxonomy([PATH_SEPARATOR.join(levels) for levels in sorted(counts["category"].to_list())])

    @cached_property
    def roots(self) -> list[str]:
        return list(dict.fromkeys(path.split(PATH_SEPARATOR)[0] for path in self.paths))

    @cached_property
    def root_of_path(self) -> Array:
        return numbered(pl.Series(self.paths).str.split(PATH_SEPARATOR).list.first(), self.roots)

    @cached_property
    def choices(self) -> list[slice]:
        """The columns of each choice: among the roots, then among each root's paths."""
        bounds = len(self.roots) + np.searchsorted(self.root_of_path, np.arange(len(self.roots) + 1))
        return [slice(start, end) for start, end in pairwise([0, *bounds.tolist()])]

    @cached_property
    def ancestry(self) -> pl.DataFrame:
        """For each `path` number, its every `node`, from the root at `depth` 1 down to itself."""
        levels = pl.DataFrame({"levels": self.paths}).select(pl.col("levels").str.split(PATH_SEPARATOR))
        return (
            levels.with_row_index("path")
            .with_columns(depth=pl.int_ranges(1, pl.col("levels").list.len() + 1))
            .explode("depth")
            .select(
                pl.col("path").cast(pl.Int64),
                "depth",
                node=pl.col("levels").list.head("depth").list.join(PATH_SEPARATOR),
            )
        )

    def names_as_rows(self) -> pl.DataFrame:
        """Each deep path's last level, and its last two, as a `text` of that `category`. They help rare paths most."""
        category = pl.col("category")
        deep = pl.DataFrame({"category": pl.Series(self.paths).str.split(PATH_SEPARATOR)}).filter(
            category.list.len() > 1
        )
        return pl.concat(deep.with_columns(text=category.list.tail(depth).list.join(" ")) for depth in (1, 2))

    def lineage(self) -> Array:
        """For each path, the numbers of its nodes, from 1, and then zeros."""
        path, depth, node = self.ancestry.get_columns()
        lineage = np.zeros((len(self.paths), depth.to_numpy().max()), np.int32)
        lineage[path.to_numpy(), depth.to_numpy() - 1] = node.rank("dense").to_numpy()
        return lineage

    def targets(self, categories: pl.Series) -> tuple[Array, Array]:
        """Each row's root number and path number. An unfinished or unknown label has -1."""
        paths = np.full(len(categories), -1, np.int32)
        for depth in range(1, int(categories.list.len().to_numpy().max(initial=0)) + 1):
            known = numbered(categories.list.head(depth).list.join(PATH_SEPARATOR), self.paths)
            paths = np.where(known >= 0, known, paths)
        return numbered(categories.list.first(), self.roots), paths

    def lessons(self, roots: Array, paths: Array) -> list[tuple[Array, Array]]:
        """For each choice, the rows that show its answer, and those answers as column offsets."""
        lessons = [(np.flatnonzero(roots >= 0), roots[roots >= 0])]
        for root, columns in enumerate(self.choices[1:]):
            rows = np.flatnonzero((roots == root) & (paths >= 0))
            lessons.append((rows, paths[rows] + len(self.roots) - columns.start))
        return lessons
