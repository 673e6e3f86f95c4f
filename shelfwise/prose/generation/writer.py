"""A trained pointer-generator, and its beam search."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field
from scipy.special import softmax

from shelfwise.files.pages import write_page
from shelfwise.neural.device import start_keras
from shelfwise.neural.sequences import Array, Sequences
from shelfwise.prose.generation.encoding import STOP, UNKNOWN, Vocabulary, split_words
from shelfwise.prose.pairs import READ_CHARACTERS, PairParams, read_settings
from shelfwise.text.clean import clean_text
from shelfwise.text.pieces import PIECES_PER_TOKEN, Pieces

FOLDER = Path("models/pointer-generator")
WEIGHTS_FILE = "network.weights.h5"


class WriterParams(PairParams):
    section = "pointer_generator"
    source: str = "data/trim"
    text_column: str = "description"
    summary_column: str = "title"
    text_words: int = Field(64, ge=4)
    summary_words: int = Field(15, ge=1)
    vocabulary_size: int = Field(5_000, ge=1)
    copying: bool = True
    coverage: bool = True
    beam_width: int = Field(4, ge=1)


@dataclass(frozen=True)
class Draft:
    source: list[str]
    words: list[str]
    attention: Array  # written words × source words
    copied: list[float]  # for each written word, the share of its chance that came from copying

    @property
    def text(self) -> str:
        return " ".join(self.words)


class Writer:
    def __init__(self, pieces: Pieces, table: Array, spellings: list[str], params: WriterParams) -> None:
        import tensorflow as tf

        from shelfwise.prose.generation.network import PointerGenerator

        self.pieces = pieces
        self.params = params
        self.vocabulary = Vocabulary(spellings, pieces)
        self.network = PointerGenerator(
            table, len(self.vocabulary.spellings), params.copying, params.coverage, params.dropout
        )
        self.network(self.examples(pl.Series(["a text"]), pl.Series(["text"])).batch(np.arange(1)))
        self._read, self._write = (
            tf.function(each, reduce_retracing=True, autograph=False)
            for each in (self.network.read, self.network.write)
        )

    @staticmethod
    def load(folder: Path) -> "Writer":
        settings: dict[str, Any] = read_settings(folder, "train-pointer-generator")
        start_keras("auto", mixed_precision=False, seed=0)
        writer = Writer(
            Pieces(folder),
            np.zeros(settings["table_shape"], np.float32),
            settings["vocabulary"],
            WriterParams.check(settings["params"]),
        )
        writer.network.load_weights(folder / WEIGHTS_FILE)
        return writer

    def examples(self, texts: pl.Series, summaries: pl.Series) -> Sequences:
        """The texts' words, with each summary laid out as the decoder's inputs and answers."""
        steps = split_words(texts, self.pieces, self.params.text_words).steps
        limit = self.params.summary_words
        wanted = split_words(summaries, self.pieces, limit).steps
        padded = wanted.batch(np.arange(len(wanted)), limit + 1)
        steps.rows = {
            "row_key": padded["key"],
            "row_number": self.vocabulary.numbers(padded["key"]),
            "row_real": np.arange(limit + 1) <= wanted.lengths[:, None],
            "row_previous": np.roll(padded["pieces"], 1, axis=1),  # the last column is always padding
            "row_previous_key": np.roll(padded["key"], 1, axis=1),
        }
        return steps

    def write(self, texts: pl.Series) -> list[Draft]:
        source = split_words(clean_text(texts.str.head(READ_CHARACTERS)), self.pieces, self.params.text_words)
        if source.spellings.is_empty():
            return [Draft([], [], np.zeros((0, 0)), [])] * len(texts)
        batch = source.steps.batch(np.arange(len(texts)), self.params.text_words)
        drafts = []
        for row, (choices, attention, copied) in enumerate(zip(*self._search(batch), strict=True)):
            own = source.spellings[int(source.steps.bounds[row]) : int(source.steps.bounds[row + 1])].to_list()
            count = int(np.argmax(np.append(choices, STOP) == STOP)) * bool(own)
            offered = self.vocabulary.spellings + own
            drafts.append(
                Draft(
                    own,
                    [offered[choice] for choice in choices[:count]],
                    attention[:count, : len(own)],
                    copied[:count].tolist(),
                )
            )
        return drafts

    def _search(self, batch: dict[str, Array]) -> tuple[Array, Array, Array]:
        """Each text's beam with the best mean log chance. Choices number the vocabulary, then the source's words."""
        rows = len(batch["mask"])
        width = self.params.beam_width
        size = len(self.vocabulary.spellings)
        batch = {name: np.repeat(values, width, axis=0) for name, values in batch.items()}
        beams, state = np.arange(rows * width), self._read(batch)
        # A source word's chances are gathered on its first place, whether it is copied from anywhere or generated.
        same = (batch["key"][:, :, None] == batch["key"][:, None, :]) & (batch["mask"][:, None, :] > 0)
        gathers = (same & (same.cumsum(2) == 1)).astype(np.float32)
        is_first, numbers = gathers.any(1), self.vocabulary.numbers(batch["key"])
        generable = is_first & (numbers != UNKNOWN)

        totals, lengths = np.where(beams % width, -np.inf, 0), np.zeros(len(beams))
        ended = np.zeros(len(beams), bool)
        key = np.zeros(len(beams), np.int32)
        pieces = np.zeros((len(beams), PIECES_PER_TOKEN), np.int32)
        story: list[list[Array]] = [[], [], []]
        for step in range(self.params.summary_words):
            out, state = self._write(state, pieces[:, None], key[:, None])
            logits, own, attention = (
                np.asarray(out[name], np.float32)[:, 0] for name in ("logits", "own", "attention")
            )
            generated = own * softmax(logits, axis=1)
            copied = (1 - own) * np.einsum("bs,bsr->br", attention, gathers)
            chances = np.concatenate([generated, copied + generable * np.take_along_axis(generated, numbers, 1)], 1)
            chances[np.nonzero(generable)[0], numbers[generable]] = chances[:, UNKNOWN] = 0
            chances[:, STOP] *= step > 0
            chances[ended], chances[ended, STOP] = 0, 1

            ranks = ((totals[:, None] + np.log(chances + 1e-30)) / (lengths + ~ended)[:, None]).reshape(rows, -1)
            best = np.argpartition(-ranks, width - 1, axis=1)[:, :width].ravel()
            parent = beams - beams % width + best // chances.shape[1]
            choice = best % chances.shape[1]
            totals = totals[parent] + np.log(chances[parent, choice] + 1e-30)
            lengths = (lengths + ~ended)[parent]
            ended = choice == STOP
            is_source = choice >= size
            place = np.maximum(choice - size, 0)
            key = np.where(is_source, batch["key"][beams, place], self.vocabulary.keys[choice % size])
            pieces = np.where(
                is_source[:, None], batch["pieces"][beams, place], self.vocabulary.pieces[choice % size]
            ).astype(np.int32)
            state |= {name: np.asarray(state[name])[parent] for name in ("h", "c", "covered")}
            share = is_source * copied[parent, place] / (chances[parent, choice] + 1e-30)
            story = [
                [*(each[parent] for each in past), now]
                for past, now in zip(story, (choice, attention[parent], share), strict=True)
            ]
            if ended.all():
                break
        winners = np.arange(rows) * width + (totals / lengths).reshape(rows, width).argmax(1)
        choices, attention, shares = (np.stack(each, 1)[winners] for each in story)
        return choices, attention, shares


def write_attention_page(folder: str | None, texts: pl.Series, path: Path) -> None:
    drafts = Writer.load(Path(folder or FOLDER)).write(texts)
    write_page(Path(__file__).with_name("attention.html"), {"drafts": drafts}, path)
