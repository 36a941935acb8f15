"""The play page's routes, and the tables that are open."""

import asyncio
import base64
import io
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fastapi import FastAPI, Request, Response
from PIL import Image
from starlette.exceptions import HTTPException

from ...core.errors import SparringError
from ...core.specs import EnvSpec
from ..web import json_response, new_app, read_json
from .sitting import Sitting, can_be_played

MOST_TABLES = 32
IDLE_SECONDS = 30 * 60
_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _OpenTables:
    """A table goes when it has been idle too long or, once its game is over, when its place is needed."""

    def __init__(self, sit: Callable[[int | None], Sitting]) -> None:
        self._sit, self._open = sit, dict[str, tuple[Sitting, float]]()

    def open(self, seat: int | None) -> str:
        self._expire()
        if len(self._open) >= MOST_TABLES:
            finished = [key for key, (sitting, _) in self._open.items() if sitting.scores is not None]
            if not finished:
                raise HTTPException(503, f"All {MOST_TABLES} tables are in use. Try again later.")
            self.close(finished[0])
        self._open[key := secrets.token_urlsafe(16)] = self._sit(seat), time.monotonic()
        return key

    def get(self, key: str) -> Sitting:
        self._expire()
        if key not in self._open:
            raise HTTPException(404, "This table has expired. Start a new game.")
        self._open[key] = self._open[key][0], time.monotonic()
        return self._open[key][0]

    def close(self, key: Any) -> None:
        if isinstance(key, str) and key in self._open:
            self._open.pop(key)[0].close()

    def _expire(self) -> None:
        for key in [key for key, (_, used) in self._open.items() if time.monotonic() - used > IDLE_SECONDS]:
            self.close(key)


def play_app(
    sit: Callable[[int | None], Sitting], spec: EnvSpec, bot: str, first_seat: int | None
) -> FastAPI:
    app, tables, lock = new_app("Sparring", openapi_url=None), _OpenTables(sit), threading.Lock()
    page = {path.name: path for path in _PAGE.iterdir()}

    async def answer(request: Request, work: Callable[[dict[str, Any]], Any]) -> Response:
        # Another site's page can send a form or plain text here unasked, but not JSON.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "The body must be application/json.")
        if not isinstance(body := await read_json(request), dict):
            raise SparringError("The body must be a JSON object.")

        def alone() -> Response:
            with lock:  # All tables share one bot.
                return json_response(work(body))

        return await asyncio.to_thread(alone)

    def shown(key: str) -> dict[str, Any]:
        view = tables.get(key).show()
        rendering = view.pop("rendering")
        if not view["scene"]:
            is_text = not isinstance(rendering, np.ndarray)
            view["scene"] = {"kind": "text", "text": str(rendering)} if is_text else _picture(rendering)
        return {"table": key, **view}

    @app.get("/about")
    async def about() -> Response:
        terms = {"seats": spec.num_seats, "seat": first_seat, "playable": can_be_played(spec)}
        return json_response({"game": spec.name, "bot": Path(bot).name or bot, **terms})

    @app.post("/tables")
    async def new_table(request: Request) -> Response:
        def start(body: dict[str, Any]) -> dict[str, Any]:
            tables.close(body.get("leave"))
            return shown(tables.open(body.get("seat")))

        return await answer(request, start)

    @app.post("/tables/{key}/step")
    async def step(request: Request, key: str) -> Response:
        return await answer(request, lambda body: tables.get(key).advance(body.get("move")) or shown(key))

    @app.post("/tables/{key}/hint")
    async def hint(request: Request, key: str) -> Response:
        return await answer(request, lambda body: tables.get(key).hint())

    @app.post("/tables/resume")
    async def resume(request: Request) -> Response:
        """A table that has expired is no mistake here, so that a reloaded page just starts anew."""

        def look(body: dict[str, Any]) -> dict[str, Any] | None:
            try:
                return shown(str(body.get("table")))
            except HTTPException:
                return None

        return await answer(request, look)

    @app.get("/{name:path}")
    async def file(name: str) -> Response:
        if not (path := page.get(name or "index.html")):
            raise HTTPException(404, "There is no such page.")
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])

    return app


def _picture(pixels: np.ndarray) -> dict[str, str]:
    Image.fromarray(np.ascontiguousarray(pixels, np.uint8)).save(stream := io.BytesIO(), "PNG")
    return {"kind": "picture", "url": "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()}
