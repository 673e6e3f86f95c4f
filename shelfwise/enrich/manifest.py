"""model.json, which makes a model folder describe and verify itself."""

from pathlib import Path
from typing import Any

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import read_json, write_json
from shelfwise.files.hashing import content_hash

MANIFEST_FILE = "model.json"
FORMAT_VERSION = 1
# The keys of the titles that a model learned from, so that no comparison scores it on them.
LEARNED_TITLES_FILE = "learned_titles.npy"


def write_manifest(folder: Path, facts: dict[str, Any]) -> None:
    files = {
        path.relative_to(folder).as_posix(): content_hash([path])
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    write_json(folder / MANIFEST_FILE, {"format_version": FORMAT_VERSION, **facts, "files": files})


def read_manifest(folder: Path, verify: bool = True) -> dict[str, Any]:
    if not (folder / MANIFEST_FILE).is_file():
        raise ShelfwiseError(f"There is no model at {folder}. Run 'shelfwise train' first, or give a model's folder.")
    try:
        manifest: dict[str, Any] = read_json(folder / MANIFEST_FILE)
        if manifest["format_version"] > FORMAT_VERSION:
            raise ShelfwiseError(
                f"The model at {folder} has format {manifest['format_version']}, and this Shelfwise reads up to "
                f"format {FORMAT_VERSION}. Upgrade Shelfwise."
            )
        files, _ = dict(manifest["files"]), manifest["params"]
    except (ValueError, KeyError, TypeError) as error:
        raise ShelfwiseError(f"The model at {folder} is damaged: {MANIFEST_FILE} cannot be read.") from error
    for name, expected in files.items() if verify else ():
        if not (folder / name).is_file() or content_hash([folder / name]) != expected:
            fault = "has changed" if (folder / name).exists() else "is missing"
            raise ShelfwiseError(f"The model at {folder} is damaged: {name} {fault}. Copy the folder again.")
    return manifest
