"""The `shelfwise` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from shelfwise import __version__
from shelfwise.cli import enriching, looking, prose, training
from shelfwise.errors import exit_on_error


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("shelfwise", description="Turn messy product listings into structured data.")
    parser.add_argument("--version", action="version", version=f"shelfwise {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for group in (training, enriching, looking, prose):
        group.add_commands(commands)
    parser.set_defaults(run=lambda _: parser.print_help())
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as the files are, whatever the locale
    with exit_on_error():
        options.run(options)
