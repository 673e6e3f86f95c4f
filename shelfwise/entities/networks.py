"""The tagger's Keras networks. Another architecture needs only its own `read`."""

from typing import Any

import keras
from keras import ops

from shelfwise.entities.crf_layer import CRF
from shelfwise.entities.encoding import trait_count
from shelfwise.neural.layers import BiLSTM, ProjectedPieces
from shelfwise.neural.pretrained import PretrainedEncoder
from shelfwise.neural.sequences import Array
from shelfwise.neural.trainer import Network


class TaggerNetwork(Network):
    def __init__(self, label_count: int, root_count: int, width: int, dropout: float) -> None:
        super().__init__()
        self.tag_count = 2 * label_count + 1
        self.traits = keras.layers.Embedding(trait_count(label_count), width, keras.initializers.RandomNormal(stddev=0.3))
        self.roots = keras.layers.Embedding(root_count + 1, width)
        self.lexicon = keras.layers.Dense(width, kernel_initializer=keras.initializers.RandomNormal(stddev=0.5))
        self.dropout = keras.layers.Dropout(dropout)
        self.emissions = keras.layers.Dense(self.tag_count, dtype="float32")
        self.crf = CRF(self.tag_count)

    def read(self, batch: Any, hints: Any, training: bool) -> Any:
        """A vector for each token, from its pieces, its neighbours, and `hints` of its shape and counts."""
        raise NotImplementedError

    def call(self, batch: Any, training: bool = False) -> Any:
        hints = ops.sum(self.traits(batch["traits"]), 2) + self.lexicon(batch["lexicon"])
        hints += ops.expand_dims(self.roots(batch["row_root"]), 1)
        return self.emissions(self.dropout(self.read(batch, hints, training), training=training))

    def row_losses(self, batch: Any, scores: Any) -> Any:
        """A word outside the known spans may still be any attribute that its row does not state."""
        unstated = ops.pad(ops.repeat(batch["row_unstated"], 2, axis=1), [[0, 0], [1, 0]])
        untagged = ops.cast(ops.expand_dims(batch["tags"] == 0, -1), "float32")
        allowed = ops.one_hot(batch["tags"], self.tag_count, dtype="float32") + untagged * ops.expand_dims(unstated, 1)
        return self.crf(scores, allowed, batch["mask"])


class BiLSTMTagger(TaggerNetwork):
    def __init__(self, label_count: int, root_count: int, table: Array, units: int, dropout: float) -> None:
        super().__init__(label_count, root_count, units, dropout)
        self.pieces = ProjectedPieces(table, units)
        self.piece_dropout = keras.layers.Dropout(dropout)
        self.reader = BiLSTM(units)
        self.hidden = keras.layers.Dense(units, "relu")

    def read(self, batch: Any, hints: Any, training: bool) -> Any:
        words = self.piece_dropout(self.pieces(batch["pieces"], training=training), training=training) + hints
        return self.hidden(ops.concatenate([self.reader(words, batch["mask"]), words], -1))


class TransformerTagger(TaggerNetwork):
    def __init__(self, label_count: int, root_count: int, encoder: PretrainedEncoder, units: int, dropout: float) -> None:
        super().__init__(label_count, root_count, units, dropout)
        self.encoder = encoder
        self.narrow = keras.layers.Dense(units)
        self.reader = BiLSTM(units)

    def read(self, batch: Any, hints: Any, training: bool) -> Any:
        vectors = self.encoder(batch["pieces"], batch["mask"], training=training)
        return ops.concatenate([self.reader(self.narrow(vectors) + hints, batch["mask"]), vectors], -1)
