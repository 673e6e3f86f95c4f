"""Where a workspace keeps what its stages write, relative to its root."""

from pathlib import Path

DATA_STAGES = ("parse", "normalize", "trim", "supplement", "tag")
SCRATCH = Path(".shelfwise")
TOKENIZER = Path("models/tokenizer")
CLASSIFIER = Path("models/classifier")
NER = Path("models/ner")
CANDIDATE = Path("models/candidate")
CURRENT = Path("models/current")
VERSIONS = Path("models/versions")
METRICS = Path("reports/metrics.json")
LABEL_SCORES = Path("reports/labels.json")
RUN_REPORTS = Path("reports/runs")
PREDICTIONS = Path("reports/predictions.parquet")

# Values of the `split` column. Rows of a brand that is held out whole are scored apart from the test rows.
TRAIN, VALIDATION, TEST, UNSEEN_BRAND = "train", "validation", "test", "unseen_brand"


def rows_folder(stage: str) -> Path:
    return Path("data", stage)


def rejects_folder(stage: str) -> Path:
    return Path("data/rejects", stage)


def counts_file(stage: str) -> Path:
    return Path("reports/counts", f"{stage}.json")


def parts(folder: Path) -> list[Path]:
    return sorted(folder.glob("part-*.parquet"))


def curve_file(stage: str) -> Path:
    return Path("reports/curves", f"{stage}.json")
