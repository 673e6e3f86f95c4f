"""What dvc.yaml says of the stages."""

import hashlib
from pathlib import Path
from typing import Any

import polars as pl

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import replacing
from shelfwise.params import PARAMS_FILE, did_you_mean, read_yaml, round_trip_yaml

PIPELINE_FILE = Path("dvc.yaml")
OPTIONAL_STAGES_FILE = Path("stages/optional.yaml")
TEXT_PIPELINE_FILE = Path("text/dvc.yaml")


def declared_stages() -> dict[str, Any]:
    return read_yaml(PIPELINE_FILE)["stages"]


def declared_dependencies(stage: str) -> list[str]:
    stages = declared_stages()
    return (stages if stage in stages else read_yaml(OPTIONAL_STAGES_FILE)["stages"])[stage]["deps"]


def code_fingerprint(stage: str) -> str:
    """Changes with any module that the stage declares."""
    modules = [Path(path) for path in declared_dependencies(stage) if path.endswith(".py")]
    return hashlib.sha256(pl.__version__.encode() + b"".join(map(Path.read_bytes, modules))).hexdigest()


def declare_inputs(stage: str, files: list[str]) -> None:
    """Set the stage's dependencies that come from params. They stand before its code."""
    yaml = round_trip_yaml()
    pipeline = yaml.load(PIPELINE_FILE)
    declared = pipeline["stages"][stage]["deps"]
    fixed = [path for path in declared if path.endswith(".py") or path == "data/tag"]
    if declared != files + fixed:
        pipeline["stages"][stage]["deps"] = files + fixed
        with replacing(PIPELINE_FILE) as partial:
            yaml.dump(pipeline, partial)


def declare_optional_stage(stage: str) -> str:
    """Returns DVC's address of the stage."""
    offered = read_yaml(OPTIONAL_STAGES_FILE)["stages"]
    if stage not in offered:
        raise ShelfwiseError(f"There is no optional stage '{stage}'. {did_you_mean(stage, offered)}")
    declared = read_yaml(TEXT_PIPELINE_FILE)["stages"] if TEXT_PIPELINE_FILE.exists() else {}
    with replacing(TEXT_PIPELINE_FILE) as partial:
        round_trip_yaml().dump({"vars": [f"../{PARAMS_FILE}"], "stages": declared | {stage: offered[stage]}}, partial)
    return f"{TEXT_PIPELINE_FILE}:{stage}"


def declare_embeddings(embeddings: str) -> None:
    declare_inputs("train-tokenizer", [embeddings] if Path(embeddings).exists() else [])
