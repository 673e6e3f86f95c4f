"""Commands for any text."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shelfwise.cli.options import POSITIVE, Function, encoding_option, output_options
from shelfwise.errors import ShelfwiseError
from shelfwise.terminal import Progress, as_table, counted, note

if TYPE_CHECKING:
    import polars as pl

    from shelfwise.io.writers import Output
    from shelfwise.prose.documents import Documents

METHODS = [
    "coverage", "keywords", "frequency", "sumbasic", "luhn", "edmundson", "lsa", "textrank", "lexrank", "kl",
    "compress", "fuse", "pointer-generator", "bart",
]  # fmt: skip
ATTENTION_ROWS = 50
INPUT_HELP = "INPUT is a table, a text file, a saved page, a URL, or - for standard input."


def text_input(command: Function) -> Function:
    column = click.option("--column", metavar="NAME", help="By default text, else the description, else the title.")
    return click.argument("location", metavar="[INPUT]", default="-")(column(encoding_option(command)))


@click.command(epilog=INPUT_HELP)
@text_input
@output_options
@click.option(
    "--method", type=click.Choice(METHODS), default="coverage", show_default=True, metavar="METHOD",
    help=f"One of: {', '.join(METHODS)}.",
)  # fmt: skip
@click.option("--length", type=POSITIVE, help="Sentences, 3 by default; or for keywords, words, 10 by default.")
@click.option("--reference", metavar="COLUMN", help="Report ROUGE against this column of summaries.")
@click.option("--weighting", type=click.Choice(["tfidf", "frequency"]), default="tfidf", help="For keywords.")
@click.option("--group-by", metavar="COLUMN", help="For fuse: fuse the rows that share this column's value.")
@click.option("--model", help="For compress, pointer-generator and bart: a folder, or a Hugging Face name for bart.")
@click.option("--attention", type=Path, metavar="PAGE", help="For pointer-generator: write an HTML view of it.")
def summarize(
    location: str,
    column: str | None,
    encoding: str | None,
    output: Output,
    method: str,
    length: int | None,
    reference: str | None,
    weighting: str,
    group_by: str | None,
    model: str | None,
    attention: Path | None,
) -> None:
    """Summarise or shorten a text, or each row of a table."""
    import polars as pl

    from shelfwise.io.writers import FORMATS
    from shelfwise.prose.documents import named_column
    from shelfwise.prose.rouge import rouge_scores
    from shelfwise.prose.summaries.methods import fuse_groups, load_method, summarise_rows

    if group_by and method != "fuse":
        raise ShelfwiseError("--group-by goes with --method fuse.")
    if attention and method != "pointer-generator":
        raise ShelfwiseError("--attention goes with --method pointer-generator.")
    with _documents(location, column, encoding, [output.location, attention], bool(group_by)) as documents:
        reference = reference and named_column(reference, documents.table)
        if group_by:
            rows = pl.concat(documents.blocks())
            groups = rows[named_column(group_by, documents.table)]
            results = iter([(rows, fuse_groups(documents.texts(rows), groups))])
        else:
            results = summarise_rows(documents, load_method(method, length, model, weighting == "tfidf"))
        scores = []

        def scored() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
            for rows, summaries in results:
                if reference:
                    scores.append(rouge_scores(summaries, rows[reference]))
                yield rows, pl.DataFrame({"predicted_summary": summaries.replace("", None)})

        if documents.is_table or output.format or Path(output.location).suffix.lower() in FORMATS:
            _write(output, documents, scored())
        else:
            _, summaries = next(results)
            output.write_text(f"{summaries.item()}\n")
        if reference:
            rouge_1, rouge_2, rouge_l = pl.concat(scores).mean().fill_null(0).row(0)
            count = sum(map(len, scores))
            note(f"ROUGE-1 {rouge_1:.4f}, ROUGE-2 {rouge_2:.4f}, ROUGE-L {rouge_l:.4f}, on {counted(count, 'row')}.")
        if attention:
            from shelfwise.prose.generation.generator import write_attention_page

            write_attention_page(model, documents.texts(next(documents.blocks()).head(ATTENTION_ROWS)), attention)


@click.command(epilog=INPUT_HELP, short_help="Group rows by what they are about, and name each group.")
@text_input
@output_options
@click.option("-k", "--k", "count", type=POSITIVE, help="How many themes. By default, the number that separates best.")
@click.option("--seed", default=0)
@click.option("--map", "map_page", type=Path, metavar="PAGE", help="Write an HTML map.")
@click.option("--save", type=Path, metavar="FILE", help="Save the themes.")
@click.option("--model", type=Path, metavar="FILE", help="Assign rows to saved themes.")
def themes(
    location: str,
    column: str | None,
    encoding: str | None,
    output: Output,
    count: int | None,
    seed: int,
    map_page: Path | None,
    save: Path | None,
    model: Path | None,
) -> None:
    """Group a table's rows by what they are about, and name each group."""
    import polars as pl

    from shelfwise.prose.themes import Themes, find_themes, write_map

    if model and (count or map_page or save):
        raise ShelfwiseError("--model assigns rows to saved themes, so it does not go with -k, --map or --save.")
    with _documents(location, column, encoding, [output.location, map_page, save]) as documents:
        if model:
            found = Themes.load(model)
        else:
            read = pl.concat(
                pl.DataFrame({"text": documents.texts(rows), "title": documents.titles(rows)})
                for rows in documents.blocks()
            )
            found, placed, silhouettes = find_themes(read["text"], count, seed)
            if silhouettes:
                best = sorted(silhouettes, key=silhouettes.__getitem__, reverse=True)[:3]
                listed = ", ".join(f"{k} ({silhouettes[k]:.3f})" for k in best)
                note(f"The best k by silhouette: {listed}. Set another with -k.")
            shares = enumerate(found.shares(), 1)
            note(as_table([{"theme": number, "share": share, "name": name} for number, (name, share) in shares]))
            if save:
                found.save(save)
            if map_page:
                write_map(
                    found,
                    read[placed].select(pl.coalesce(pl.col("title").replace("", None), "text")).to_series(),
                    map_page,
                )
        _write(output, documents, ((rows, found.assign(documents.texts(rows))) for rows in documents.blocks()))


