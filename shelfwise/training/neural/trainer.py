"""The training loop of every network. It needs Keras and NumPy only, on TensorFlow or JAX."""

import json
import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from shelfwise.arrays import Array
from shelfwise.components.sequences import Batch
from shelfwise.errors import ShelfwiseError
from shelfwise.io.atomic import replacing
from shelfwise.training.neural.schedule import Schedule
from shelfwise.training.neural.spool import Spool

log = logging.getLogger(__name__)

WARMUP_SHARE = 0.05
PROGRESS_SECONDS = 5
SMALL_BATCH = 32
# With one, Keras traces the step twice. With many, progress and Ctrl-C would wait on a slow network.
STEPS_PER_EXECUTION = 8
# An epoch counts as worse than the best only if it is behind by this many standard errors.
STANDARD_ERRORS = 1.5

Augment = Callable[[Batch, np.random.Generator], Batch]


class Network(keras.Model):
    """`call` maps a batch to scores, and `row_losses` says how wrong they are."""

    def build(self, shapes: Any) -> None:
        """The first call builds the layers. Keras's own dry run ignores mixed precision, fails, and warns."""

    def row_losses(self, batch: Any, scores: Any) -> Any:
        raise NotImplementedError

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any) -> Any:
        loss = keras.ops.mean(self.row_losses(x, y_pred))
        return loss / _replicas()  # TensorFlow sums the gradients of its replicas


@dataclass
class TrainingState:
    """All that a run needs to go on after an interruption, beside the network's own variables."""

    history: list[dict[str, float]] = field(default_factory=list)
    best_scores: Array = field(default_factory=lambda: np.zeros(0))
    kept_weights: list[Array] = field(default_factory=list)
    kept_epoch: int = 0


def fit(
    network: Network,
    examples: Spool,
    schedule: Schedule,
    validate: Callable[[], Array],
    checkpoint: Path | None = None,
    augment: Augment = lambda batch, _: batch,
) -> list[dict[str, float]]:
    """Train, and leave the best weights in the network. `validate` scores each validation row, higher being better."""
    steps = sum(math.ceil(size / schedule.batch_size) for size in examples.sizes)
    length_step = _length_step(schedule)

    def batches(epoch: int) -> Iterator[Batch]:
        random = np.random.default_rng([schedule.seed, epoch])
        for chunk in examples.shuffled(random):
            for rows in chunk.shuffled_groups(schedule.batch_size, length_step, random):
                yield augment(chunk.batch(np.resize(rows, schedule.batch_size), length_step), random)

    sample = next(batches(0))
    _compile(network, sample, schedule, steps * schedule.epochs)
    state = _resume(network, checkpoint) if checkpoint and checkpoint.exists() else TrainingState()
    for done in range(len(state.history), schedule.epochs):
        if done - state.kept_epoch >= schedule.patience:
            break
        label = f"epoch {done + 1} of {schedule.epochs}"
        feed = _feed(partial(batches, done), sample)
        result = network.fit(
            feed, steps_per_epoch=steps, shuffle=False, verbose=0, callbacks=[_ProgressLog(label, steps)]
        )
        loss, scores = result.history["loss"][0], validate()
        if not np.isfinite(loss):
            raise ShelfwiseError(f"Training diverged in {label}. Lower the learning rate.")
        _keep_unless_worse(state, network, scores)
        score = float(scores.mean()) if len(scores) else 0.0
        state.history.append({"epoch": done + 1, "loss": round(loss, 5), "validation": round(score, 5)})
        log.info(f"{label}: loss {loss:.3f}, validation {score:.3f}")
        if checkpoint:
            _save(network, state, checkpoint)
    network.set_weights(state.kept_weights)
    return state.history


def _length_step(schedule: Schedule) -> int:
    """A batch has rows whose lengths round up alike. Padding is wasted work, so the step is small where it can be.

    JAX compiles a program for each length, and in a small catalogue, few rows of one length would hardly be mixed.
    """
    return 8 if keras.backend.backend() == "jax" or schedule.batch_size <= SMALL_BATCH else 2


def _keep_unless_worse(state: TrainingState, network: Network, scores: Array) -> None:
    """Keep these weights unless they are clearly worse: on few rows, an early epoch can win by luck."""
    gain = scores - state.best_scores if len(state.best_scores) else np.ones(1)
    if gain.mean() >= -STANDARD_ERRORS * gain.std() / np.sqrt(len(gain)):
        state.kept_weights = network.get_weights()
        state.kept_epoch = len(state.history) + 1
    if gain.mean() > 0:
        state.best_scores = scores


