"""The tables that are open. A person's game is kept on disk too, so that it outlives the server."""

import contextlib
import hashlib
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from ...core import files
from ...core.errors import SparringError, warn_once
from .sitting import Sitting

IDLE_SECONDS = 24 * 3600
_VERSION = 1
_RESTING_SECONDS = 30 * 60  # After this, a table gives its place in memory to a new one.


@dataclass
class Table:
    key: str
    sitting: Sitting
    level: int | None
    turn: int = 0  # Counts its changes, so that a request for an earlier position is known as one.
    used: float = field(default_factory=time.monotonic)


class Room:
    """`sit` takes a seat and a level. A stored table is taken up only under the same `rules`."""

    def __init__(
        self,
        sit: Callable[[int | None, int | None], Sitting],
        folder: Path,
        rules: str,
        most_tables: int,
    ) -> None:
        self._sit, self._folder, self._rules = sit, folder, rules
        self._most_tables, self._open = most_tables, dict[str, Table]()
        for path in folder.glob("*.json"):
            if self._has_expired(path):
                path.unlink(missing_ok=True)

    def open(self, seat: int | None, level: int | None) -> Table:
        return self.changed(self._seated(secrets.token_urlsafe(16), seat, level))

    def copy(self, table: Table) -> Table:
        twin = self._seated(secrets.token_urlsafe(16), table.sitting.seat, table.level)
        twin.sitting.replay(table.sitting.seed, table.sitting.history)
        return self.changed(twin)

    def find(self, key: Any) -> Table | None:
        self._expire()
        table = (self._open.get(key) or self._stored(key)) if isinstance(key, str) else None
        if table:
            table.used = time.monotonic()
        return table

    def get(self, key: str, turn: Any = None) -> Table:
        if not (table := self.find(key)):
            raise HTTPException(404, "This table has expired, so nothing was changed. Start a new game.")
        if turn not in (None, table.turn):
            raise HTTPException(409, "That was sent twice or too late, so it changed nothing.")
        return table

    def changed(self, table: Table) -> Table:
        table.turn, sitting = table.turn + 1, table.sitting
        if sitting.seat is not None:
            data = {
                "format_version": _VERSION,
                "rules": self._rules,
                "turn": table.turn,
                "level": table.level,
            }
            data |= {"seat": sitting.seat, "seed": sitting.seed, "history": sitting.history}
            try:
                with files.writing(self._folder):
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                files.write_json(self._path(table.key), data)
            except SparringError as error:
                warn_once("tables", f"Games will not outlive this server. {error.message}")
        return table

    def close(self, key: Any) -> None:
        if isinstance(key, str):
            self._forget(key)
            with contextlib.suppress(OSError):
                self._path(key).unlink()

    def _seated(self, key: str, seat: int | None, level: int | None) -> Table:
        self._expire()
        if len(self._open) >= self._most_tables:
            rested = time.monotonic() - _RESTING_SECONDS
            spare = [each for each in self._open.values() if each.sitting.scores or each.used < rested]
            if not spare:
                raise HTTPException(503, f"All {self._most_tables} tables are in use. Try again later.")
            self._forget(min(spare, key=lambda each: each.used).key)
        self._open[key] = Table(key, self._sit(seat, level), level)
        return self._open[key]

    def _stored(self, key: str) -> Table | None:
        try:
            data = files.read_json(path := self._path(key), _VERSION)
        except SparringError:
            return None
        if data["rules"] != self._rules or self._has_expired(path):
            return None
        table = self._seated(key, data["seat"], data["level"])
        table.turn = data["turn"]
        table.sitting.replay(data["seed"], data["history"])
        return table

    def _forget(self, key: str) -> None:
        if table := self._open.pop(key, None):
            table.sitting.close()

    def _expire(self) -> None:
        for table in list(self._open.values()):
            if time.monotonic() - table.used > IDLE_SECONDS:
                self.close(table.key)

    def _has_expired(self, path: Path) -> bool:
        with contextlib.suppress(OSError):  # Another server may have removed it.
            return time.time() - path.stat().st_mtime > IDLE_SECONDS
        return False

    def _path(self, key: str) -> Path:
        """A key comes from a request, so it is no name for a file."""
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
