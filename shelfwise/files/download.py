"""Fetch a URL once, with progress, retries and resume."""

import hashlib
import http.client
import logging
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from shelfwise.errors import PassingFault, ShelfwiseError

log = logging.getLogger(__name__)

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = 60
CHUNK_BYTES = 2**20
PASSING_STATUSES = {408, 416, 429, 500, 502, 503, 504}


def download_path(url: str, folder: Path) -> Path:
    """The 2014 and 2018 dumps share file names, so the address is part of the name."""
    name = Path(urllib.parse.urlsplit(url).path).name or "download"
    return folder / f"{hashlib.sha256(url.encode()).hexdigest()[:8]}-{name}"


def download(url: str, folder: Path, pages: bool = False) -> Path:
    """Unless `pages` are wanted, a web page is taken for an error page, and is not kept."""
    path = download_path(url, folder)
    folder.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    failures = 0
    while not path.exists():
        before = _size(partial)
        try:
            _continue_download(url, partial, pages)
            partial.replace(path)
        except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code not in PASSING_STATUSES:
                raise ShelfwiseError(f"{url} answered {error.code} {error.reason}. Check the name.") from error
            failures = 1 if _size(partial) > before else failures + 1
            if failures == ATTEMPTS:
                cause = getattr(error, "reason", error)
                raise PassingFault(f"Could not download {url}: {cause}. The next run resumes it.") from error
            time.sleep(FIRST_PAUSE_SECONDS * 2 ** (failures - 1))
    return path


def _continue_download(url: str, partial: Path, pages: bool) -> None:
    # If-Range makes the server start again where the file has changed since the first bytes came.
    version = partial.with_suffix(".version")
    request = urllib.request.Request(url, headers={"User-Agent": "shelfwise"})
    if _size(partial):
        request.add_header("Range", f"bytes={_size(partial)}-")
        if version.exists() and version.read_text():
            request.add_header("If-Range", version.read_text())
    try:
        response = urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        if error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            partial.unlink()
        raise
    with response, partial.open("ab" if response.status == http.HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        if (
            not pages
            and response.headers.get_content_type() == "text/html"
            and response.peek(64).lstrip().startswith(b"<")
        ):
            raise ShelfwiseError(f"{url} answered with a web page, not product data.")
        version.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified") or "")
        total, shown = file.tell() + int(response.headers.get("Content-Length", 0)), 0.0
        while chunk := response.read1(CHUNK_BYTES):
            file.write(chunk)
            if time.monotonic() - shown > 1:
                shown = time.monotonic()
                log.info(
                    "downloading %s: %.0f of %s MB", url, file.tell() / 1e6, f"{total / 1e6:.0f}" if total else "?"
                )
        if file.tell() < total:
            raise ConnectionError(f"the connection broke off after {file.tell():,} of {total:,} bytes")
    version.unlink()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
