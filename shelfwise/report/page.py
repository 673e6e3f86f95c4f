"""Render the report."""

from pathlib import Path

import jinja2

from shelfwise.errors import ShelfwiseError
from shelfwise.files.atomic import replacing
from shelfwise.pipeline.layout import CANDIDATE, PREDICTIONS, RUN_REPORTS
from shelfwise.report.facts import gather


def write_report(path: Path | None = None) -> Path:
    if not (CANDIDATE.exists() and PREDICTIONS.exists()):
        raise ShelfwiseError("There is no finished run to report on. Run 'shelfwise train' or 'dvc repro' first.")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"count": "{:,}".format, "percent": lambda share: "–" if share is None else f"{share:.1%}"}
    facts = gather()
    path = path or RUN_REPORTS / f"{facts['version']}.html"
    with replacing(path) as partial:
        partial.write_text(templates.get_template("report.html").render(facts), encoding="utf-8")
    return path
