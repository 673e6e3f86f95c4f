"""The shell of the stages that train a network: folders, checkpoints and learning curves."""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shelfwise.files.atomic import new_folder, remove, write_json
from shelfwise.files.hashing import content_hash
from shelfwise.neural.plan import NetworkParams, TrainingParams
from shelfwise.neural.sequences import Array, Spool
from shelfwise.pipeline.graph import code_fingerprint
from shelfwise.pipeline.layout import SCRATCH, TOKENIZER, curve_file, parts, rows_folder
from shelfwise.text import embeddings
from shelfwise.text.pieces import EMBEDDINGS_FILE, TOKENIZER_FILE, Pieces

log = logging.getLogger(__name__)


@dataclass
class TrainingRun:
    folder: Path  # takes the model's files
    checkpoint: Path
    spool: Spool
    settings: TrainingParams
    history: list[dict[str, float]] = field(default_factory=list)

    def pieces(self, encoder: str | None) -> Pieces:
        """Put a tokenizer with the model: a pretrained encoder's own, or else the pipeline's."""
        if encoder:
            embeddings.save_tokenizer(embeddings.pretrained_tokenizer(encoder), self.folder)
        else:
            shutil.copyfile(TOKENIZER / TOKENIZER_FILE, self.folder / TOKENIZER_FILE)
        return Pieces(self.folder, every_piece=bool(encoder))

    def embedding_table(self) -> Array:
        table: Array = np.load(TOKENIZER / EMBEDDINGS_FILE)
        return table.astype(np.float32)


@contextmanager
def training_run(stage: str, output: Path, params: NetworkParams, data: str | None = None) -> Iterator[TrainingRun]:
    """A checkpoint outlives an interrupted run, and is used again only with the same code, params and data.

    `data` identifies the rows, where they are not those of the tag stage.
    """
    settings = TrainingParams.load()
    inputs = (data or content_hash(parts(rows_folder("tag"))), content_hash(sorted(TOKENIZER.iterdir())))
    recipe = f"{code_fingerprint(stage)} {params.model_dump_json()} {settings.model_dump_json()} {inputs}"
    scratch = SCRATCH / stage
    checkpoint = scratch / f"{hashlib.sha256(recipe.encode()).hexdigest()[:24]}.npz"
    for stale in set(scratch.glob("*")) - {checkpoint}:
        remove(stale)
    (scratch / "batches").mkdir(parents=True)
    try:
        with new_folder(output) as folder:
            run = TrainingRun(folder, checkpoint, Spool(scratch / "batches"), settings)
            yield run
    finally:
        remove(scratch / "batches")
    write_json(curve_file(stage), run.history)
    remove(scratch)
