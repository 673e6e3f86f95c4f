"""Progress on standard error: one line that is redrawn on a terminal, and a line now and then in a log."""

import shutil
import sys
import time

LOG_SECONDS = 10


class Progress:
    def __init__(self) -> None:
        self._shown = time.monotonic()

    def update(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text[: shutil.get_terminal_size().columns - 1]}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._shown > LOG_SECONDS:
            self.say(text)

    def say(self, text: str) -> None:
        """A line that stays."""
        self._shown = time.monotonic()
        print("\r\x1b[K" * sys.stderr.isatty() + text, file=sys.stderr, flush=True)
