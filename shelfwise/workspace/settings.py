"""Change params.yaml, and refuse a change that no stage would accept."""

import importlib
import sys
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import replacing
from shelfwise.params import PARAMS_FILE, Section, did_you_mean, read_yaml, round_trip_yaml
from shelfwise.pipeline.graph import declare_embeddings
from shelfwise.pipeline.sources import declare_sources, require_source

# Each section is defined beside the code that uses it.
SECTIONS = {
    "parse": "stages.parse.Params",
    "trim": "stages.trim.Params",
    "supplement": "stages.supplement.Params",
    "tag": "stages.tag.Params",
    "tokenizer": "stages.train_tokenizer.Params",
    "training": "shelfwise.neural.plan.TrainingParams",
    "classifier": "shelfwise.category.params.ClassifierParams",
    "ner": "shelfwise.entities.params.NerParams",
    "brands": "shelfwise.entities.spellings.BrandParams",
    "summary": "shelfwise.enrich.summary.SummaryParams",
    "compressor": "stages.train_compressor.Params",
    "pointer_generator": "shelfwise.prose.generation.writer.WriterParams",
    "promotion": "shelfwise.workspace.promotion_params.PromotionParams",
    "cluster": "shelfwise.pipeline.shards.ClusterParams",
}


def section_type(name: str) -> type[Section]:
    if name not in SECTIONS:
        raise ShelfwiseError(f"Unknown params section '{name}'. {did_you_mean(name, SECTIONS)}")
    if "" not in sys.path:
        sys.path.insert(0, "")  # the stages are in the workspace
    module, _, kind = SECTIONS[name].rpartition(".")
    return getattr(importlib.import_module(module), kind)


def update_params(sources: Sequence[str], assignments: Sequence[str]) -> None:
    """Apply `--source` and `--set key=value`, check the whole file, and only then save it."""
    read_yaml(PARAMS_FILE)
    yaml = round_trip_yaml()
    params = yaml.load(PARAMS_FILE)
    changes = [_parse(assignment) for assignment in assignments]
    for keys, value in [*changes, *([(["parse", "sources"], list(sources))] if sources else [])]:
        place = params
        for key in keys[:-1]:
            if not isinstance(place.get(key), dict):
                place[key] = {}
            place = place[key]
        place[keys[-1]] = value
    checked = {name: section_type(name).check(values or {}).model_dump() for name, values in params.items()}
    if missing := SECTIONS.keys() - checked.keys():
        raise ShelfwiseError(f"{PARAMS_FILE} lacks the section '{min(missing)}'.")
    for source in sources:
        require_source(source)
    if sources or assignments:
        with replacing(PARAMS_FILE) as partial:
            yaml.dump(params, partial)
    declare_sources(checked["parse"]["sources"])
    declare_embeddings(checked["tokenizer"]["embeddings"])


def _parse(assignment: str) -> tuple[list[str], Any]:
    key, equals, text = assignment.partition("=")
    if not equals or "." not in key:
        raise ShelfwiseError(f"Write a setting as section.key=value, such as ner.epochs=5; not '{assignment}'.")
    try:
        return key.strip().split(".", 2), YAML(typ="safe").load(text)
    except YAMLError:
        return key.strip().split(".", 2), text
