"""Drive DVC, and turn its failures into errors that name their cause."""

import json
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

from shelfwise.errors import ERROR_PREFIX, PassingFault, ShelfwiseError

DVC = [sys.executable, "-m", "dvc"]
CHATTER = re.compile(
    r"^(?:$|> |Running stage|Updating lock|Generating lock|To track|To enable|\s+(?:git add|dvc config)|Use `dvc)"
)
KEPT_LINES = 30
# DVC rewrites these in place, so a full disk or a kill can cut them short. It makes them again if they are gone.
RECORDS = [Path(".dvc/tmp/rwlock"), Path("dvc.lock")]


def stale_stages() -> set[str]:
    result = subprocess.run([*DVC, "status", "--json"], capture_output=True, text=True, check=False)
    if result.returncode:
        for record in RECORDS:
            if record.exists() and f"{record}'" in result.stderr:
                record.unlink()
                return stale_stages()
        raise _failure("dvc status", result.returncode, result.stderr.splitlines())
    return set(json.loads(result.stdout))


def reproduce(stage: str, show: Callable[[str], None]) -> None:
    last: deque[str] = deque(maxlen=KEPT_LINES)
    command = [*DVC, "repro", "--single-item", stage]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        for line in process.stdout or ():
            if not CHATTER.match(line):
                last.append(line.rstrip())
                if not line.lower().startswith(ERROR_PREFIX):
                    show(line.rstrip())
    if process.returncode:
        raise _failure(stage, process.returncode, list(last))


def _failure(stage: str, dvc_code: int, lines: list[str]) -> ShelfwiseError:
    output = "\n".join(lines)
    exited = re.search(r"exited with (-?\d+)", output)
    code = int(exited[1]) if exited else dvc_code
    own = [line.removeprefix(ERROR_PREFIX) for line in lines if line.startswith(ERROR_PREFIX)]
    if code in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return PassingFault(f"{stage} was killed, perhaps for lack of memory.")
    if code == ShelfwiseError.exit_code and own:
        return ShelfwiseError(f"{stage}: {own[-1]}")
    if code == PassingFault.exit_code or re.search("Unable to acquire lock|is busy", output):
        return PassingFault(f"{stage}: {own[-1] if own else 'another DVC command is running in this workspace.'}")
    return StageFailed(f"{stage}: {own[-1]}" if own else f"{stage} failed:\n{output}")


class StageFailed(ShelfwiseError):
    """Not the data's fault, and not likely to pass by itself: a full disk, say, or a bug."""

    exit_code = 1
