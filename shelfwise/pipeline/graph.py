"""What dvc.yaml says of the stages."""

import hashlib
from pathlib import Path
from typing import Any

import polars as pl

from shelfwise.params import read_yaml


def declared_stages(workspace: Path = Path()) -> dict[str, Any]:
    stages: dict[str, Any] = read_yaml(workspace / "dvc.yaml")["stages"]
    return stages


def code_fingerprint(stage: str) -> str:
    """Changes with any module that the stage declares."""
    modules = [Path(path) for path in declared_stages()[stage]["deps"] if path.endswith(".py")]
    return hashlib.sha256(pl.__version__.encode() + b"".join(map(Path.read_bytes, modules))).hexdigest()
