"""Sequences of unequal length, and padded batches of them. NumPy only."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Batch = dict[str, Array]

# Compilers such as XLA build a program for each shape, so lengths are rounded up to a few.
LENGTH_STEP = 8


@dataclass
class Sequences:
    """Row `i` owns `bounds[i]:bounds[i + 1]` of each array in `tokens`, and item `i` of each in `rows`.

    The names in `rows` start with `row_`.
    """

    bounds: Array
    tokens: dict[str, Array]
    rows: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @staticmethod
    def join(parts: "list[Sequences]") -> "Sequences":
        bounds = np.append(0, np.cumsum(np.concatenate([part.lengths for part in parts])))
        tokens = {name: np.concatenate([part.tokens[name] for part in parts]) for name in parts[0].tokens}
        return Sequences(
            bounds, tokens, {name: np.concatenate([part.rows[name] for part in parts]) for name in parts[0].rows}
        )

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    def places(self, chosen: Array, step: int = 1) -> tuple[Array, Array]:
        """For a padded batch of rows, each cell's token, and whether it holds one."""
        starts, lengths = self.bounds[chosen], self.bounds[chosen + 1] - self.bounds[chosen]
        columns = np.arange(-(-max(lengths.max(), 1) // step) * step)
        return starts[:, None] + columns, columns < lengths[:, None]

    def batch(self, chosen: Array, step: int = 1) -> Batch:
        """Padding is zeros, after each row's tokens, and `mask` marks what is real."""
        places, real = self.places(chosen, step)
        batch = {name: values[chosen] for name, values in self.rows.items()}
        for name, values in self.tokens.items():
            batch[name] = (
                values.take(places, axis=0, mode="clip")
                if len(values)
                else np.zeros(real.shape + values.shape[1:], values.dtype)
            )
            batch[name][~real] = 0
        return {
            name: values.astype(np.float32 if values.dtype.kind in "fb" else np.int32, copy=False)
            for name, values in (batch | {"mask": real}).items()
        }

    def groups(self, size: int, random: np.random.Generator | None = None) -> list[Array]:
        """Rows in groups of like length, which waste little on padding."""
        order = np.arange(len(self)) if random is None else random.permutation(len(self))
        lengths = self.lengths if random is None else -(-self.lengths // LENGTH_STEP)
        order = order[np.argsort(lengths[order], kind="stable")]
        groups = [order[at : at + size] for at in range(0, len(order), size)]
        return groups if random is None else [groups[at] for at in random.permutation(len(groups))]


@dataclass(frozen=True)
class Plan:
    """How a trainer goes through a spool."""

    epochs: int
    batch_size: int
    learning_rate: float
    patience: int = 3
    seed: int = 0


class Spool:
    """Encoded chunks on disk, so that training memory does not grow with the data."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.sizes: list[int] = []

    def add(self, chunk: Sequences) -> None:
        arrays: dict[str, Any] = {f"tokens.{name}": values for name, values in chunk.tokens.items()}
        arrays |= {f"rows.{name}": values for name, values in chunk.rows.items()}
        np.savez(self._folder / f"{len(self.sizes)}.npz", bounds=chunk.bounds, **arrays)
        self.sizes.append(len(chunk))

    def shuffled(self, random: np.random.Generator) -> Iterator[Sequences]:
        for number in random.permutation(len(self.sizes)):
            with np.load(self._folder / f"{number}.npz") as saved:
                tokens, rows = (
                    {name.removeprefix(kind): saved[name] for name in saved.files if name.startswith(kind)}
                    for kind in ("tokens.", "rows.")
                )
                yield Sequences(saved["bounds"], tokens, rows)
