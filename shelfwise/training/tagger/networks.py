"""The tagger's Keras networks. Another architecture needs only its own `encode`."""

from typing import Any, NamedTuple

import keras
from keras import ops

from shelfwise.arrays import Array
from shelfwise.training.neural.layers import BiLSTM, ProjectedPieces, summed
from shelfwise.training.neural.pretrained import PretrainedEncoder
from shelfwise.training.neural.trainer import Network
from shelfwise.training.tagger.crf_layer import CRF

MAX_SCORE = 12.0


def _bounded(scores: Any) -> Any:
    """The CRF works in probabilities. In a long run, free scores drift so far apart that these would underflow."""
    return MAX_SCORE * ops.tanh(scores / MAX_SCORE)


class Sizes(NamedTuple):
    labels: int
    roots: int
    traits: int
    units: int
    # Members of an ensemble, which learn side by side from their own random starts, and whose scores are averaged.
    members: int = 1


class TaggerNetwork(Network):
    def __init__(self, sizes: Sizes, dropout: float) -> None:
        super().__init__()
        self.tag_count = 2 * sizes.labels + 1
        self.members = sizes.members
        width = sizes.members * sizes.units
        self.traits = keras.layers.Embedding(sizes.traits, width, keras.initializers.RandomNormal(stddev=0.3))
        self.roots = keras.layers.Embedding(sizes.roots + 1, width)
        self.lexicon = keras.layers.Dense(width, kernel_initializer=keras.initializers.RandomNormal(stddev=0.5))
        self.dropout = keras.layers.Dropout(dropout)
        self.emissions = keras.layers.Dense(self.tag_count, _bounded, dtype="float32")
        self.endings = keras.layers.Dense(sizes.labels, _bounded, dtype="float32")
        self.crf = CRF(self.tag_count)

    def encode(self, batch: Any, features: Any, training: bool) -> list[Any]:
        """Each member's vector for each token, from its pieces, its neighbours and its other `features`."""
        raise NotImplementedError

    def call(self, batch: Any, training: bool = False) -> Any:
        features = summed(self.traits, batch["traits"]) + self.lexicon(batch["lexicon"])
        features += ops.expand_dims(self.roots(batch["row_root"]), 1)
        encoded = self.encode(batch, features, training)
        # In training, each member answers alone, as if on its own copy of the batch.
        tokens = self.dropout(ops.concatenate(encoded) if training else sum(encoded) / self.members, training=training)
        return self.emissions(tokens) + self._ending_scores(self.endings(tokens))

    def _ending_scores(self, endings: Any) -> Any:
        """BIO has no tag for a span's last token. So every token gets its score for ending, and an I takes it back."""
        before = ops.pad(endings, [[0, 0], [1, 0], [0, 0]])[:, :-1]
        by_tag = ops.stack([endings, endings - before], -1)
        return ops.pad(ops.reshape(by_tag, (ops.shape(endings)[0], -1, self.tag_count - 1)), [[0, 0], [0, 0], [1, 0]])

    def row_losses(self, batch: Any, scores: Any) -> Any:
        """A word outside the known spans may still be any attribute that its row does not state."""
        unstated = ops.pad(ops.repeat(batch["row_unstated"], 2, axis=1), [[0, 0], [1, 0]])
        untagged = ops.cast(ops.expand_dims(batch["tags"] == 0, -1), "float32")
        allowed = ops.one_hot(batch["tags"], self.tag_count, dtype="float32") + untagged * ops.expand_dims(unstated, 1)
        return self.crf(scores, *(ops.concatenate([each] * self.members) for each in (allowed, batch["mask"])))


class BiLSTMTagger(TaggerNetwork):
    def __init__(self, sizes: Sizes, table: Array, dropout: float) -> None:
        super().__init__(sizes, dropout)
        self.pieces = ProjectedPieces(table, sizes.members * sizes.units)
        self.piece_dropout = keras.layers.Dropout(dropout)
        self.encoders = [ContextEncoder(sizes.units) for _ in range(sizes.members)]

    def encode(self, batch: Any, features: Any, training: bool) -> list[Any]:
        words = self.piece_dropout(self.pieces(batch["pieces"], training=training), training=training) + features
        shares = ops.split(words, self.members, -1)
        return [encoder(share, batch["mask"]) for encoder, share in zip(self.encoders, shares, strict=True)]


class ContextEncoder(keras.layers.Layer):
    """Sees a token with the whole title round it, and its two neighbours close up."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.title = BiLSTM(units)
        self.hidden = keras.layers.Dense(128, "relu")

    def call(self, words: Any, real: Any) -> Any:
        beside = ops.pad(words * ops.expand_dims(real, -1), [[0, 0], [1, 1], [0, 0]])
        # TensorFlow's gradient of `beside[:, 2:]` takes several times as long as that of `slice`.
        before, after = (ops.slice(beside, (0, start, 0), ops.shape(words)) for start in (0, 2))
        return self.hidden(ops.concatenate([self.title(words, real), before, words, after], -1))


class TransformerTagger(TaggerNetwork):
    def __init__(self, sizes: Sizes, encoder: PretrainedEncoder, dropout: float) -> None:
        super().__init__(sizes, dropout)
        self.encoder = encoder
        self.narrow = keras.layers.Dense(sizes.units)
        self.context = BiLSTM(sizes.units)

    def encode(self, batch: Any, features: Any, training: bool) -> list[Any]:
        vectors = self.encoder(batch["pieces"], batch["mask"], training=training)
        return [ops.concatenate([self.context(self.narrow(vectors) + features, batch["mask"]), vectors], -1)]
