"""Commands for any text."""

import argparse
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from shelfwise.cli.options import Commands, Options, add_output, command, note, output_of, whole_number
from shelfwise.cli.progress import Progress
from shelfwise.errors import ShelfwiseError

if TYPE_CHECKING:
    import polars as pl

    from shelfwise.prose.documents import Documents

METHODS = (
    "coverage keywords frequency sumbasic luhn edmundson lsa textrank lexrank kl compress fuse pointer-generator bart"
)
ATTENTION_ROWS = 50


def add_commands(commands: Commands) -> None:
    parser = _text_command(commands, summarize)
    parser.add_argument(
        "--method",
        choices=METHODS.split(),
        default="coverage",
        metavar="METHOD",
        help=f"{', '.join(METHODS.split())} (default: the first)",
    )
    parser.add_argument(
        "--length", type=whole_number, help="sentences (default: 3), or words for keywords (default: 10)"
    )
    parser.add_argument("--reference", metavar="COLUMN", help="report ROUGE against this column of summaries")
    parser.add_argument(
        "--weighting", choices=["tfidf", "frequency"], default="tfidf", help="for keywords (default: %(default)s)"
    )
    parser.add_argument("--group-by", metavar="COLUMN", help="for fuse: fuse the rows that share this column's value")
    parser.add_argument(
        "--model", help="for compress, pointer-generator and bart: a folder, or a Hugging Face name for bart"
    )
    parser.add_argument(
        "--attention", type=Path, metavar="PAGE", help="for pointer-generator: write an HTML view of its attention"
    )

    parser = _text_command(commands, themes)
    parser.add_argument(
        "-k", "--k", type=whole_number, help="how many themes (default: the number that separates best)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--map", type=Path, metavar="PAGE", help="write an HTML map")
    parser.add_argument("--save", type=Path, metavar="FILE", help="save the themes")
    parser.add_argument("--model", type=Path, metavar="FILE", help="assign rows to saved themes")

    parser = _text_command(commands, annotate)
    parser.add_argument(
        "--pipeline", default="en_core_web_sm", help="a spaCy pipeline's name or folder (default: %(default)s)"
    )
    parser.add_argument(
        "--entity",
        action="append",
        default=[],
        metavar="TYPE",
        help="keep only rows with an organisation, person, place, money…",
    )


def _text_command(commands: Commands, run: Callable[[Options], None]) -> argparse.ArgumentParser:
    parser = command(commands, run)
    parser.add_argument(
        "input",
        nargs="?",
        default="-",
        metavar="INPUT",
        help="a table, a text file, a saved page, a URL, or - for standard input",
    )
    parser.add_argument("--column", help="default: text, else the description, else the title")
    parser.add_argument("--encoding", metavar="NAME", help="where it cannot be told from the file")
    add_output(parser)
    return parser


@contextmanager
def _documents(options: Options, *other_outputs: Path | None, titles_first: bool = False) -> Iterator["Documents"]:
    from shelfwise.files.writers import Output
    from shelfwise.memory import tune_memory
    from shelfwise.prose.documents import open_documents

    tune_memory()
    for output in (options.output, *filter(None, other_outputs)):
        Output(str(output)).refuse_to_overwrite(options.input)
    with open_documents(options.input, options.column, options.encoding, titles_first) as documents:
        yield documents


def _write(options: Options, documents: "Documents", pairs: "Iterator[tuple[pl.DataFrame, pl.DataFrame]]") -> int:
    """Write rows beside what was added to them, and count them."""
    from shelfwise.files.table import beside

    progress, done = Progress(), 0

    def blocks() -> "Iterator[pl.DataFrame]":
        nonlocal done
        for rows, added in pairs:
            yield rows.hstack(beside(added, rows.columns))
            done += len(rows)
            progress.update(f"{done:,} rows")

    output_of(options).write(blocks(), documents.table)
    progress.say(f"Wrote {done:,} rows.")
    return done


