"""Commands that make and switch models."""

import argparse
import contextlib
import json
import os
import shlex
from pathlib import Path

from shelfwise.cli.options import Commands, Options, add_json, command
from shelfwise.errors import NotPromoted, ShelfwiseError


def add_commands(commands: Commands) -> None:
    parser = command(commands, init)
    parser.add_argument("folder", metavar="DIR", type=Path)
    _add_settings(parser)

    parser = command(commands, train)
    _add_settings(parser)
    parser.add_argument("--stage", help="run an optional stage instead: train-compressor or train-pointer-generator")

    parser = command(commands, schedule)
    parser.add_argument("--cron", required=True, help="when to retrain, such as '0 3 * * 1' for Mondays at 03:00")
    parser.add_argument("--timezone", default="UTC", help="such as Europe/Paris (default: %(default)s)")
    parser.add_argument("--port", type=int, default=4200, help="for the local Prefect server (default: %(default)s)")
    parser.add_argument("--enrich", nargs=2, metavar=("FOLDER", "OUTPUT"), help="also enrich the new files in a folder")
    parser.add_argument(
        "--enrich-cron", default="*/10 * * * *", metavar="CRON", help="when to look for them (default: %(default)s)"
    )

    add_json(command(commands, models))

    parser = command(commands, promote)
    parser.add_argument("version", nargs="?", help="a stored version, which goes in without the gate")
    parser.add_argument("--force", action="store_true", help="skip the gate")

    command(commands, rollback).add_argument(
        "version", nargs="?", help="default: the one in use before the current one"
    )


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source", action="append", default=[], metavar="PATH|URL|NAME",
        help="a file, folder, URL or dump such as amazon-2023:All_Beauty; repeat it for several; saved to params.yaml",
    )  # fmt: skip
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="such as ner.epochs=5; saved to params.yaml"
    )


def init(options: Options) -> None:
    """Lay out a new workspace."""
    from shelfwise.workspace import setup
    from shelfwise.workspace.settings import update_params

    sources = [
        os.path.relpath(source, options.folder) if _is_inside(source, options.folder) else _from_anywhere(source)
        for source in options.source
    ]
    with setup.laying_out(options.folder), contextlib.chdir(options.folder):
        update_params(sources, options.set)
        setup.remember_python()
    setup.start_history(options.folder)
    print(f"The workspace is ready. Next:\n  cd {shlex.quote(str(options.folder))}\n  shelfwise train")


def _is_inside(source: str, folder: Path) -> bool:
    return Path(source).exists() and Path(source).resolve().is_relative_to(folder.resolve())


def _from_anywhere(source: str) -> str:
    return os.path.abspath(source) if Path(source).exists() else source


def train(options: Options) -> None:
    """Run the pipeline, and promote the model if it is no worse than the current one.

    Exit codes: 0 done, 2 bad input, 3 trained but not promoted, 4 another run is going, 75 a passing fault.
    """
    from shelfwise.pipeline.graph import declare_optional_stage
    from shelfwise.workspace.settings import update_params
    from shelfwise.workspace.setup import in_workspace, run_flow, run_module

    with in_workspace():
        update_params(options.source, options.set)
        if options.stage:
            run_module("dvc", "repro", declare_optional_stage(options.stage))
        run_flow("train")


def schedule(options: Options) -> None:
    """Retrain on a schedule, until stopped."""
    from shelfwise.workspace.setup import require_workspace, run_flow

    require_workspace()
    inbox, output = options.enrich or (None, None)
    plan = {
        "cron": options.cron,
        "timezone": options.timezone,
        "port": options.port,
        "enrich_cron": options.enrich_cron,
    }
    run_flow("schedule", json.dumps(plan | {"inbox": inbox, "output": output}))


def models(options: Options) -> None:
    """List the stored versions, with their scores, data and params."""
    from shelfwise.workspace import overview, store

    versions = store.describe_versions()
    if options.json:
        print(json.dumps(versions, indent=1))
    elif versions:
        print(overview.as_table(overview.version_rows(versions)))
        for each in versions:
            if each["status"] == "kept back":
                print(f"{each['version']} was kept back: {each['reason']}.")
    else:
        print("There are no models yet. Make one with: shelfwise train")


def promote(options: Options) -> None:
    """Put models/candidate through the gate, as after a plain `dvc repro`, or make a stored version current."""
    from shelfwise.pipeline.layout import CANDIDATE
    from shelfwise.workspace import promotion, store
    from shelfwise.workspace.setup import in_workspace

    with in_workspace():
        if options.version:
            print(f"{promotion.switch_to(options.version, 'promoted by hand')} is now the current model.")
        elif not CANDIDATE.exists():
            raise ShelfwiseError("There is no candidate. Make one with 'dvc repro' or 'shelfwise train'.")
        elif store.current_version() and store.version_of(CANDIDATE) == store.current_version():
            print(f"The candidate is already the current model, {store.current_version()}.")
        elif (outcome := promotion.promote_candidate(options.force)).status == "kept back":
            raise NotPromoted(str(outcome))
        else:
            print(outcome)


def rollback(options: Options) -> None:
    """Go back to an earlier model."""
    from shelfwise.workspace.promotion import switch_to
    from shelfwise.workspace.setup import in_workspace

    with in_workspace():
        print(f"{switch_to(options.version, 'rolled back')} is now the current model.")
