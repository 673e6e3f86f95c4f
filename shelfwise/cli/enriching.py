"""Commands that use a model."""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from shelfwise.cli import options as shared
from shelfwise.cli.options import Commands, Options, command, note
from shelfwise.cli.progress import Progress
from shelfwise.errors import ShelfwiseError

if TYPE_CHECKING:
    from shelfwise.enrich.files import Summary
    from shelfwise.enrich.review import TaxonomyMap

LOOKS_LIKE_A_FILE = r"(?i)^\S*$|^[./~]|://|\.(?:csv|tsv|txt|xlsx?|parquet|jsonl?|ndjson|gz)$"
LACKING_PATHS_SHOWN = 20


def add_commands(commands: Commands) -> None:
    parser = command(commands, extract)
    given = parser.add_mutually_exclusive_group()
    given.add_argument(
        "input",
        nargs="?",
        default="-",
        metavar="INPUT",
        help="a file, a URL, - for standard input, or a title in quotes",
    )
    given.add_argument("--title", help="a title that could be taken for a file's name")
    shared.add_output(parser)
    shared.add_model(parser)
    parser.add_argument(
        "--top-k", type=shared.whole_number, default=0, metavar="K", help="add the K likeliest categories"
    )
    parser.add_argument(
        "--floor", type=shared.share, default=0, help="stop each category at its deepest level that is this likely"
    )
    parser.add_argument(
        "--taxonomy", metavar="FILE", help="map categories to your own, by a table with the columns 'from' and 'to'"
    )
    parser.add_argument(
        "--disagreements", metavar="FILE", help="list the rows whose own brand or category looks wrong, worst first"
    )
    parser.add_argument(
        "--confidence", type=shared.share, default=0.8, help="how sure a disagreement must be (default: %(default)s)"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: cluster.scheduler in params.yaml)"
    )
    shared.add_columns(parser)

    parser = command(commands, enrich)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER")

    parser = command(commands, evaluate)
    parser.add_argument("input", metavar="INPUT", help="a file with titles, and brands, categories or attributes")
    shared.add_model(parser)
    shared.add_json(parser)
    shared.add_columns(parser)

    parser = command(commands, serve)
    shared.add_model(parser)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s, this machine only")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")


def extract(options: Options) -> None:
    """Add a category, brand, attributes and summary to each listing."""
    from shelfwise.enrich.extractor import Extractor, as_records
    from shelfwise.enrich.files import Request, enrich_file
    from shelfwise.enrich.review import TaxonomyMap
    from shelfwise.files.writers import Output
    from shelfwise.memory import tune_memory
    from shelfwise.pipeline.shards import configured_scheduler

    is_typed = not re.search(LOOKS_LIKE_A_FILE, options.input) and not os.path.exists(options.input)
    title = options.input if is_typed else options.title
    if title is None and options.input == "-" and sys.stdin.isatty():
        raise ShelfwiseError('Give a file or a title, as in: shelfwise extract "Sony Turntable - PSLX350H"')
    output = shared.output_of(options)
    doubts = Output(options.disagreements) if options.disagreements else None
    for each in filter(None, (output, doubts)):
        each.refuse_to_overwrite(options.input, options.taxonomy, None if each is output else output.location)
    tune_memory()
    extractor = Extractor.load(options.model)
    taxonomy = TaxonomyMap(options.taxonomy) if options.taxonomy else None

    if title is not None:
        row = extractor.extract(title, top_k=options.top_k, floor=options.floor).drop("predicted_spans")
        row = taxonomy.add_to(row) if taxonomy else row
        if options.output == "-" and not options.format:
            print(json.dumps(as_records(row)[0], indent=2, ensure_ascii=False))
        else:
            output.write([row])
        return

    request = Request(
        shared.columns_of(options),
        options.encoding,
        options.top_k,
        options.floor,
        options.confidence if doubts else None,
    )
    progress, started = Progress(), time.monotonic()
    scheduler = options.scheduler or configured_scheduler()
    summary = enrich_file(
        extractor, options.input, output, request, taxonomy, scheduler, lambda rows: progress.update(f"{rows:,} rows")
    )
    where = "" if options.output == "-" else f" to {options.output}"
    progress.say(f"Wrote {summary.rows:,} rows{where} in {time.monotonic() - started:.1f} s.")
    if doubts:
        doubts.write([summary.worst_first()])
        note(f"Listed {len(summary.worst_first()):,} disagreements in {doubts.location}.")
    _print_notes(summary, taxonomy)


def _print_notes(summary: "Summary", taxonomy: "TaxonomyMap | None") -> None:
    if summary.untitled:
        note(f"Rows with no title, and so no predictions: {summary.untitled:,}.")
    if summary.renamed:
        note(f"The input has its own {', '.join(summary.renamed)}, so the new columns end in a number.")
    if taxonomy and taxonomy.lacking:
        note(f"The mapping lacks {len(taxonomy.lacking):,} predicted paths. The commonest:")
        for path, rows in taxonomy.lacking.most_common(LACKING_PATHS_SHOWN):
            note(f"{rows:>9,}  {path}")


def enrich(options: Options) -> None:
    """Enrich each new file in a folder, once, as a Prefect flow."""
    from shelfwise.workspace.setup import require_workspace, run_flow

    require_workspace()
    run_flow("enrich", options.folder, options.output)


def evaluate(options: Options) -> None:
    """Score a model on your own labelled file."""
    from shelfwise.enrich.extractor import Extractor
    from shelfwise.enrich.files import evaluate_file
    from shelfwise.workspace.overview import as_table

    scores = evaluate_file(Extractor.load(options.model), options.input, shared.columns_of(options), options.encoding)
    print(
        json.dumps(scores, indent=1)
        if options.json
        else as_table([{"score": name, "value": value} for name, value in scores.items()])
    )
    if scores.get("rows_seen_in_training"):
        note(f"The model learned from {scores['rows_seen_in_training']:,} of these titles, which flatters its scores.")


def serve(options: Options) -> None:
    """Answer over HTTP, with a page to try titles on."""
    from shelfwise.service.app import run

    run(Path(options.model), options.host, options.port)
