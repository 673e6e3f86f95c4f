"""One run at a time. The kernel holds the lock, so it ends with its process, however that ends."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from shelfwise.errors import Busy
from shelfwise.pipeline.layout import SCRATCH

HOLDER = "SHELFWISE_LOCK_HOLDER"


@contextmanager
def workspace_lock(name: str = "run") -> Iterator[None]:
    """A process may take it twice, and keeps it through `exec`."""
    mine = f"{name} {os.getpid()}"
    if os.environ.get(HOLDER) == mine:
        yield
        return
    SCRATCH.mkdir(exist_ok=True)
    with (SCRATCH / f"{name}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy("Another run is using this workspace. Try again when it has ended.") from None
        os.set_inheritable(file.fileno(), True)
        os.environ[HOLDER] = mine
        try:
            yield
        finally:
            del os.environ[HOLDER]


def stop_with_lock_holder() -> None:
    """A stage must not outlive the run that started it, or it would overlap with the next one."""

    def wait() -> None:
        with (SCRATCH / "run.lock").open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            os._exit(1)

    if HOLDER in os.environ:
        threading.Thread(target=wait, daemon=True).start()
