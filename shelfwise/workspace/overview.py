"""A run's counts and scores as small tables, for the terminal and for Prefect."""

from collections.abc import Sequence
from typing import Any

Rows = list[dict[str, Any]]
HEADLINE_SCORES = [
    "root_accuracy",
    "path_accuracy",
    "macro_f1",
    "calibration_error",
    "brand_f1",
    "seen_brand_recall",
    "unseen_brand_recall",
    "attribute_f1",
    "cv_accuracy",
    "cv_root_auc",
]
SAMPLE_NOTE = (
    "These scores are on the synthetic sample. They show that the pipeline runs, and say nothing of real listings."
)


def count_rows(by_stage: dict[str, Any]) -> Rows:
    return [
        {"stage": stage, **{name: counts[name] for name in ("in", "added", "out", "rejected")}}
        | {"reasons": ", ".join(f"{count:,} {reason}" for reason, count in counts["reasons"].items())}
        for stage, counts in by_stage.items()
    ]


def score_rows(manifest: dict[str, Any]) -> Rows:
    scores = manifest["scores"]
    heading = f"on {scores['rows']:,} held-out rows"
    return [{"score": name, heading: scores[name]} for name in HEADLINE_SCORES if name in scores]


def version_rows(versions: Rows) -> Rows:
    """Each version's params are given as their changes from the one before."""
    return [
        {
            "version": each["version"] + " *" * each["current"],
            "made": each["made"][:16].replace("T", " "),
            "status": "current" if each["current"] else each["status"],
            **{name.split("_")[0]: each["scores"].get(name) for name in ("root_accuracy", "path_accuracy", "brand_f1")},
            "data": each["data_hash"][:8],
            "params": ", ".join(changed_params(before["params"], each["params"]))
            or ("same" if before is not each else ""),
        }
        for before, each in zip([versions[0], *versions], versions, strict=False)
    ]


def changed_params(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    changes = ((section, key, value) for section, values in new.items() for key, value in (values or {}).items())
    return [f"{section}.{key}={value}" for section, key, value in changes if (old.get(section) or {}).get(key) != value]


def notes(manifest: dict[str, Any]) -> list[str]:
    skipped = [f"There is no {part} model, because {reason}." for part, reason in manifest["skipped"].items()]
    return skipped + [SAMPLE_NOTE] * ("data/sample/" in str(manifest["params"]["parse"].get("sources")))


def as_table(rows: Sequence[dict[str, Any]]) -> str:
    """Plain columns, with numbers on the right."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *([_cell(row.get(name)) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = [str.rjust if any(isinstance(row.get(name), int | float) for row in rows) else str.ljust for name in names]
    return "\n".join(
        "  ".join(side(cell, width) for cell, width, side in zip(line, widths, sides, strict=True)).rstrip()
        for line in lines
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else printable(str(value))


def printable(text: str) -> str:
    """A listing's text must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
