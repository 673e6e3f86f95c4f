"""From the sources that params.yaml names to files on disk."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import replacing, write_json
from shelfwise.files.download import download, download_path
from shelfwise.files.opening import WEB, is_url, url_filesystem
from shelfwise.pipeline.graph import declare_inputs

DOWNLOADS = Path("data/downloads")
SNAP = "https://snap.stanford.edu/data/amazon/productGraph"
MCAULEY_LAB = "https://mcauleylab.ucsd.edu/public_datasets/data"
DUMP_URLS = {
    "2014": f"{SNAP}/categoryFiles/meta_{{}}.json.gz",
    "2018": f"{MCAULEY_LAB}/amazon_v2/metaFiles2/meta_{{}}.json.gz",
    "2023": f"{MCAULEY_LAB}/amazon_2023/raw/meta_categories/meta_{{}}.jsonl.gz",
}
# What a folder of data also holds: notes, hidden files, spreadsheets' lock files and DVC's pointers.
NOT_DATA = re.compile(r"(?i)^(?:[._~]|readme|licen[cs]e)|\.(?:md|dvc|partial)$")


@dataclass(frozen=True)
class SourceFile:
    name: str  # as rows and messages give it
    path: Path

    def fingerprint(self) -> str:
        """Changes when the file does, by the same signs that DVC trusts."""
        status = self.path.stat()
        return f"{self.name} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def source_url(source: str) -> str | None:
    """The address behind a URL or a dump's name, or None for a local path."""
    if is_url(source):
        return source
    if source == "amazon-2014":
        return f"{SNAP}/metadata.json.gz"
    named = re.fullmatch(r"amazon-(\d{4})(?::(.*))?", source)
    if not named:
        return None
    year, category = named.groups()
    if year not in DUMP_URLS or not category:
        raise ShelfwiseError(
            f"Name a dump as amazon-YEAR:CATEGORY, with a year of {', '.join(DUMP_URLS)}; not {source}."
        )
    return DUMP_URLS[year].format(re.sub(r"[\s,]+", "_", category.strip().replace("&", "and")))


def require_source(source: str) -> None:
    if not (source_url(source) or Path(source).exists()):
        raise ShelfwiseError(
            f"The source {source} does not exist. Give a file, a folder, a URL or amazon-YEAR:CATEGORY."
        )


def source_files(sources: Sequence[str]) -> list[SourceFile]:
    """Every file of the sources, downloading those that are not here yet."""
    files: dict[Path, SourceFile] = {}
    for source in sources:
        found = list(_files_of(source))
        if not found:
            raise ShelfwiseError(f"The source {source} holds no data files.")
        files = files | {file.path.resolve(): file for file in found if file.path.resolve() not in files}
    return list(files.values())


def data_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if path.is_file() and _is_data(path.relative_to(folder))]


def _is_data(relative: Path) -> bool:
    return not any(NOT_DATA.search(part) for part in relative.parts)


def _files_of(source: str) -> Iterator[SourceFile]:
    url, path = source_url(source), Path(source)
    if url and url.startswith(WEB):
        yield SourceFile(source, download(url, DOWNLOADS))
    elif url:
        yield from _objects(url)
    elif path.is_dir():
        yield from (SourceFile(str(file), file) for file in data_files(path))
    else:
        require_source(source)
        yield SourceFile(source, path)


def _objects(url: str) -> Iterator[SourceFile]:
    """Mirror an object, or all under a prefix. An object is fetched again only when it has changed."""
    store, root = url_filesystem(url)
    for key in sorted(store.find(root)):
        if key == root or _is_data(Path(os.path.relpath(key, root))):
            name = store.unstrip_protocol(key)
            path = download_path(f"{name}#{store.ukey(key)}", DOWNLOADS)
            if not path.exists():
                with replacing(path) as partial, store.open(key) as remote, partial.open("wb") as local:
                    shutil.copyfileobj(remote, local)
            yield SourceFile(name, path)


def declare_sources(sources: Sequence[str]) -> None:
    """List the sources among parse's dependencies in dvc.yaml, which cannot take a list from params.yaml."""
    watched = [path for source in dict.fromkeys(sources) if (path := _watched(source))]
    declare_inputs("parse", watched)


def _watched(source: str) -> str | None:
    """A web address is fetched once and for all. An object store may change, so DVC watches a listing of it."""
    url = source_url(source)
    if not url:
        return source
    if url.startswith(WEB):
        return None
    store, root = url_filesystem(url)
    listing = download_path(url, DOWNLOADS).with_suffix(".listing")
    write_json(listing, {key: store.ukey(key) for key in sorted(store.find(root))})
    return str(listing)
