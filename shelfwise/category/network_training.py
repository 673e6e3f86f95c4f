"""Fit one of the classifier's Keras networks."""

from functools import partial

import numpy as np
import polars as pl

from shelfwise.category import networks
from shelfwise.category.classifier import Calibration, Classifier
from shelfwise.category.params import ClassifierParams
from shelfwise.category.taxonomy import Taxonomy
from shelfwise.category.voters import PLACES, NetworkVoter, encode
from shelfwise.neural.export import export, scorer
from shelfwise.neural.plan import Recipe
from shelfwise.neural.pretrained import PretrainedEncoder
from shelfwise.neural.runtime import NETWORK_FILE, OnnxNetwork
from shelfwise.neural.trainer import fit
from shelfwise.pipeline.examples import Examples
from shelfwise.pipeline.training import TrainingRun
from shelfwise.text.shapes import SHAPE_COUNT
from shelfwise.text.tokens import Array, Tokens

RECIPES = {
    "blend": Recipe(epochs=3, batch_size=512, learning_rate=5e-3),
    "cnn": Recipe(epochs=4, batch_size=256, learning_rate=2e-3),
    "transformer": Recipe(epochs=2, batch_size=64, learning_rate=2e-3),
}
TABLE_WIDTH = 128  # the table is trained here, and each column costs time


def fit_network(examples: Examples, taxonomy: Taxonomy, params: ClassifierParams, run: TrainingRun) -> NetworkVoter:
    pieces = run.pieces(params.encoder if params.architecture == "transformer" else None)

    def build() -> networks.CategoryNetwork:
        tree = networks.Tree(taxonomy.lineage(), taxonomy.root_of_path)
        table = run.embedding_table()[:, :TABLE_WIDTH]
        if params.architecture == "transformer":
            return networks.TransformerNetwork(tree, PretrainedEncoder(params.encoder, pieces.marks()), params.dropout)
        if params.architecture == "cnn":
            return networks.ConvolutionalNetwork(tree, table, params.dropout)
        return networks.AttentionNetwork(tree, table, params.dropout, SHAPE_COUNT, PLACES)

    for chunk in examples.chunks():
        rows = encode(Tokens(chunk["text"]), pieces)
        rows.rows["row_root"], rows.rows["row_path"] = taxonomy.targets(chunk["category"])
        run.spool.add(rows)
    sample = encode(Tokens(examples.training.head(500).collect()["text"]), pieces)
    network = build()
    alone = Classifier(taxonomy, [NetworkVoter(pieces, scorer(network, sample))], Calibration(np.ones((2, 1))))
    plan = RECIPES[params.architecture].plan(examples.count, params, run.settings.seed)
    run.history = fit(network, run.spool, plan, partial(_right_answers, alone, examples.validation), run.checkpoint)
    export(network, build, sample, run.folder / NETWORK_FILE)
    return NetworkVoter(pieces, OnnxNetwork(run.folder / NETWORK_FILE))


def _right_answers(classifier: Classifier, rows: pl.DataFrame) -> Array:
    roots, paths = classifier.taxonomy.targets(rows["category"])
    root_chances, path_chances = classifier.probabilities(Tokens(rows["text"]), every_root=False)
    return np.where(paths >= 0, path_chances.argmax(1) == paths, root_chances.argmax(1) == roots).astype(float)
