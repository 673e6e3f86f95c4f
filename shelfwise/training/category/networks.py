"""The classifier's Keras networks. Another architecture needs only its own `encode`."""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from shelfwise.arrays import Array
from shelfwise.training.neural.layers import piece_scale, summed, table_weight
from shelfwise.training.neural.pretrained import PretrainedEncoder
from shelfwise.training.neural.trainer import Network

# Each row of the table gets few updates, so it is stored small and scaled up, which makes it learn faster.
TABLE_GAIN = 4


class Tree(NamedTuple):
    lineage: Array  # for each path, the numbers of its nodes, from 1, and then zeros
    root_of_path: Array


class CategoryNetwork(Network):
    """A path's score is the sum of its nodes' scores, so a rare path borrows from its siblings."""

    def __init__(self, tree: Tree, width: int, dropout: float) -> None:
        super().__init__()
        self.lineage = tree.lineage
        self.root_of_path = tree.root_of_path
        self.root_count = int(tree.root_of_path.max()) + 1
        self.dropout = keras.layers.Dropout(dropout)
        self.roots = keras.layers.Dense(self.root_count, dtype="float32")
        self.nodes = self.add_weight(
            shape=(int(tree.lineage.max()) + 1, width), initializer="glorot_uniform", autocast=False
        )

    def encode(self, batch: Any, training: bool) -> Any:
        """One vector for each listing."""
        raise NotImplementedError

    def call(self, batch: Any, training: bool = False) -> Any:
        listing = ops.cast(self.dropout(self.encode(batch, training), training=training), "float32")
        paths = ops.sum(
            ops.take(self.nodes, self.lineage, axis=0) * (self.lineage > 0)[..., None].astype(np.float32), 1
        )
        return ops.concatenate([self.roots(listing), ops.matmul(listing, ops.transpose(paths))], -1)

    def row_losses(self, batch: Any, scores: Any) -> Any:
        """The root, then the path among that root's own. An unfinished label teaches the root alone."""
        root, path = batch["row_root"], batch["row_path"]
        elsewhere = ops.cast(ops.not_equal(ops.expand_dims(root, 1), self.root_of_path), "float32")
        root_loss = ops.sparse_categorical_crossentropy(root, scores[:, : self.root_count], from_logits=True)
        within = scores[:, self.root_count :] - 1e4 * elsewhere
        path_loss = ops.sparse_categorical_crossentropy(ops.maximum(path, 0), within, from_logits=True)
        return root_loss + path_loss * ops.cast(path >= 0, "float32")


class TableNetwork(CategoryNetwork):
    def __init__(self, tree: Tree, table: Array, width: int, dropout: float) -> None:
        super().__init__(tree, width, dropout)
        self.table = table_weight(self, table / TABLE_GAIN, trainable=True)

    def words(self, batch: Any) -> Any:
        def vectors(ids: Any) -> Any:
            """The table learns, so the row of a missing piece does not stay zero."""
            return ops.take(self.table, ids, axis=0) * ops.expand_dims(ops.cast(ids > 0, self.compute_dtype), -1)

        return summed(vectors, batch["pieces"]) * (TABLE_GAIN * piece_scale(batch["pieces"], self.compute_dtype))


class AttentionNetwork(TableNetwork):
    """A weighted mean of the words. Word order is left to the n-grams that it is blended with."""

    def __init__(self, tree: Tree, table: Array, dropout: float, shape_count: int, place_count: int) -> None:
        super().__init__(tree, table, 384, dropout)
        self.shapes = keras.layers.Embedding(shape_count, table.shape[1])
        self.places = keras.layers.Embedding(place_count, 1, "zeros")
        self.salience = keras.layers.Dense(1, kernel_initializer="zeros")
        self.word_dropout = keras.layers.Dropout(dropout / 2)
        self.hidden = keras.layers.Dense(384, "relu")

    def encode(self, batch: Any, training: bool) -> Any:
        words = self.words(batch) + self.shapes(batch["shape"])
        kept = ops.expand_dims(self.word_dropout(batch["mask"], training=training), -1)
        attention = kept * ops.sigmoid(self.places(batch["place"]) + 0.2 * self.salience(words) - 1)
        return self.hidden(2 * ops.sum(words * attention, 1) / (ops.sum(attention, 1) + 1e-3))


class ConvolutionalNetwork(TableNetwork):
    """ProductNER's three convolutions of 128 filters, five words wide, with pooling between them."""

    def __init__(self, tree: Tree, table: Array, dropout: float) -> None:
        super().__init__(tree, table, 128, dropout)
        self.convolutions = [keras.layers.Conv1D(128, 5, padding="same", activation="relu") for _ in range(3)]
        self.hidden = keras.layers.Dense(128, "relu")

    def encode(self, batch: Any, training: bool) -> Any:
        values, real = self.words(batch), ops.expand_dims(batch["mask"], -1)
        for convolution in self.convolutions[:-1]:
            values, real = _pool(convolution(values) * real), _pool(real)
        return self.hidden(ops.max(self.convolutions[-1](values) * real, 1))


def _pool(values: Any) -> Any:
    """Padding on the right only, so that a row pools alike in any batch."""
    return ops.max_pool(ops.pad(values, [[0, 0], [0, 4], [0, 0]]), 5)


class TransformerNetwork(CategoryNetwork):
    def __init__(self, tree: Tree, encoder: PretrainedEncoder, dropout: float) -> None:
        super().__init__(tree, encoder.width, dropout)
        self.encoder = encoder

    def encode(self, batch: Any, training: bool) -> Any:
        real = ops.expand_dims(batch["mask"], -1)
        vectors = self.encoder(batch["pieces"], batch["mask"], training=training)
        return 4 * ops.sum(vectors * real, 1) / ops.maximum(ops.sum(real, 1), 1)