def summarize(options: Options) -> None:
    """Summarise or shorten a text, or each row of a table."""
    import polars as pl

    from shelfwise.files.writers import FORMATS
    from shelfwise.prose.documents import named_column
    from shelfwise.prose.rouge import rouge_scores
    from shelfwise.prose.summaries.methods import fuse_groups, load_method, summarise_rows

    for option, method in {"group_by": "fuse", "attention": "pointer-generator"}.items():
        if getattr(options, option) and options.method != method:
            raise ShelfwiseError(f"--{option.replace('_', '-')} goes with --method {method}.")
    with _documents(options, options.attention, titles_first=bool(options.group_by)) as documents:
        reference, group = (
            name and named_column(name, documents.table) for name in (options.reference, options.group_by)
        )
        if group:
            rows = pl.concat(documents.blocks())
            results = iter([(rows, fuse_groups(documents.texts(rows), rows[group]))])
        else:
            results = summarise_rows(
                documents, load_method(options.method, options.length, options.model, options.weighting == "tfidf")
            )
        scores = []

        def scored() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
            for rows, summaries in results:
                if reference:
                    scores.append(rouge_scores(summaries, rows[reference]))
                yield rows, pl.DataFrame({"predicted_summary": summaries.replace("", None)})

        if documents.is_table or options.format or Path(options.output).suffix.lower() in FORMATS:
            _write(options, documents, scored())
        else:
            output_of(options).write_text(f"{next(results)[1].item()}\n")
        if reference:
            means = pl.concat(scores).mean().fill_null(0).row(0)
            note(
                "ROUGE-1 {:.4f}, ROUGE-2 {:.4f}, ROUGE-L {:.4f}".format(*means)
                + f", on {sum(map(len, scores)):,} rows."
            )
        if options.attention:
            from shelfwise.prose.generation.writer import write_attention_page

            write_attention_page(
                options.model, documents.texts(next(documents.blocks()).head(ATTENTION_ROWS)), options.attention
            )


def themes(options: Options) -> None:
    """Group a table's rows by what they are about, and name each group."""
    import numpy as np
    import polars as pl

    from shelfwise.prose.themes import Themes, find_themes, write_map
    from shelfwise.workspace.overview import as_table

    if options.model and (options.k or options.map or options.save):
        raise ShelfwiseError("--model assigns rows to saved themes, so it does not go with -k, --map or --save.")
    with _documents(options, options.map, options.save) as documents:
        if options.model:
            found = Themes.load(options.model)
        else:
            texts = pl.concat(map(documents.texts, documents.blocks()))
            found, texts, silhouettes = find_themes(texts, options.k, options.seed)
            if silhouettes:
                best = sorted(silhouettes, key=silhouettes.__getitem__, reverse=True)[:3]
                note(
                    "The best k by silhouette: "
                    + ", ".join(f"{k} ({silhouettes[k]:.3f})" for k in best)
                    + ". Set another with -k."
                )
            sizes = enumerate(zip(found.names.tolist(), np.bincount(found.labels) / len(found.labels), strict=True), 1)
            note(as_table([{"theme": number, "share": share, "name": name} for number, (name, share) in sizes]))
            if options.save:
                found.save(options.save)
            if options.map:
                write_map(found, texts, options.map)
        _write(options, documents, ((rows, found.assign(documents.texts(rows))) for rows in documents.blocks()))


def annotate(options: Options) -> None:
    """Add tokens, lemmas, parts of speech, noun chunks and entities, with spaCy."""
    from shelfwise.prose.annotation import Annotator

    with _documents(options) as documents:
        annotator, read = Annotator(options.pipeline, options.entity), 0
        if not documents.is_table and options.output == "-" and not options.format:
            added, wanted = annotator.annotate(documents.texts(next(documents.blocks())))
            for row in added.filter(wanted).iter_rows(named=True):
                print(json.dumps({name: json.loads(cell) for name, cell in row.items()}, ensure_ascii=False))
            return

        def annotated() -> "Iterator[tuple[pl.DataFrame, pl.DataFrame]]":
            nonlocal read
            for rows in documents.slices(256):
                added, wanted = annotator.annotate(documents.texts(rows))
                read += len(rows)
                yield rows.filter(wanted), added.filter(wanted)

        written = _write(options, documents, annotated())
        if options.entity:
            note(f"Left out {read - written:,} rows that have no {' or '.join(options.entity)}.")
