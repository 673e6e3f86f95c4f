"""Score the text tools: python -m benchmarks.text [PART...]"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.metrics import adjusted_rand_score

from benchmarks import harness
from benchmarks.harness import BENCH, WORK, run, show
from shelfwise.prose.sentences import split_sentences
from shelfwise.prose.summaries.classic import SUMMARIZERS

TEXT = harness.DATA / "text"
SUMY_ROWS, BART_ROWS = 200, 8


def summarized(source: Path, method: str, *words: object, cwd: Path = harness.ROOT) -> tuple[Path, harness.Run]:
    output = WORK / f"{source.stem}-{method}.parquet"
    return output, run("shelfwise", "summarize", source, "-o", output, "--method", method, *words, cwd=cwd)


def news(method: str, rows: int) -> dict[str, Any]:
    source = WORK / f"news-{rows}.parquet"
    pl.read_parquet(TEXT / "cnndm_test.parquet").head(rows).write_parquet(source)
    output, timed = summarized(source, method)
    return {
        "method": method,
        "rows": rows,
        "rows_per_second": round(rows / timed.seconds, 2),
        **run("python", BENCH / "rouge.py", output).report(),
    }


def extractive() -> None:
    show(**news("coverage", 1_000), sumy_lexrank_rows_per_second=_sumy_lexrank_rate())
    bulk = TEXT / "cnndm_train.parquet"
    show(work="in bulk", rows_per_second=round(len(pl.read_parquet(bulk)) / summarized(bulk, "coverage")[1].seconds))
    for method in ("coverage", "frequency", *SUMMARIZERS):
        show(**news(method, SUMY_ROWS))


def _sumy_lexrank_rate() -> float:
    """sumy as its own README sets it up, but given the sentences, and not timed on starting or reading."""
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    summarizer = LexRankSummarizer(Stemmer("english"))
    words = argparse.Namespace(to_words=lambda text: [word for word in text.split() if word.isalpha()])
    summarizer.stop_words = get_stop_words("english")
    texts = split_sentences(pl.read_parquet(TEXT / "cnndm_test.parquet")["text"].head(SUMY_ROWS)).partition_by("row")
    started = time.perf_counter()
    for text in texts:
        summarizer(ObjectDocumentModel([Paragraph([Sentence(each, words) for each in text["sentence"]])]), 3)
    return round(SUMY_ROWS / (time.perf_counter() - started), 1)


def bart() -> None:
    show(**news("bart", BART_ROWS))
    show(**news("coverage", BART_ROWS))


def fuse() -> None:
    for method in ("fuse", "coverage", "frequency", *SUMMARIZERS):
        _, timed = summarized(
            TEXT / "opinosis.parquet", method, "--column", "sentences", "--reference", "summaries", "--length", 1
        )
        show(set="opinosis", method=method, seconds=timed.seconds, scores=timed.output.splitlines()[-1])


def compress() -> None:
    from shelfwise.prose.compression.compressor import FOLDER, Compressor
    from shelfwise.prose.compression.training import word_f1

    folder = harness.workspace(
        "compress",
        harness.ROOT / "data/sample/products.json",
        [f"compressor.source={TEXT / 'compression_train.parquet'}"],
    )
    timed = run("shelfwise", "train", "--stage", "train-compressor", cwd=folder)
    scores = word_f1(Compressor.load(folder / FOLDER), pl.read_parquet(TEXT / "compression_test.parquet"))
    show(method="compress", train_seconds=timed.seconds, token_f1=round(float(scores.mean()), 4))


def pointer() -> None:
    for name, setting in {
        "full": "copying=true",
        "no-copying": "copying=false",
        "no-coverage": "coverage=false",
    }.items():
        folder = harness.workspace(f"pointer-{name}", harness.training_file("amazon"), [f"pointer_generator.{setting}"])
        timed = run("shelfwise", "train", "--stage", "train-pointer-generator", cwd=folder)
        show(
            method=f"pointer-generator, {name}",
            seconds=timed.seconds,
            **json.loads((folder / "models/pointer-generator/settings.json").read_text())["scores"],
        )


def themes() -> None:
    for seed in range(5):
        timed = run("shelfwise", "themes", TEXT / "bbc.parquet", "-k", 5, "--seed", seed, "-o", WORK / "themes.parquet")
        rows = pl.read_parquet(WORK / "themes.parquet")
        show(
            set="bbc",
            seed=seed,
            seconds=timed.seconds,
            adjusted_rand=round(adjusted_rand_score(rows["category"], rows["theme"]), 3),
        )


def classify() -> None:
    for architecture in ("svm", "blend"):
        folder = harness.workspace(
            "newsgroups", TEXT / "newsgroups4_train.parquet", [f"classifier.architecture={architecture}"]
        )
        harness.train(folder)
        run("shelfwise", "extract", TEXT / "newsgroups4_test.parquet", "-o", "answers.parquet", cwd=folder)
        rows = pl.read_parquet(folder / "answers.parquet")
        show(
            set="newsgroups4",
            architecture=architecture,
            accuracy=(rows["category"] == rows["predicted_category"]).mean(),
        )


PARTS = {part.__name__: part for part in (extractive, fuse, themes, classify, compress, pointer, bart)}

if __name__ == "__main__":
    harness.run_parts(PARTS, __doc__)
