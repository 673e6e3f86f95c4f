"""Optional: learn to write a short text from a long one, by default a title from a description."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from shelfwise.files.atomic import write_json
from shelfwise.neural.device import start_keras
from shelfwise.neural.plan import Recipe
from shelfwise.neural.runtime import score_groups
from shelfwise.pipeline.stage import running
from shelfwise.pipeline.training import TrainingRun, training_run
from shelfwise.prose.generation.encoding import commonest_words, split_words
from shelfwise.prose.generation.writer import FOLDER, WEIGHTS_FILE, Draft, Writer
from shelfwise.prose.generation.writer import WriterParams as Params
from shelfwise.prose.pairs import FORMAT_VERSION, SETTINGS_FILE, pairs_hash, read_pairs
from shelfwise.prose.rouge import rouge_scores

log = logging.getLogger(__name__)

RECIPE = Recipe(epochs=1.8, batch_size=128, learning_rate=6e-3)
TABLE_WIDTH = 128


def train_writer(
    training: pl.DataFrame, validation: pl.DataFrame, params: Params, run: TrainingRun
) -> tuple[Writer, dict[str, object]]:
    from shelfwise.neural.export import scorer
    from shelfwise.neural.trainer import fit

    pieces, table = run.pieces(None), run.embedding_table()[:, :TABLE_WIDTH]
    vocabulary = commonest_words(split_words(training["summary"], pieces, params.summary_words), params.vocabulary_size)
    writer = Writer(pieces, table, vocabulary, params)
    for pairs in training.iter_slices(10_000):
        run.spool.add(writer.examples(pairs["text"], pairs["summary"]))
    held_out = writer.examples(validation["text"], validation["summary"])
    losses = scorer(writer.network, held_out)
    plan = RECIPE.plan(len(training), params, run.settings.seed)
    run.history = fit(
        writer.network,
        run.spool,
        plan,
        lambda: -np.concatenate([each.sum(1) for _, each in score_groups(losses, held_out)]),
        run.checkpoint,
    )
    writer.network.save_weights(run.folder / WEIGHTS_FILE)
    return writer, {"table_shape": table.shape, "vocabulary": vocabulary}


def score_drafts(drafts: Sequence[Draft], test: pl.DataFrame, training: pl.DataFrame) -> dict[str, float]:
    """`unseen_code_recall` is over the codes that both texts of a pair have, and no training summary has."""
    written = pl.Series([draft.text for draft in drafts])

    def codes(texts: pl.Series) -> pl.Series:
        words = texts.str.to_lowercase().str.extract_all(r"\w(?:\S*\w)?")
        return words.list.filter(pl.element().str.contains(r"[a-z].*[0-9]|[0-9].*[a-z]")).list.unique()

    wanted = codes(test["summary"]).list.set_intersection(
        codes(pl.Series([" ".join(draft.source) for draft in drafts]))
    )
    unseen = wanted.list.filter(~pl.element().is_in(codes(training["summary"]).explode().implode()))
    words = written.str.to_lowercase().str.split(" ")

    def total(lists: pl.Series) -> int:
        return int(lists.list.len().sum())

    scores: dict[str, float] = rouge_scores(written, test["summary"]).mean().row(0, named=True)
    scores["repeated_word_share"] = 1 - total(words.list.unique()) / total(words)
    scores["unseen_codes"] = total(unseen)
    scores["unseen_code_recall"] = total(unseen.list.set_intersection(codes(written))) / max(total(unseen), 1)
    return {name: round(value, 4) for name, value in scores.items()}


def main() -> None:
    params = Params.load()
    training, validation, test = read_pairs(params)
    with (
        training_run("train-pointer-generator", FOLDER, params, pairs_hash(training)) as run,
        start_keras(run.settings.device, False, run.settings.seed),
    ):
        writer, settings = train_writer(training, validation, params, run)
        scores = score_drafts(
            [draft for pairs in test.iter_slices(64) for draft in writer.write(pairs["text"])], test, training
        )
        write_json(
            run.folder / SETTINGS_FILE,
            {"format_version": FORMAT_VERSION, "scores": scores, "params": params.model_dump(), **settings},
        )
    log.info(f"on {len(test):,} held-out pairs: {', '.join(f'{name} {value}' for name, value in scores.items())}")


if __name__ == "__main__":
    with running():
        main()
