"""The vocabulary and the embedding table that both networks start from."""

import logging

import numpy as np
import polars as pl
from pydantic import Field
from tokenizers import Tokenizer

from shelfwise.arrays import Array
from shelfwise.errors import ShelfwiseError
from shelfwise.io import hub
from shelfwise.io.atomic import new_folder
from shelfwise.layout import TOKENIZER, locate
from shelfwise.params import Section
from shelfwise.pipeline.stage import running, scan_rows
from shelfwise.text.pieces import EMBEDDINGS_FILE, fold
from shelfwise.text.tokens import Tokens
from shelfwise.training import embeddings
from shelfwise.training.examples import Examples
from shelfwise.training.record import TrainingRecord

log = logging.getLogger(__name__)

UPSTREAM = "tag"
VOCABULARY_SAMPLE_ROWS = 500_000


class Params(Section):
    section = "tokenizer"
    embeddings: str = "sentence-transformers/all-MiniLM-L6-v2"
    width: int = Field(384, ge=8)
    vocabulary_size: int = Field(30_000, ge=100)
    seed: int = 0


def count_words(texts: pl.Series) -> pl.DataFrame:
    tokens = Tokens(texts)
    words = tokens.string_list(np.arange(len(tokens)))
    return pl.Series("word", list(map(fold, words)), pl.String).value_counts()


def train_tokenizer(examples: Examples, params: Params) -> tuple[Tokenizer, Array]:
    is_glove = locate(params.embeddings).is_file()
    if params.embeddings != "none" and not is_glove:
        return embeddings.from_hugging_face(params.embeddings)
    words = pl.concat(count_words(chunk["text"]) for chunk in examples.chunks()).group_by("word").sum()
    vocabulary = embeddings.learn_vocabulary(words, params.vocabulary_size)
    random = np.random.default_rng(params.seed)
    if is_glove:
        table = embeddings.from_glove(locate(params.embeddings), vocabulary, random)
    else:
        table = random.normal(size=(len(vocabulary), params.width))
    return embeddings.word_piece_tokenizer(vocabulary), table


def main() -> None:
    params = Params.load()
    examples = Examples(
        scan_rows(UPSTREAM).filter(~pl.col("supplemented")).select("text", "split", "title_key"), VOCABULARY_SAMPLE_ROWS
    )
    if not examples.count:
        raise ShelfwiseError("Nothing is left to train on: every row is held out. Add rows.")
    tokenizer, table = train_tokenizer(examples, params)
    table = np.pad(embeddings.reduce(table, params.width), ((1, 0), (0, 0)))
    with new_folder(TOKENIZER) as folder:
        embeddings.save_tokenizer(tokenizer, folder)
        np.save(folder / EMBEDDINGS_FILE, table.astype(np.float16))
        encoders = {} if params.embeddings == "none" else {params.embeddings: hub.revision(params.embeddings)}
        TrainingRecord(encoders=encoders).save(folder)
    log.info(f"{len(table) - 1:,} pieces of {table.shape[1]} numbers, from embeddings '{params.embeddings}'")


if __name__ == "__main__":
    with running():
        main()
