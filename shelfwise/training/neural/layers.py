"""Layers that more than one network uses."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import keras
from keras import ops

from shelfwise.arrays import Array


def summed(look_up: Callable[[Any], Any], ids: Any) -> Any:
    """Of the vectors of each token's few ids. ONNX Runtime adds several times faster than it reduces an axis."""
    return reduce(ops.add, map(look_up, ops.unstack(ids, axis=-1)))


def piece_scale(pieces: Any, dtype: str) -> Any:
    """What brings the sum of a token's pieces to the usual length."""
    return ops.rsqrt(ops.maximum(ops.sum(ops.cast(pieces > 0, dtype), -1, keepdims=True), 1))


def table_weight(layer: keras.Layer, table: Array, trainable: bool) -> Any:
    return layer.add_weight(shape=table.shape, initializer=lambda shape, dtype: table, trainable=trainable)


class ProjectedPieces(keras.layers.Layer):
    """A frozen table, seen through a learned projection. What it learns of one word carries over to like words."""

    def __init__(self, table: Array, width: int, folds: bool = True) -> None:
        super().__init__()
        self.folds = folds
        self.table = table_weight(self, table, trainable=False)
        self.projection = self.add_weight(shape=(table.shape[1], width), initializer="glorot_uniform")

    def call(self, pieces: Any, training: bool = False) -> Any:
        scale = piece_scale(pieces, self.compute_dtype)  # the row of a missing piece is all zeros
        if training or not self.folds:
            return ops.matmul(summed(partial(ops.take, self.table, axis=0), pieces), self.projection) * scale
        # The same sum in another order. Export folds the product into one narrow table.
        return summed(partial(ops.take, ops.matmul(self.table, self.projection), axis=0), pieces) * scale


class BiLSTM(keras.layers.Layer):
    """Reads each row both ways. It reverses a row's own tokens and leaves the padding last, so it needs no mask."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.forward = keras.layers.LSTM(units, return_sequences=True)
        self.backward = keras.layers.LSTM(units, return_sequences=True)

    def call(self, inputs: Any, real: Any) -> Any:
        rows, length = ops.shape(real)[0], ops.shape(real)[1]
        lengths = ops.sum(ops.cast(real, "int32"), 1, keepdims=True)
        mirror = ops.maximum(lengths - 1 - ops.arange(length), 0) + ops.expand_dims(ops.arange(rows) * length, 1)

        def reverse(values: Any) -> Any:
            return ops.take(ops.reshape(values, (-1, values.shape[-1])), mirror, axis=0)

        return ops.concatenate([self.forward(inputs), reverse(self.backward(reverse(inputs)))], -1)
