"""Abstractive summaries from a pretrained BART."""

from collections.abc import Callable

import polars as pl

from shelfwise.errors import ShelfwiseError, needs_extra
from shelfwise.neural.device import hushed, start_keras
from shelfwise.prose.sentences import join_sentences, split_sentences
from shelfwise.text.clean import clean_text

PRESET = "facebook/bart-large-cnn"
READ_PIECES = 512
PIECES_PER_SENTENCE = 28
SHORT_TEXT_WORDS = 25  # given less than this, BART makes things up


def load_bart(name: str | None, length: int) -> Callable[[pl.Series], pl.Series]:
    start_keras("auto", mixed_precision=False, seed=0)
    with needs_extra("text", "The method bart"), hushed():
        import keras_hub
    from shelfwise.neural.pretrained import preset

    written_pieces = PIECES_PER_SENTENCE * length + 8
    try:
        with hushed():
            model = keras_hub.models.BartSeq2SeqLM.from_preset(preset(name or PRESET))
    except (ValueError, OSError) as error:
        raise ShelfwiseError(f"keras-hub could not load '{name or PRESET}': {error}") from error
    model.preprocessor.encoder_sequence_length, model.preprocessor.decoder_sequence_length = READ_PIECES, written_pieces
    model.compile(sampler="greedy", jit_compile=False)

    def summarise(texts: pl.Series) -> pl.Series:
        texts = clean_text(texts).fill_null("")
        long = (texts.str.count_matches(" ") >= SHORT_TEXT_WORDS).arg_true()
        with hushed():
            written = model.generate(texts.gather(long).to_list(), max_length=written_pieces) if len(long) else []
        sentences = split_sentences(texts.scatter(long, pl.Series(written, dtype=pl.String)))
        whole = pl.col("sentence").str.contains(r"[.!?]\W*$") | (
            pl.col("position") == 0
        )  # the limit may cut the last one off
        return join_sentences(sentences.filter(whole, pl.col("position") < length), len(texts))

    return summarise
