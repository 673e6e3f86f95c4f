"""Run an exported network."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import onnxruntime

from shelfwise.arrays import Array
from shelfwise.components.sequences import Batch, Sequences

NETWORK_FILE = "network.onnx"
BATCH_ROWS = 64  # few enough that a layer's values stay in the processor's cache

Scorer = Callable[[Batch], Array]


def open_session(network: Path | bytes, fuse: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers run blocks of rows side by side, which scales better
    options.log_severity_level = 3
    if not fuse:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._session = open_session(path)
        self._inputs = [node.name for node in self._session.get_inputs()]

    def __call__(self, batch: Batch) -> Array:
        scores: Array = self._session.run(None, {name: batch[name] for name in self._inputs})[0]
        return scores


def save_network(network: Scorer, folder: Path) -> None:
    if not isinstance(network, OnnxNetwork):
        raise TypeError("only an exported network can be saved")
    shutil.copyfile(network.path, folder / NETWORK_FILE)


def score_groups(scorer: Scorer, rows: Sequences) -> Iterator[tuple[Array, Array]]:
    """Row numbers and their scores, a batch at a time."""
    return ((group, scorer(rows.batch(group))) for group in rows.groups(BATCH_ROWS))
