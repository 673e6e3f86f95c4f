"""The review page's server. It writes to the workspace, so it answers this machine and its own page only."""

import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from shelfwise.errors import ShelfwiseError
from shelfwise.model.corrections import Correction
from shelfwise.service.schemas import Text
from shelfwise.service.server import listen, serve
from shelfwise.terminal import counted, showing_progress
from shelfwise.training.review.answers import cells_of, parse_answer, read_corrections
from shelfwise.workspace.reviewing import Review, commit, editing_corrections, key_of

PAGE = Path(__file__).with_name("review.html")
HOST = "127.0.0.1"
# In another site's frame, a user could be led to press its keys.
PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "Cache-Control": "no-store"}


class Answer(BaseModel):
    category: Text | None = None
    brand: Text | None = None
    attributes: Text | None = None


def create_app(review: Review, queue: pl.DataFrame) -> FastAPI:
    """Another site cannot read the token in the page, and a browser will not send such a header for it anyway."""
    token, rows = secrets.token_urlsafe(), queue.to_dicts()
    earlier: dict[int, Correction | None] = {}  # what the file had for a row, before this page answered it
    app = FastAPI(openapi_url=None, lifespan=_committing)

    def require_token(x_review_token: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(x_review_token.encode(), token.encode()):
            raise HTTPException(403, "This page is from an earlier review. Load it again.")

    def listing_at(number: int) -> Correction:
        if not 0 <= number < len(rows):
            raise HTTPException(404, "The queue has no such row.")
        return Correction(rows[number]["id"], rows[number]["title"])

    api = APIRouter(dependencies=[Depends(require_token)])

    @app.exception_handler(ShelfwiseError)
    def explain(_: Request, error: ShelfwiseError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.get("/")
    def page() -> HTMLResponse:
        return HTMLResponse(
            PAGE.read_text(encoding="utf-8").replace('"TOKEN"', json.dumps(token)), headers=PAGE_HEADERS
        )

    @api.get("/queue")
    def whole_queue() -> dict[str, Any]:
        saved = {key_of(each): cells_of(each) for each in read_corrections()}
        answered = [row | {"answer": saved.get(key_of(listing_at(number)))} for number, row in enumerate(rows)]
        categories = [{"path": path, "id": review.categories.ids.get(path)} for path in review.categories.paths]
        return {"rows": answered, "categories": categories, "takesNew": review.takes_new_categories}

    @api.put("/answers/{number}")
    def save(number: int, answer: Answer) -> dict[str, str | None]:
        listing = listing_at(number)
        correction = parse_answer({"id": listing.id, "title": listing.title, **answer.model_dump()}, "The answer")
        if correction is None:
            raise HTTPException(422, "Choose a category, or give a brand or attributes.")
        earlier[number] = {key_of(each): each for each in read_corrections()}.get(key_of(listing))
        return cells_of(review.accept([correction], "The answer")[0])

    @api.delete("/answers/{number}")
    def undo(number: int) -> None:
        with editing_corrections() as corrections:
            key = key_of(listing_at(number))
            if before := earlier.pop(number, None):
                corrections[key] = before
            else:
                corrections.pop(key, None)

    app.include_router(api)
    return app


@asynccontextmanager
async def _committing(_: FastAPI) -> AsyncIterator[None]:
    yield
    commit("Accept corrections from the review page")


def run(review: Review, count: int, port: int) -> None:
    listener = listen(HOST, port)
    with showing_progress():
        queue = review.queue(count)
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    rows = counted(len(queue), "row")
    print(f"Review {rows} at {address}. Each answer is saved at once. Stop with Ctrl-C.", flush=True)
    serve(create_app(review, queue), listener)
