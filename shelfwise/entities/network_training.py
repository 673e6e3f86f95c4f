"""Fit one of the tagger's Keras networks."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from shelfwise.entities.encoding import encode, title_tokens, trait_count
from shelfwise.entities.examples import Survey, root_numbers, unstated
from shelfwise.entities.folds import Group
from shelfwise.entities.lexicon import ROOT_FEATURES, Lexicon
from shelfwise.entities.networks import BiLSTMTagger, Sizes, TaggerNetwork, TransformerTagger
from shelfwise.entities.params import NerParams
from shelfwise.entities.readers import NetworkReader, Reader
from shelfwise.entities.tags import bio_tags
from shelfwise.neural.export import export, scorer
from shelfwise.neural.plan import Recipe
from shelfwise.neural.pretrained import PretrainedEncoder
from shelfwise.neural.runtime import NETWORK_FILE, OnnxNetwork
from shelfwise.neural.sequences import Array, Batch, Sequences
from shelfwise.neural.trainer import fit
from shelfwise.pipeline.examples import CHUNK_ROWS
from shelfwise.pipeline.training import TrainingRun

RECIPES = {
    "bilstm-crf": Recipe(epochs=4, batch_size=160, learning_rate=4e-3),
    "transformer": Recipe(epochs=2, batch_size=64, learning_rate=2e-3),
}
HIDDEN_WORD_SHARE = 0.1
HIDDEN_ROOT_SHARE = 0.1


def fit_network(
    groups: Iterable[Group],
    facts: Survey,
    lexicon: Lexicon,
    validate: Callable[[Reader, Array], Array],
    params: NerParams,
    run: TrainingRun,
) -> tuple[NetworkReader, Array]:
    """The reader and its transitions."""
    pieces = run.pieces(params.encoder if params.architecture == "transformer" else None)
    label_count = len(facts.labels)
    units = params.units or (64 if label_count == 1 else 128)
    sizes = Sizes(label_count, len(facts.roots), trait_count(label_count), units)

    def build() -> TaggerNetwork:
        if params.architecture == "transformer":
            encoder = PretrainedEncoder(params.encoder, pieces.marks())
            return TransformerTagger(sizes, encoder, params.dropout)
        members = params.members or _usual_members(sum(run.spool.sizes))
        return BiLSTMTagger(sizes._replace(members=members), run.embedding_table(), params.dropout)

    def labelled(rows: pl.DataFrame, known: Lexicon) -> Sequences:
        tokens = title_tokens(rows["title"])
        steps, owners = encode(tokens, root_numbers(rows, facts), pieces, known, label_count)
        tags = bio_tags(tokens, rows["spans"], facts.labels)[owners]
        later_piece = np.diff(owners, prepend=-1) == 0
        steps.tokens["tags"] = tags + (tags % 2) * later_piece  # only a word's first piece begins
        steps.rows["row_unstated"] = unstated(rows, facts)
        return steps

    chunk: list[Sequences] = []
    for rows, known in groups:
        if sum(map(len, chunk)) >= CHUNK_ROWS:
            run.spool.add(Sequences.join(chunk))
            chunk = []
        chunk.append(labelled(rows, known))
    sample = Sequences.join(chunk)
    run.spool.add(sample)
    del sample.tokens["tags"], sample.rows["row_unstated"]

    network = build()
    in_training = NetworkReader(pieces, lexicon, label_count, scorer(network, sample))
    plan = RECIPES[params.architecture].plan(sum(run.spool.sizes), params, run.settings.seed)
    run.history = fit(
        network,
        run.spool,
        plan,
        lambda: validate(in_training, np.array(network.crf.transitions())),
        run.checkpoint,
        _hide_hints,
    )
    export(network, build, sample, run.folder / NETWORK_FILE)
    exported = NetworkReader(pieces, lexicon, label_count, OnnxNetwork(run.folder / NETWORK_FILE))
    return exported, np.array(network.crf.transitions())


def _usual_members(examples: int) -> int:
    """With few examples, one reader's answers depend on its random start. With many, a second only costs time."""
    return 3 if examples < 40_000 else 2 if examples < 70_000 else 1


def _hide_hints(batch: Batch, random: np.random.Generator) -> Batch:
    """So that the network copes with a word that it cannot read, and with a category that it is not told."""
    if batch["pieces"].ndim == 3:  # a pretrained encoder has no blank piece
        batch["pieces"][random.random(batch["mask"].shape) < HIDDEN_WORD_SHARE] = 0
    knows_root = random.random(len(batch["mask"])) >= HIDDEN_ROOT_SHARE
    batch["row_root"] *= knows_root
    batch["lexicon"][..., ROOT_FEATURES] *= knows_root[:, None, None]
    return batch
