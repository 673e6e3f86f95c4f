"""A trained category classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from shelfwise.category.ngrams import NGRAMS_FILE, Ngrams
from shelfwise.category.sparse_models import load_models
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.category.voters import NetworkVoter, SparseVoter, Voter
from shelfwise.files.atomic import read_json
from shelfwise.neural.runtime import NETWORK_FILE, OnnxNetwork
from shelfwise.text.pieces import Pieces
from shelfwise.text.spans import per_row
from shelfwise.text.tokens import Array, Tokens

SETTINGS_FILE = "classifier.json"
ROWS_AT_ONCE = 4_000


class Calibration(NamedTuple):
    """Each has one row for the choice of a root, and one for the choices of a path."""

    weights: Array  # of the voters
    curves: Array = np.array([[1.0, 0.0], [1.0, 0.0]])  # the slope and offset of `bend`


@dataclass(frozen=True)
class Classifier:
    taxonomy: Taxonomy
    voters: list[Voter]
    calibration: Calibration

    @staticmethod
    def load(folder: Path) -> "Classifier | None":
        """None where the training rows had no categories."""
        settings = read_json(folder / SETTINGS_FILE)
        if "skipped" in settings:
            return None
        voters: list[Voter] = []
        if (folder / NGRAMS_FILE).exists():
            voters.append(SparseVoter(Ngrams.load(folder), load_models(folder)))
        if (folder / NETWORK_FILE).exists():
            voters.append(NetworkVoter(Pieces(folder, settings["every_piece"]), OnnxNetwork(folder / NETWORK_FILE)))
        calibration = Calibration(*(np.array(settings[part], np.float32) for part in Calibration._fields))
        return Classifier(Taxonomy(settings["paths"]), voters, calibration)

    def predict(self, texts: pl.Series, top_k: int = 0, floor: float = 0) -> pl.DataFrame:
        """Each text's `category` and `score`, its likeliest `root`, and with `top_k`, its `alternatives`.

        With a `floor`, the path stops at the deepest level that is at least that likely, and may be null.
        """
        starts = range(0, len(texts) or 1, ROWS_AT_ONCE)
        return pl.concat(self._predict(texts[start : start + ROWS_AT_ONCE], top_k, floor) for start in starts)

    def probabilities(self, tokens: Tokens, every_root: bool) -> tuple[Array, Array]:
        """Of each root, and of each path. Unless `every_root` is set, only the likeliest root's paths are scored."""
        ballots = [voter.ballot(tokens, self.taxonomy) for voter in self.voters]

        def chances(choice: int, rows: Array) -> Array:
            weights, curve = (part[min(choice, 1)] for part in self.calibration)
            votes = [weight * ballot(choice, rows) for weight, ballot in zip(weights, ballots, strict=True)]
            return _with_top_bent(softmax(np.add.reduce(votes)), curve)

        roots = chances(0, np.arange(len(tokens.texts)))
        likeliest = roots.argmax(1)
        paths = np.zeros((len(roots), len(self.taxonomy.paths)), np.float32)
        for root in range(roots.shape[1]) if every_root else np.unique(likeliest):
            rows = np.flatnonzero((likeliest == root) | every_root)
            columns = self.taxonomy.choices[root + 1]
            within = chances(root + 1, rows) if columns.stop - columns.start > 1 else 1
            paths[rows, columns.start - roots.shape[1] : columns.stop - roots.shape[1]] = (
                roots[rows, root, None] * within
            )
        return roots, paths

    def _predict(self, texts: pl.Series, top_k: int, floor: float) -> pl.DataFrame:
        roots, paths = self.probabilities(Tokens(texts), every_root=top_k > 0)
        rows = np.arange(len(texts))
        root = roots.argmax(1)
        names = pl.Series(self.taxonomy.paths)
        best = (paths * (self.taxonomy.root_of_path == root[:, None]) if top_k else paths).argmax(1)
        answers = pl.DataFrame(
            {
                "category": names.gather(best),
                "score": paths[rows, best],
                "root": pl.Series(self.taxonomy.roots).gather(root),
            }
        )
        if floor:
            answers = answers.with_columns(self._back_off(paths, best, floor))
        if top_k:
            top = np.argsort(-paths, axis=1, kind="stable")[:, :top_k]
            scores = np.take_along_axis(paths, top, 1).ravel().astype(np.float64).round(4)
            ranked = pl.DataFrame(
                {"row": np.repeat(rows, top.shape[1]), "category": names.gather(top.ravel()), "score": scores}
            )
            answers = answers.with_columns(alternatives=per_row(ranked, len(texts), pl.struct("category", "score")))
        return answers

    def _back_off(self, paths: Array, best: Array, floor: float) -> pl.DataFrame:
        """A node's probability is the sum over its paths, which stand side by side."""
        nodes = self.taxonomy.ancestry.with_columns(
            first=pl.col("path").min().over("node"), last=pl.col("path").max().over("node")
        )
        levels = pl.DataFrame({"path": best}).with_row_index("row").join(nodes, "path", maintain_order="left")
        sums = np.pad(paths.cumsum(1), ((0, 0), (1, 0)))
        row, first, last = (levels[column].to_numpy() for column in ("row", "first", "last"))
        sure = levels.with_columns(score=sums[row, last + 1] - sums[row, first]).filter(pl.col("score") >= floor)
        deepest = per_row(sure.sort("depth"), len(best), pl.struct(category="node", score=pl.col("score").clip(0, 1)))
        return deepest.list.last().struct.unnest()


def bend(chances: Array, curve: Array) -> Array:
    """Platt's scaling. With noisy labels, sure answers are less often right than they seem, and unsure ones more."""
    chances = chances.astype(np.float64).clip(1e-7, 1 - 1e-7)
    return 1 / (1 + np.exp(-curve[0] * np.log(chances / (1 - chances)) - curve[1]))


def _with_top_bent(chances: Array, curve: Array) -> Array:
    """The other answers share what is left, and the top one stays on top."""
    if chances.shape[1] == 1:
        return chances
    top = np.arange(len(chances)), chances.argmax(1)
    bent, chances[top] = bend(chances[top], curve), 0
    chances /= np.maximum(chances.sum(1, keepdims=True), 1e-30)
    runner_up = chances.max(1)
    bent = np.maximum(bent, runner_up / (1 + runner_up) + 1e-6)
    chances *= 1 - bent[:, None].astype(chances.dtype)
    chances[top] = bent
    return chances


def softmax(scores: Array) -> Array:
    powers: Array = np.exp(scores - scores.max(1, keepdims=True))
    powers /= powers.sum(1, keepdims=True)
    return powers
