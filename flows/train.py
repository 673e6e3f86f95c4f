"""Run the pipeline, then promote the result if the gate allows."""

import json
import time
import urllib.request
from dataclasses import asdict
from pathlib import Path
from typing import Any

import flows  # noqa: F401 - sets Prefect up, also where a worker loads this file by its path

# isort: split
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from flows.dvc_commands import reproduce, stale_stages
from flows.server import require_server
from shelfwise.cli.progress import Progress
from shelfwise.enrich.manifest import read_manifest
from shelfwise.errors import NotPromoted, PassingFault, ShelfwiseError, exit_on_error
from shelfwise.pipeline.graph import declared_stages
from shelfwise.pipeline.layout import CANDIDATE
from shelfwise.pipeline.lock import workspace_lock
from shelfwise.workspace import overview
from shelfwise.workspace.promotion import Outcome, promote_candidate, unchanged
from shelfwise.workspace.promotion_params import PromotionParams
from shelfwise.workspace.settings import update_params
from shelfwise.workspace.setup import remember_python

RETRY_SECONDS = [2.0, 30.0]
WEBHOOK_SECONDS = 15
progress = Progress()


def is_passing(_task: Any, _run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), PassingFault)


@task(
    task_run_name="{stage}",
    cache_policy=NO_CACHE,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=is_passing,
)
def run_stage(stage: str, may_be_stale: bool) -> None:
    log, started, last = get_run_logger(), time.monotonic(), "up to date"

    def show(line: str) -> None:
        nonlocal last
        log.info(line)
        last = "up to date" if "didn't change" in line else "restored from DVC's cache" if "is cached" in line else line
        (progress.say if line.startswith(("training on", "resuming")) else progress.update)(f"{stage:<17}{line}")

    if may_be_stale:
        try:
            reproduce(stage, show)
        except PassingFault as fault:
            progress.say(str(fault))
            raise
        progress.say(f"{stage:<17}{last[:80]} ({time.monotonic() - started:.0f} s)")


@task(cache_policy=NO_CACHE)
def promote() -> Outcome:
    outcome = unchanged()
    if not outcome:
        from shelfwise.report.page import write_report

        outcome = promote_candidate()
        get_run_logger().info(f"report: {write_report()}")
    manifest = read_manifest(CANDIDATE, verify=False)
    create_table_artifact(overview.count_rows(manifest["data"]["counts"]), "shelfwise-counts")
    create_table_artifact(overview.score_rows(manifest), "shelfwise-scores")
    get_run_logger().info(str(outcome))
    return outcome


def notify(outcome: dict[str, Any]) -> None:
    """A webhook that is down must not change how the run ends."""
    try:
        if url := PromotionParams.load().webhook:
            body = json.dumps({"workspace": Path.cwd().name, **outcome}).encode()
            urllib.request.urlopen(
                urllib.request.Request(url, body, {"Content-Type": "application/json"}), timeout=WEBHOOK_SECONDS
            ).close()
    except (OSError, ShelfwiseError) as error:
        progress.say(f"The webhook was not told: {error}")


@flow(name="shelfwise-train")
def train() -> None:
    with workspace_lock():
        try:
            remember_python()
            update_params([], [])
            stale, behind = stale_stages(), False
            for stage in declared_stages():
                behind = behind or stage in stale
                run_stage(stage, behind)
            outcome = promote()
        except Exception as error:
            notify({"status": "failed", "text": str(error)})
            raise
        manifest = read_manifest(CANDIDATE, verify=False)
    notify({**asdict(outcome), "text": str(outcome), "scores": manifest["scores"]})
    if outcome.status != "unchanged":
        tables = map(
            overview.as_table, (overview.count_rows(manifest["data"]["counts"]), overview.score_rows(manifest))
        )
        print("", *(f"{table}\n" for table in tables), *overview.notes(manifest), sep="\n")
    if outcome.status == "kept back":
        raise NotPromoted(str(outcome))
    print(outcome)


if __name__ == "__main__":
    with exit_on_error():
        progress.update("starting Prefect")
        require_server()
        train()
