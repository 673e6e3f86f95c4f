"""Options that several commands share."""

import argparse
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shelfwise.files.columns import Columns
    from shelfwise.files.writers import Output

Commands = Any  # what `add_subparsers` returns has no public name
Options = argparse.Namespace
ROLES = ("title", "description", "brand", "category", "attributes", "id")


def command(commands: Commands, run: Callable[[Options], None], name: str | None = None) -> argparse.ArgumentParser:
    """A command named and described by its function."""
    description = run.__doc__ or ""
    parser: argparse.ArgumentParser = commands.add_parser(
        name or run.__name__, help=description.splitlines()[0], description=description
    )
    parser.set_defaults(run=run)
    return parser


def whole_number(text: str) -> int:
    if not text.isdigit() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 to 1")
    return float(text)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="models/current", metavar="DIR", help="a model's folder (default: %(default)s)"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_columns(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input, where it cannot be told from the file")
    for role in ROLES:
        group.add_argument(f"--{role}-column", metavar="NAME")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1250")


def columns_of(options: Options) -> "Columns":
    from shelfwise.files.columns import Columns

    return Columns({role: name for role in ROLES if (name := getattr(options, f"{role}_column"))})


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        help="a .csv, .tsv, .xlsx, .parquet or .jsonl file or URL (default: standard output)",
    )
    parser.add_argument(
        "--format", choices=["csv", "tsv", "xlsx", "parquet", "jsonl"], help="where the output's name does not say"
    )
    parser.add_argument(
        "--raw-csv", action="store_true", help="put no apostrophe before cells that a spreadsheet would run as formulas"
    )


def output_of(options: Options) -> "Output":
    from shelfwise.files.writers import Output

    return Output(options.output, options.format, not options.raw_csv)


def note(text: str) -> None:
    print(text, file=sys.stderr)