@click.command(epilog=INPUT_HELP, short_help="Add tokens, lemmas, parts of speech and entities, with spaCy.")
@text_input
@output_options
@click.option("--pipeline", default="en_core_web_sm", show_default=True, help="A spaCy pipeline's name or folder.")
@click.option(
    "--entity", "entities", multiple=True, metavar="TYPE",
    help="Keep only rows with an organisation, person, place, money…",
)  # fmt: skip
def annotate(
    location: str, column: str | None, encoding: str | None, output: Output, pipeline: str, entities: tuple[str, ...]
) -> None:
    """Add tokens, lemmas, parts of speech, noun chunks and entities, with spaCy."""
    from shelfwise.prose.annotation import Annotator

    with _documents(location, column, encoding, [output.location]) as documents:
        annotator, read = Annotator(pipeline, entities), 0
        if not documents.is_table and output.location == "-" and not output.format:
            added, wanted = annotator.annotate(documents.texts(next(documents.blocks())))
            for row in added.filter(wanted).iter_rows(named=True):
                print(json.dumps({name: json.loads(cell) for name, cell in row.items()}, ensure_ascii=False))
            return

        def annotated() -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
            nonlocal read
            for rows in documents.slices(256):
                added, wanted = annotator.annotate(documents.texts(rows))
                read += len(rows)
                yield rows.filter(wanted), added.filter(wanted)

        written = _write(output, documents, annotated())
        if entities:
            note(f"Left out {counted(read - written, 'row')} with no {' or '.join(entities)}.")


@contextmanager
def _documents(
    location: str,
    column: str | None,
    encoding: str | None,
    outputs: list[str | Path | None],
    titles_first: bool = False,
) -> Iterator[Documents]:
    from shelfwise.io.writers import Output
    from shelfwise.memory import tune_memory
    from shelfwise.prose.documents import open_documents

    tune_memory()
    for output in filter(None, outputs):
        Output(str(output)).refuse_to_overwrite(location)
    with open_documents(location, column, encoding, titles_first) as documents:
        yield documents


def _write(output: Output, documents: Documents, pairs: Iterator[tuple[pl.DataFrame, pl.DataFrame]]) -> int:
    """Write rows beside what was added to them, and count them."""
    from shelfwise.io.table import beside

    done = 0

    def blocks() -> Iterator[pl.DataFrame]:
        nonlocal done
        for rows, added in pairs:
            yield rows.hstack(beside(added, rows.columns))
            done += len(rows)
            progress.update(f"{done:,} rows")

    with Progress() as progress:
        output.write(blocks(), documents.table)
    note(f"Wrote {counted(done, 'row')}.")
    return done


COMMANDS = [summarize, themes, annotate]
