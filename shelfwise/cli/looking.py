"""Commands that show what a run did."""

import json
import sys
from pathlib import Path

from shelfwise.cli.options import Commands, Options, add_json, command, whole_number
from shelfwise.errors import ShelfwiseError


def add_commands(commands: Commands) -> None:
    parser = command(commands, inspect)
    parser.add_argument("stage", nargs="?", metavar="STAGE", help="default: the counts of every data stage")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--id", help="follow one product through every stage")
    mode.add_argument("--sql", help="query the tables parse, normalize, trim, supplement, tag, rejects and predictions")
    mode.add_argument("--reason", help="show the rows that the stage rejected for this reason")
    mode.add_argument(
        "--conll",
        choices=["train", "validation", "test", "unseen_brand", "all"],
        help="print a split's tagged titles as CoNLL",
    )
    parser.add_argument(
        "-n", "--rows", type=whole_number, help="how many rows to show (default: 5, or 1,000 with --sql)"
    )
    add_json(parser)

    command(commands, report).add_argument("-o", "--output", type=Path, help="default: reports/runs/VERSION.html")


def inspect(options: Options) -> None:
    """Show a stage's schema, counts, rows and rejects, or follow one product."""
    from shelfwise.inspection import display, queries
    from shelfwise.workspace.setup import require_workspace

    require_workspace()
    if options.conll:
        sys.stdout.writelines(queries.conll(options.conll))
        return
    if options.reason and not options.stage:
        raise ShelfwiseError("Name the stage too, as in: shelfwise inspect trim --reason duplicate_id")
    if options.sql:
        found, show = queries.run_sql(options.sql, options.rows), display.table
    elif options.id:
        found, show = queries.follow(options.id), display.journeys
    elif options.stage:
        found = queries.describe(options.stage, options.rows or 5, options.reason)
        show = display.stage
    else:
        found, show = queries.funnel(), display.table
    print(json.dumps(found, indent=1, ensure_ascii=False, default=str) if options.json else show(found))


def report(options: Options) -> None:
    """Write an HTML page about the latest run."""
    from shelfwise.report.page import write_report
    from shelfwise.workspace.setup import require_workspace

    require_workspace()
    print(write_report(options.output))
