"""The command that asks a person about the doubtful rows, and takes their answers."""

import shlex

import click

from shelfwise.cli.options import POSITIVE
from shelfwise.errors import ShelfwiseError
from shelfwise.terminal import counted, note, showing_progress

NEXT_STEP = "Run 'shelfwise train' to bring the model up to date."


@click.command(short_help="Check the rows most worth a look, in a page or a file.")
@click.option("-n", "--rows", type=POSITIVE, default=100, show_default=True, help="How many rows to ask about.")
@click.option("-o", "--output", metavar="QUEUE", help="Write the rows to a .xlsx or .csv file, to fill in.")
@click.option("--accept", metavar="FILE", help="Take answers: id, title, and any of category, brand and attributes.")
@click.option("--new-categories", is_flag=True, help="Take a category that the catalogue does not have yet.")
@click.option("--undo", multiple=True, metavar="ID", help="Take back a correction, by id or title. May be repeated.")
@click.option("--port", default=8001, show_default=True, help="For the page.")
def review(
    rows: int, output: str | None, accept: str | None, new_categories: bool, undo: tuple[str, ...], port: int
) -> None:
    """Check labels that are likely wrong, and label the rows that would teach the most.

    With no option but -n, this serves a page for you alone. Answers are kept in corrections.csv.
    """
    from shelfwise.io.opening import display_name
    from shelfwise.layout import CORRECTIONS_TABLE, require_workspace
    from shelfwise.training.review.answers import read_answers
    from shelfwise.workspace import reviewing
    from shelfwise.workspace.template import require_up_to_date

    if sum(map(bool, (output, accept, undo))) > 1:
        raise click.UsageError("Give only one of --output, --accept and --undo.")
    require_workspace()
    require_up_to_date()
    if undo:
        count = reviewing.take_back(undo)
        reviewing.commit(f"Take back corrections: {count:,}")
        print(f"Corrections taken back: {count:,}. {NEXT_STEP}")
    elif accept:
        taken = reviewing.Review(new_categories).accept(read_answers(accept), display_name(accept))
        if not taken:
            raise ShelfwiseError(f"{display_name(accept)} has no answers. Fill in its category, brand or attributes.")
        reviewing.commit(f"Accept corrections: {len(taken):,}")
        print(f"Answers kept in {CORRECTIONS_TABLE}: {len(taken):,}. {NEXT_STEP}")
    elif output:
        _write_queue(rows, output)
    else:
        from shelfwise.service import review_page

        review_page.run(reviewing.Review(new_categories), rows, port)


def _write_queue(rows: int, location: str) -> None:
    from shelfwise.io.writers import Output
    from shelfwise.training.review.queue import as_sheet
    from shelfwise.workspace.reviewing import Review, refuse_to_lose_work

    output = Output(location, Output(location).kind)  # a name of no known format is refused before the long work
    refuse_to_lose_work(location)
    with showing_progress():
        queue = Review().queue(rows)
    output.write([as_sheet(queue)])
    if queue.is_empty():
        note("No label looks wrong, and no row lacks one.")
    else:
        note(
            f"Wrote {counted(len(queue), 'row')} to {location}. Fill in category, brand or attributes where you know "
            f"them, then run: shelfwise review --accept {shlex.quote(location)}"
        )


COMMANDS = [review]
