"""How long and how fast to train, scaled to the data."""

import math
from dataclasses import dataclass

from pydantic import Field

from shelfwise.neural.device import Device
from shelfwise.neural.sequences import Plan
from shelfwise.params import Section

MIN_STEPS = 300  # what a network needs to settle, however few the rows
MAX_EPOCHS = 40
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class TrainingParams(Section):
    section = "training"
    device: Device = "auto"
    mixed_precision: bool = True
    seed: int = 0


class NetworkParams(Section):
    """Params that every network shares. Null means: scale to the data."""

    max_rows: int = Field(2_000_000, ge=10)
    epochs: int | None = Field(None, ge=1)
    batch_size: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    patience: int = Field(3, ge=1)
    dropout: float = Field(0.2, ge=0, lt=1)


@dataclass(frozen=True)
class Recipe:
    """What suits an architecture at 100,000 rows. Fewer rows get more epochs and smaller batches."""

    epochs: float
    batch_size: int
    learning_rate: float

    def plan(self, rows: int, params: NetworkParams, seed: int) -> Plan:
        scale = rows / 100_000
        batch_size = params.batch_size or max(16, min(1024, 2 ** round(math.log2(self.batch_size * scale**0.45))))
        epochs = max(self.epochs * scale**-0.4, MIN_STEPS * batch_size / rows, 1)
        rate = params.learning_rate or self.learning_rate
        return Plan(params.epochs or min(round(epochs), MAX_EPOCHS), batch_size, rate, params.patience, seed)
