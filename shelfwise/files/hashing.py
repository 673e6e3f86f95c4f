import hashlib
from collections.abc import Iterable
from pathlib import Path


def content_hash(files: Iterable[Path]) -> str:
    """SHA-256 of the files, end to end."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
