"""Commands that use a model."""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shelfwise.cli.options import (
    POSITIVE,
    SHARE,
    column_options,
    encoding_option,
    json_option,
    model_option,
    output_options,
)
from shelfwise.errors import ShelfwiseError
from shelfwise.terminal import Progress, as_table, counted, note, showing_progress

if TYPE_CHECKING:
    import polars as pl

    from shelfwise.io.writers import Output
    from shelfwise.model.extractor import Extractor
    from shelfwise.model.files import Tally
    from shelfwise.model.filling import FillTally
    from shelfwise.model.review import TaxonomyMap
    from shelfwise.sources.columns import Columns

LOOKS_LIKE_A_FILE = r"(?i)^\S*$|^[./~]|://|\.(?:csv|tsv|txt|xlsx?|parquet|jsonl?|ndjson|xml|gz|zip|bz2|xz|zst|duckdb|sqlite3?|db)(?:#.*)?$"
LACKING_PATHS_SHOWN = 20


class TakesTitles(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A title such as "-20°C Freezer Bag" is no option, since no option's name has a space in it."""
        take_values = {name for option in self.params if not getattr(option, "is_flag", True) for name in option.opts}
        for at, word in enumerate(args):
            is_value = word[:2] in take_values or (at > 0 and args[at - 1] in take_values)
            if re.match(r"-[^=]* ", word) and not is_value and "--" not in args:
                return super().parse_args(ctx, [*args[:at], *args[at + 1 :], "--", word])
        return super().parse_args(ctx, args)


@click.command(cls=TakesTitles)
@click.argument("location", metavar="[INPUT]", default="-")
@click.option("--title", help="A title that could be taken for a file's name.")
@output_options
@model_option
@click.option(
    "--only", metavar="NAMES", help="Compute only some of: category,brand,attributes,facets,quantities,summary."
)
@click.option("--top-k", type=POSITIVE, metavar="K", help="Add the K likeliest categories.")
@click.option("--floor", type=SHARE, default=0.0, help="Stop each category at its deepest level that is this likely.")
@click.option("--taxonomy", metavar="FILE", help="Map categories to your own, by a table of 'from' and 'to'.")
@click.option("--disagreements", metavar="FILE", help="List the rows whose own brand or category looks wrong.")
@click.option(
    "--confidence", type=SHARE, default=0.8, show_default=True, help="The score that --fill and --disagreements need."
)
@click.option("--fill", is_flag=True, help="Write the input again, with answers in its blank cells and no new columns.")
@click.option("--fill-placeholders", is_flag=True, help="As --fill, and also replace such cells as Uncategorized.")
@click.option(
    "--incremental", is_flag=True, help="Predict only the rows that are new or changed since the last output."
)
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler. By default, cluster.scheduler in params.yaml.")
@encoding_option
@column_options
def extract(
    location: str,
    title: str | None,
    output: Output,
    model: str,
    only: str | None,
    top_k: int | None,
    floor: float,
    taxonomy: str | None,
    disagreements: str | None,
    confidence: float,
    fill: bool,
    fill_placeholders: bool,
    incremental: bool,
    scheduler: str | None,
    encoding: str | None,
    columns: Columns,
) -> None:
    """Add a category, brand, attributes, facets and summary to each listing.

    INPUT is a file, a folder, a URL, - for standard input, or a title in quotes. LOCATION#NAME picks a sheet, a key, or
    a table of a database or a lake, as in postgresql://host/shop#products. The output may be such a table too.
    """
    from shelfwise.io.secrets import redacted
    from shelfwise.io.writers import Output
    from shelfwise.memory import tune_memory
    from shelfwise.model.extractor import Extractor
    from shelfwise.model.files import Enrichment, ExtractOptions
    from shelfwise.model.filling import FillOptions
    from shelfwise.model.review import TaxonomyMap
    from shelfwise.parallel import configured_scheduler, follow_workers_param
    from shelfwise.schema import DETAILS

    title = _typed_title(location, title)
    fill = fill or fill_placeholders
    if fill and (title is not None or taxonomy):
        raise ShelfwiseError("--fill takes a file, and does not go with a title or with --taxonomy.")
    output.refuse_to_overwrite(taxonomy)
    if disagreements:
        Output(disagreements).refuse_to_overwrite(location, taxonomy, output.location)
    tune_memory()
    follow_workers_param()
    extractor = Extractor.load(model, only=only)
    if (taxonomy or disagreements or top_k) and "category" not in extractor.outputs:
        raise ShelfwiseError("--top-k, --taxonomy and --disagreements need the category. Add it to --only.")
    if disagreements and "brand" not in extractor.outputs:
        raise ShelfwiseError("--disagreements needs the brand. Add it to --only.")
    mapping = TaxonomyMap(taxonomy) if taxonomy else None

    if title is not None:
        row = extractor.extract(title, top_k=top_k or 0, floor=floor).drop(DETAILS, strict=False)
        _write_one(mapping.add_to(row) if mapping else row, output)
        return

    filling = FillOptions(confidence, fill_placeholders) if fill else None
    options = ExtractOptions(
        columns, encoding, top_k or 0, floor, confidence if disagreements else None, filling, incremental
    )
    scheduler, started = scheduler or configured_scheduler(), time.monotonic()
    with Progress() as progress:
        enrichment = Enrichment(
            extractor, options, mapping, scheduler, progress.say, lambda rows: progress.update(f"{rows:,} rows")
        )
        tally = enrichment.run(location, output)
    where = "" if output.location == "-" else f" to {redacted(output.location)}"
    counts = tally.counts
    note(f"Wrote {counted(counts.rows, 'row')}{where} in {time.monotonic() - started:.1f} s.")
    if incremental:
        kept = counts.rows - counts.predicted
        note(f"Predicted {counted(counts.predicted, 'row')}, and kept the answers of {kept:,}.")
    if disagreements:
        _write_disagreements(tally, extractor, confidence, disagreements)
    _print_notes(tally, mapping)
    if fill:
        _print_filled(tally.fill, confidence)


def _typed_title(location: str, title: str | None) -> str | None:
    """The title to enrich, or None where the input is a file."""
    if title is not None and location != "-":
        raise click.UsageError("Give INPUT or --title, not both.")
    if not re.search(LOOKS_LIKE_A_FILE, location) and not os.path.exists(location):
        return location
    if title is None and location == "-" and sys.stdin.isatty():
        raise ShelfwiseError('Give a file or a title, as in: shelfwise extract "Sony Turntable - PSLX350H"')
    return title


def _write_one(row: pl.DataFrame, output: Output) -> None:
    from shelfwise.model.extractor import as_records

    if output.location == "-" and not output.format:
        print(json.dumps(as_records(row)[0], indent=2, ensure_ascii=False))
    else:
        output.write([row])


def _write_disagreements(tally: Tally, extractor: Extractor, confidence: float, location: str) -> None:
    import polars as pl

    from shelfwise.io.writers import Output
    from shelfwise.training.review.disagreements import with_second_opinions

    with showing_progress():
        found = with_second_opinions(pl.concat(tally.disagreements), pl.concat(tally.labelled), extractor, confidence)
    Output(location).write([found.sort("score", "line", descending=[True, False])])
    note(f"Listed {counted(len(found), 'disagreement')} in {location}.")


def _print_notes(tally: Tally, mapping: TaxonomyMap | None) -> None:
    if tally.counts.untitled:
        note(f"Rows with no title, and so no predictions: {tally.counts.untitled:,}.")
    if tally.escaped:
        note(f"Cells that a spreadsheet could run, and that so begin with an apostrophe: {tally.escaped:,}.")
    if tally.renamed:
        note(f"The input has its own {', '.join(tally.renamed)}, so the new columns end in a number.")
    if mapping and mapping.lacking:
        note(f"The mapping lacks {counted(len(mapping.lacking), 'predicted path')}. The commonest:")
        for path, rows in mapping.lacking.most_common(LACKING_PATHS_SHOWN):
            note(f"{rows:>9,}  {path}")


def _print_filled(tally: FillTally, confidence: float) -> None:
    counts = ", ".join(f"{count:,} in {column}" for column, count in tally.filled.most_common())
    note(f"Cells filled, with a score of {confidence} or more: {counts or 'none'}.")
    for reason, count in tally.left.most_common():
        note(f"Cells left {reason}: {count:,}.")
    for line in tally.notes:
        note(line)


@click.command(short_help="Enrich what is new in a folder or a table, and report any drift.")
@click.argument("location", metavar="INPUT")
@click.option(
    "-o", "--output", required=True, metavar="OUTPUT", help="A folder for a folder, and else a table or file."
)
def enrich(location: str, output: str) -> None:
    """Enrich each file in a folder, or each row of a table or file, that the current model has not."""
    from shelfwise.workspace.secrets import without_secrets
    from shelfwise.workspace.setup import run_flow

    run_flow("enrich", without_secrets(location), without_secrets(output))


@click.command()
@click.argument("location", metavar="INPUT")
@model_option
@json_option
@encoding_option
@column_options
def evaluate(location: str, model: str, as_json: bool, encoding: str | None, columns: Columns) -> None:
    """Score a model on your own labelled file.

    INPUT has titles, and brands, categories or attributes.
    """
    from shelfwise.model.extractor import Extractor
    from shelfwise.training.labelled_file import evaluate_file

    scores = evaluate_file(Extractor.load(model), location, columns, encoding)
    if as_json:
        print(json.dumps(scores, indent=1))
    else:
        print(as_table([{"score": name, "value": value} for name, value in scores.items()]))
    if scores.get("rows_seen_in_training"):
        note(f"The model learned from {scores['rows_seen_in_training']:,} of these titles, which flatters its scores.")


@click.command()
@model_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The default is this machine only.")
@click.option("--port", default=8000, show_default=True)
def serve(model: str, host: str, port: int) -> None:
    """Answer over HTTP, with a page to try titles on."""
    from shelfwise.service.app import run

    run(Path(model), host, port)


COMMANDS = [extract, enrich, evaluate, serve]
