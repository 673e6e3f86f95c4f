"""Keep each source file's parsed parts, so that a new file does not make parse read the old ones again."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from shelfwise.files.atomic import new_folder, read_json, remove, write_json
from shelfwise.pipeline.graph import code_fingerprint
from shelfwise.pipeline.layout import SCRATCH
from shelfwise.pipeline.stage import Counts, Part

CACHE = SCRATCH / "parsed"


class PartCache:
    def __init__(self, settings: str) -> None:
        """Entries hold for as long as `settings`, the libraries and parse's declared code stay the same."""
        self._recipe = f"{settings} {code_fingerprint('parse')}".encode()
        self._used: set[Path] = set()

    def parts(self, fingerprint: str, make: Callable[[], Iterator[Part]]) -> Iterator[Part]:
        entry = CACHE / hashlib.sha256(self._recipe + fingerprint.encode()).hexdigest()[:24]
        self._used.add(entry)
        if entry.exists():
            for number, (rows_in, rows_out, reasons) in enumerate(read_json(entry / "counts.json")):
                rows, rejects = ((entry / f"{number}.{kind}").read_bytes() for kind in ("rows", "rejects"))
                yield Part(rows, rejects, Counts(rows_in, rows_out, Counter(reasons)))
            return
        counts = []
        with new_folder(entry) as folder:
            for number, part in enumerate(make()):
                (folder / f"{number}.rows").write_bytes(part.rows)
                (folder / f"{number}.rejects").write_bytes(part.rejects)
                counts.append((part.counts.rows_in, part.counts.rows_out, part.counts.reasons))
                yield part
            write_json(folder / "counts.json", counts)

    def drop_unused(self) -> None:
        for entry in set(CACHE.iterdir()) - self._used:
            remove(entry)
