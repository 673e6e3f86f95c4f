"""Optional: learn to shorten sentences by deleting words."""

import logging
from typing import Literal

from shelfwise.files.atomic import write_json
from shelfwise.neural.device import start_keras
from shelfwise.neural.plan import ENCODER
from shelfwise.pipeline.stage import running
from shelfwise.pipeline.training import training_run
from shelfwise.prose.compression.compressor import FOLDER, Compressor
from shelfwise.prose.pairs import FORMAT_VERSION, SETTINGS_FILE, PairParams, pairs_hash, read_pairs

log = logging.getLogger(__name__)


class Params(PairParams):
    section = "compressor"
    source: str = "data/compression.csv"
    text_column: str = "text"
    summary_column: str = "summary"
    architecture: Literal["bilstm", "transformer"] = "transformer"
    encoder: str = ENCODER


def main() -> None:
    params = Params.load()
    training, validation, test = read_pairs(params)
    encoder = params.encoder if params.architecture == "transformer" else None
    with (
        training_run("train-compressor", FOLDER, params, pairs_hash(training)) as run,
        start_keras(run.settings.device, run.settings.mixed_precision, run.settings.seed),
    ):
        from shelfwise.prose.compression.training import fit_compressor, word_f1

        fit_compressor(training, validation, params, encoder, run)
        write_json(run.folder / SETTINGS_FILE, {"format_version": FORMAT_VERSION, "every_piece": bool(encoder)})
    log.info(f"token F1 on {len(test):,} held-out pairs: {word_f1(Compressor.load(FOLDER), test).mean():.3f}")


if __name__ == "__main__":
    with running():
        main()
