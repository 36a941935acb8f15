"""The play page's routes."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from ...core.compiling import cache_folder
from ...core.errors import SparringError
from ..web import json_response, new_app, read_json
from .renderings import as_scene
from .room import Room, Table
from .sitting import Sitting

MOST_TABLES = 32
_PAGE = Path(__file__).parent / "page"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_Body = dict[str, Any]


class Host(NamedTuple):
    """What the page needs of the game and the bot. The ints are a seat and a level."""

    about: Mapping[str, Any]
    rules: str  # Differs whenever a seed and some moves could give another game.
    sit: Callable[[int | None, int | None], Sitting]
    log_line: Callable[[Sitting, int | None], str]
    on_end: Callable[[Sitting, int | None], None]


def play_app(host: Host) -> FastAPI:
    app, lock = new_app("Sparring", openapi_url=None), threading.Lock()
    room = Room(host.sit, cache_folder() / "tables", host.rules, MOST_TABLES)
    page = {path.name: path for path in _PAGE.iterdir()}

    async def answer(request: Request, work: Callable[[_Body], Any]) -> Response:
        # Another site's page can send a form or plain text here unasked, but not JSON.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "The body must be application/json.")
        if not isinstance(body := await read_json(request), dict):
            raise SparringError("The body must be a JSON object.")

        def alone() -> Response:
            with lock:  # All tables share one bot.
                return json_response(work(body))

        return await asyncio.to_thread(alone)

    @app.get("/about")
    async def about() -> Response:
        return json_response(host.about)

    @app.post("/tables")
    async def new_table(request: Request) -> Response:
        def start(body: _Body) -> _Body:
            room.close(body.get("leave"))
            return _shown(room.open(body.get("seat"), body.get("level")))

        return await answer(request, start)

    @app.post("/tables/resume")
    async def resume(request: Request) -> Response:
        """A table that has expired is no mistake here, so that a reloaded page just starts anew."""

        def look(body: _Body) -> _Body | None:
            table = room.find(body.get("table"))
            return table and _shown(room.copy(table) if body.get("copy") else table)

        return await answer(request, look)

    @app.post("/tables/{key}/step")
    async def step(request: Request, key: str) -> Response:
        def advance(body: _Body) -> _Body:
            table = room.get(key, body.get("turn"))
            table.sitting.advance(body.get("move"))
            room.changed(table)
            if table.sitting.scores is not None:
                host.on_end(table.sitting, table.level)
            return _shown(table)

        return await answer(request, advance)

    @app.post("/tables/{key}/back")
    async def back(request: Request, key: str) -> Response:
        def take_back(body: _Body) -> _Body:
            table = room.get(key, body.get("turn"))
            table.sitting.take_back(body.get("anyway") is True)
            return _shown(room.changed(table))

        return await answer(request, take_back)

    @app.post("/tables/{key}/hint")
    async def hint(request: Request, key: str) -> Response:
        return await answer(request, lambda body: room.get(key, body.get("turn")).sitting.hint())

    @app.post("/tables/{key}/log")
    async def log(request: Request, key: str) -> Response:
        def line(body: _Body) -> _Body:
            if not (table := room.get(key)).sitting.may_show_log:
                raise SparringError("The log tells of every card and die, so it comes when the game is over.")
            return {"line": host.log_line(table.sitting, table.level)}

        return await answer(request, line)

    @app.get("/{name:path}")
    async def file(name: str) -> Response:
        if not (path := page.get(name or "index.html")):
            raise HTTPException(404, "There is no such page.")
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])

    return app


def _shown(table: Table) -> _Body:
    view = table.sitting.show()
    rendering, scene = view.pop("rendering"), view["scene"]
    if not scene or scene.get("hasOwnRendering"):
        view["rendering" if scene else "scene"] = as_scene(rendering)
    return {"table": table.key, "turn": table.turn, "level": table.level, **view}
