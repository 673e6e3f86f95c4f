"""Lay out a workspace, and run its own code."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import remove, replacing
from shelfwise.params import PARAMS_FILE
from shelfwise.pipeline.layout import SCRATCH
from shelfwise.pipeline.lock import workspace_lock

PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries these inside the package. In a checkout they stand beside it.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parent
TEMPLATE_PATHS = [
    "stages",
    "flows",
    "data/sample",
    "dvc.yaml",
    "params.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
]


@contextmanager
def laying_out(folder: Path) -> Iterator[None]:
    """Copy the pipeline with its code, so that the workspace's history records what made each model.

    If the block fails, the copies go again.
    """
    copies = {folder / name: TEMPLATE / name for name in TEMPLATE_PATHS} | {folder / PACKAGE.name: PACKAGE}
    if taken := [str(path) for path in copies if path.exists()]:
        raise ShelfwiseError(f"{folder} already has {', '.join(taken[:3])}. Give a new or empty folder.")
    try:
        for target, source in copies.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", "template"))
            else:
                shutil.copyfile(source, target)
        yield
    except BaseException:
        for target in copies:
            remove(target)
        raise


def start_history(folder: Path) -> None:
    """DVC's experiments and diffs need a Git repository with a commit."""

    def git(*words: str) -> bool:
        return subprocess.run(["git", "-C", str(folder), *words], capture_output=True, check=False).returncode == 0

    if (folder / ".git").exists():
        return
    git("init")
    for setting, default in {"user.name": "Shelfwise", "user.email": "shelfwise@localhost"}.items():
        if not git("config", setting):
            git("config", setting, default)
    git("add", "--", PACKAGE.name, *TEMPLATE_PATHS)
    git("commit", "--message", "Start a Shelfwise workspace")


def require_workspace() -> None:
    if not (Path("dvc.yaml").exists() and PARAMS_FILE.exists()):
        raise ShelfwiseError("This folder is not a workspace. Go to one, or make one with: shelfwise init DIR")


@contextmanager
def in_workspace() -> Iterator[None]:
    """For a command that changes the workspace."""
    require_workspace()
    with workspace_lock():
        yield


def remember_python() -> None:
    """stages/run.sh reads this, so that `dvc repro` works without the environment being activated."""
    SCRATCH.mkdir(exist_ok=True)
    with replacing(SCRATCH / "python") as partial:
        partial.write_text(sys.executable)


def run_flow(module: str, *arguments: str) -> NoReturn:
    """Become the workspace's own flow, which imports the workspace's own copy of the code."""
    run_module(f"flows.{module}", *arguments)


def run_module(module: str, *arguments: str) -> NoReturn:
    remember_python()
    sys.stdout.flush()
    os.execv(sys.executable, [sys.executable, "-m", module, *arguments])
