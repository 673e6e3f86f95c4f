"""From a candidate to a stored version, and, if the gate allows, to the current model."""

from dataclasses import dataclass, field
from typing import Literal

from shelfwise.enrich.manifest import read_manifest
from shelfwise.errors import ShelfwiseError
from shelfwise.pipeline.layout import CANDIDATE, CURRENT
from shelfwise.workspace import store
from shelfwise.workspace.promotion_params import PromotionParams


@dataclass(frozen=True)
class Outcome:
    status: Literal["promoted", "kept back", "unchanged"]
    version: str
    reason: str
    comparison: dict[str, tuple[float, float]] = field(default_factory=dict)

    def __str__(self) -> str:
        if self.status == "kept back":
            way_out = f"To use it anyway, run: shelfwise promote {self.version}"
            return f"{self.version} was kept but not promoted: {self.reason}. {way_out}"
        return (
            f"{self.version} is now the current model: {self.reason}."
            if self.status == "promoted"
            else f"Nothing is new: {self.reason}."
        )


def unchanged() -> Outcome | None:
    """A candidate is judged once, so that a scheduled run neither repeats a refusal nor undoes a rollback."""
    judged = [event for event in store.events() if event.action != "switched to"]
    if not (judged and CURRENT.exists() and judged[-1].model == store.identity(CANDIDATE)):
        return None
    last = judged[-1]
    return Outcome(
        "unchanged",
        last.version,
        f"{last.version} was {last.action} on {last.time[:10]}, and {store.current_version()} is current",
    )


def promote_candidate(force: bool = False) -> Outcome:
    from shelfwise.workspace.gate import Verdict, decide

    params = PromotionParams.load()
    read_manifest(CANDIDATE)
    verdict = Verdict(True, "the gate was skipped") if force else decide(CANDIDATE, CURRENT, params)
    version = store.add(CANDIDATE)
    if verdict.passed:
        store.make_current(version)
    status: Literal["promoted", "kept back"] = "promoted" if verdict.passed else "kept back"
    store.record(version, status, verdict.reason, verdict.comparison)
    store.prune(params.keep_versions)
    return Outcome(status, version, verdict.reason, verdict.comparison)


def switch_to(version: str | None, reason: str) -> str:
    """Make a stored version current. With none given, go back one."""
    version = version or store.previous_version()
    if not version:
        raise ShelfwiseError("There is no earlier version to go back to. 'shelfwise models' lists them.")
    version = f"v{version.removeprefix('v')}"
    store.make_current(version)
    store.record(version, "switched to", reason)
    return version
