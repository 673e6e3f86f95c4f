"""The vocabulary and the embedding table that both networks start from."""

import logging
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field
from tokenizers import Tokenizer

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import new_folder
from shelfwise.params import Section
from shelfwise.pipeline.examples import Examples, tagged_rows
from shelfwise.pipeline.graph import declare_embeddings
from shelfwise.pipeline.layout import TOKENIZER
from shelfwise.pipeline.stage import running
from shelfwise.text import embeddings
from shelfwise.text.pieces import EMBEDDINGS_FILE, fold
from shelfwise.text.tokens import Array, Tokens

log = logging.getLogger(__name__)

VOCABULARY_SAMPLE_ROWS = 500_000


class Params(Section):
    section = "tokenizer"
    embeddings: str = "sentence-transformers/all-MiniLM-L6-v2"
    width: int = Field(384, ge=8)
    vocabulary_size: int = Field(30_000, ge=100)
    seed: int = 0


def count_words(texts: pl.Series) -> pl.DataFrame:
    tokens = Tokens(texts)
    return fold(tokens.strings(np.arange(len(tokens)))).alias("word").value_counts()


def train_tokenizer(examples: Examples, params: Params) -> tuple[Tokenizer, Array]:
    is_glove = Path(params.embeddings).is_file()
    if params.embeddings != "none" and not is_glove:
        return embeddings.from_hugging_face(params.embeddings)
    words = pl.concat(count_words(chunk["text"]) for chunk in examples.chunks()).group_by("word").sum()
    vocabulary = embeddings.learn_vocabulary(words, params.vocabulary_size)
    random = np.random.default_rng(params.seed)
    if is_glove:
        table = embeddings.from_glove(Path(params.embeddings), vocabulary, random)
    else:
        table = random.normal(size=(len(vocabulary), params.width))
    return embeddings.word_piece_tokenizer(vocabulary), table


def main() -> None:
    params = Params.load()
    declare_embeddings(params.embeddings)
    examples = Examples(
        tagged_rows().filter(~pl.col("supplemented")).select("text", "split", "title_key"), VOCABULARY_SAMPLE_ROWS
    )
    if not examples.count:
        raise ShelfwiseError("Nothing is left to train on: every row is held out. Add rows.")
    tokenizer, table = train_tokenizer(examples, params)
    table = np.pad(embeddings.reduce(table, params.width), ((1, 0), (0, 0)))
    with new_folder(TOKENIZER) as folder:
        embeddings.save_tokenizer(tokenizer, folder)
        np.save(folder / EMBEDDINGS_FILE, table.astype(np.float16))
    log.info(f"{len(table) - 1:,} pieces of {table.shape[1]} numbers, from embeddings '{params.embeddings}'")


if __name__ == "__main__":
    with running():
        main()
