"""Tables and progress, for a terminal or a log."""

import io
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from rich.live import Live

LOG_SECONDS = 10
UNLIMITED_WIDTH = 10**7  # a table that is piped or logged must not be wrapped or cut


class Progress:
    """On standard error: one line that is redrawn on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._shown = time.monotonic()
        self._live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def update(self, text: str) -> None:
        if sys.stderr.isatty():
            self._redraw(text)
        elif time.monotonic() - self._shown > LOG_SECONDS:
            self.say(text)

    def say(self, text: str) -> None:
        """A line that stays."""
        self.clear()
        self._shown = time.monotonic()
        note(text)

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _redraw(self, text: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots", Text(printable(text), no_wrap=True, overflow="ellipsis"))
        if self._live is None:
            self._live = Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(spinner)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show what the library logs as one line of progress."""

    class Shown(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            progress.update(record.getMessage())

    library, handler = logging.getLogger("shelfwise"), Shown()
    library.addHandler(handler)
    library.setLevel(logging.INFO)
    try:
        with Progress() as progress:
            yield
    finally:
        library.removeHandler(handler)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def as_table(rows: Sequence[dict[str, Any]]) -> str:
    """Plain columns, with numbers on the right."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(row.get(name)) for name in names] for row in rows]
    table = Table(box=None, pad_edge=False)
    for number, name in enumerate(names):
        holds_numbers = any(isinstance(row.get(name), int | float) for row in rows)
        width = max(cell_len(text) for text in [name, *(line[number] for line in cells)])  # Rich measures slowly
        table.add_column(Text(printable(name)), justify="right" if holds_numbers else "left", width=width, no_wrap=True)
    for line in cells:
        table.add_row(*map(Text, line))
    rendered = io.StringIO()
    Console(file=rendered, width=UNLIMITED_WIDTH, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in rendered.getvalue().splitlines())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else printable(str(value))


def printable(text: str) -> str:
    """A listing's text must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
