"""Fit one of the tagger's Keras networks."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from shelfwise.arrays import Array, is_first_of_group
from shelfwise.components.onnx import NETWORK_FILE, OnnxNetwork
from shelfwise.components.sequences import Batch, Sequences
from shelfwise.components.tagger.emissions import EmissionModel, NetworkEmissions
from shelfwise.components.tagger.encoding import encode, title_tokens, trait_count
from shelfwise.components.tagger.lexicon import Lexicon, feature_columns
from shelfwise.components.tagger.tags import is_b_tag
from shelfwise.training.examples import CHUNK_ROWS
from shelfwise.training.neural.export import export, scorer
from shelfwise.training.neural.pretrained import PretrainedEncoder
from shelfwise.training.neural.schedule import Hyperparameters
from shelfwise.training.neural.trainer import fit
from shelfwise.training.run import TrainingRun
from shelfwise.training.tagger.bio import bio_tags
from shelfwise.training.tagger.folds import Group
from shelfwise.training.tagger.label_set import LabelSet
from shelfwise.training.tagger.networks import BiLSTMTagger, Sizes, TaggerNetwork, TransformerTagger
from shelfwise.training.tagger.params import NerParams

HYPERPARAMETERS = {
    "bilstm-crf": Hyperparameters(epochs=4, batch_size=160, learning_rate=4e-3),
    "transformer": Hyperparameters(epochs=2, batch_size=64, learning_rate=2e-3),
}
HIDDEN_WORD_SHARE = 0.1
HIDDEN_ROOT_SHARE = 0.1
ROOT_FEATURES = feature_columns(
    "starting_phrase.rate_in_root",
    "starting_phrase.count_in_root",
    "ending_phrase.rate_in_root",
    "ending_phrase.count_in_root",
)


def fit_network(
    groups: Iterable[Group],
    label_set: LabelSet,
    validate: Callable[[EmissionModel, Array], Array],
    params: NerParams,
    run: TrainingRun,
) -> tuple[NetworkEmissions, Array]:
    """The emission model, and the transitions."""
    pieces = run.pieces(params.pretrained_encoder)
    label_count = len(label_set.labels)

    def sizes(members: int) -> Sizes:
        units = params.units or _usual_units(label_count, members)
        return Sizes(label_count, len(label_set.roots), trait_count(label_count), units, members)

    def build() -> TaggerNetwork:
        if params.architecture == "transformer":
            encoder = PretrainedEncoder(params.encoder, pieces.special_ids())
            return TransformerTagger(sizes(members=1), encoder, params.dropout)
        members = params.members or _usual_members(len(run.spool))
        return BiLSTMTagger(sizes(members), run.embedding_table(), params.dropout)

    def labelled(rows: pl.DataFrame, lexicon: Lexicon) -> Sequences:
        tokens = title_tokens(rows["title"])
        steps, owners = encode(tokens, label_set.root_numbers(rows), pieces, lexicon, label_count)
        tags = bio_tags(tokens, rows["spans"], label_set.labels)[owners]
        goes_on = is_b_tag(tags) & ~is_first_of_group(owners)  # only a word's first piece begins a span
        steps.tokens["tags"] = np.where(goes_on, tags + 1, tags)
        steps.rows["row_unstated"] = label_set.unstated(rows)
        return steps

    run.spool.gather((labelled(*group) for group in groups), CHUNK_ROWS)
    sample = run.spool.chunk(0)
    del sample.tokens["tags"], sample.rows["row_unstated"]

    network = build()
    in_training = NetworkEmissions(pieces, label_count, scorer(network, sample))
    schedule = HYPERPARAMETERS[params.architecture].schedule(len(run.spool), params, run.settings.seed)
    run.history = fit(
        network,
        run.spool,
        schedule,
        lambda: validate(in_training, np.array(network.crf.transitions())),
        run.checkpoint,
        _hide_inputs,
    )
    export(network, build, sample, run.scratch / NETWORK_FILE)
    exported = NetworkEmissions(pieces, label_count, OnnxNetwork(run.scratch / NETWORK_FILE))
    return exported, np.array(network.crf.transitions())


def _usual_members(examples: int) -> int:
    """With few examples, one member's answers depend on its random start. With many, a second only costs time."""
    if examples < 40_000:
        return 3
    return 2 if examples < 70_000 else 1


def _usual_units(label_count: int, members: int) -> int:
    """The members of an ensemble gain nothing by being wider, and nor does a network that finds only brands."""
    return 128 if label_count > 1 and members == 1 else 64


def _hide_inputs(batch: Batch, random: np.random.Generator) -> Batch:
    """So that the network copes with a word that it cannot read, and with a category that it is not told."""
    if batch["pieces"].ndim == 3:  # a pretrained encoder has no blank piece
        batch["pieces"][random.random(batch["mask"].shape) < HIDDEN_WORD_SHARE] = 0
    knows_root = random.random(len(batch["mask"])) >= HIDDEN_ROOT_SHARE
    batch["row_root"] *= knows_root
    batch["lexicon"][..., ROOT_FEATURES] *= knows_root[:, None, None]
    return batch