def _compile(network: Network, sample: Batch, schedule: Schedule, steps: int) -> None:
    warmup = max(1, int(WARMUP_SHARE * steps))
    rate = keras.optimizers.schedules.CosineDecay(
        schedule.learning_rate / 10,
        max(steps - warmup, 1),
        alpha=0.01,
        warmup_target=schedule.learning_rate,
        warmup_steps=warmup,
    )
    network(sample)
    steps_at_once = STEPS_PER_EXECUTION if _replicas() == 1 else 1  # Keras's loop of steps fails on several GPUs
    # XLA would cost the CPU its determinism, and a GPU its cuDNN kernels. JAX always compiles.
    is_jax = keras.backend.backend() == "jax"
    network.compile(TwoSpeedAdam(rate, network), jit_compile=is_jax, steps_per_execution=steps_at_once)
    network.optimizer.build(network.trainable_variables)


def _feed(batches: Callable[[], Iterator[Batch]], sample: Batch) -> Any:
    if keras.backend.backend() != "tensorflow":
        return ((batch,) for batch in batches())
    import tensorflow as tf

    # The autotuner sleeps for ever longer spells, and an epoch would end only when it next woke.
    options = tf.data.Options()
    options.autotune.enabled = False
    return tf.data.Dataset.from_generator(batches, output_signature=signature(sample)).prefetch(2).with_options(options)


def signature(sample: Batch) -> dict[str, Any]:
    """TensorFlow's description of a batch, of any size and length."""
    import tensorflow as tf

    def shape(name: str, values: Array) -> list[int | None]:
        free = 1 if name.startswith("row_") else 2
        return [None] * free + list(values.shape[free:])

    return {name: tf.TensorSpec(shape(name, values), values.dtype, name) for name, values in sample.items()}


def _replicas() -> int:
    if keras.backend.backend() != "tensorflow":
        return 1
    import tensorflow as tf

    return int(tf.distribute.get_strategy().num_replicas_in_sync)


def _variables(network: Network) -> list[Any]:
    return [*network.variables, *network.optimizer.variables]  # with dropout's random state


def _save(network: Network, state: TrainingState, checkpoint: Path) -> None:
    arrays: dict[str, Any] = {f"state{at}": variable.numpy() for at, variable in enumerate(_variables(network))}
    arrays |= {f"kept{at}": weights for at, weights in enumerate(state.kept_weights)}
    notes = json.dumps([state.history, state.kept_epoch])
    with replacing(checkpoint) as unfinished, unfinished.open("wb") as file:
        np.savez(file, notes=notes, best_scores=state.best_scores, **arrays)


def _resume(network: Network, checkpoint: Path) -> TrainingState:
    with np.load(checkpoint) as saved:
        for at, variable in enumerate(_variables(network)):
            variable.assign(saved[f"state{at}"])
        history, kept_epoch = json.loads(str(saved["notes"]))
        log.info(f"resuming after epoch {len(history)}")
        return TrainingState(
            history, saved["best_scores"], [saved[f"kept{at}"] for at in range(len(network.weights))], kept_epoch
        )


class TwoSpeedAdam(keras.optimizers.Adam):
    """Takes smaller steps in a layer that has a `learning_rate_share`."""

    def __init__(self, rate: Any, network: Network) -> None:
        super().__init__(rate)
        slowed = (layer for layer in network.layers if hasattr(layer, "learning_rate_share"))
        self._shares = {
            self._var_key(weight): layer.learning_rate_share for layer in slowed for weight in layer.trainable_weights
        }

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        super().update_step(gradient, variable, learning_rate * self._shares.get(self._var_key(variable), 1.0))


class _ProgressLog(keras.callbacks.Callback):
    def __init__(self, label: str, steps: int) -> None:
        super().__init__()
        self._label = label
        self._steps = steps
        self._shown = time.monotonic()

    def on_train_batch_end(self, batch: int, logs: object = None) -> None:
        if time.monotonic() - self._shown > PROGRESS_SECONDS:
            self._shown = time.monotonic()
            log.info(f"{self._label}: step {min(batch + 1, self._steps):,} of {self._steps:,}")
