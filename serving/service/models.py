"""A served model, and how it follows the numbered versions in its folder."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core import files
from ...core.errors import SparringError
from ...search.budget import Budget
from ..bot import Bot
from ..manifest import Manifest, Signature

_BOTS_KEPT = 8  # Each way of asking has its own, and one that searches holds trees.
_HISTORY = 20


class Version:
    """`new_bot` takes `greedy`, a budget and a level, which are as `usual` unless a request says otherwise.

    A player that was not trained has no model or manifest.
    """

    def __init__(
        self,
        number: int,
        new_bot: Callable[[bool, Budget, int | None], Bot],
        usual: tuple[bool, Budget, int | None],
        model: Signature | None,
        manifest: Manifest | None,
    ) -> None:
        self.number, self.usual, self.model, self.manifest = number, usual, model, manifest
        self.bot = functools.lru_cache(_BOTS_KEPT)(new_bot)


class Model:
    """Serves the highest version in `folder` that loads. A request keeps the version that it began with."""

    def __init__(
        self, name: str, first: Version, folder: Path | None, load: Callable[[Path], Version]
    ) -> None:
        self.name, self.current, self._folder, self._load = name, first, folder, load
        self._current_stamp = folder and _stamp(folder / str(first.number))
        self._ended: dict[int, str] = {}  # Why each is not served: "" if it was only replaced.
        self._failed: dict[Path, object] = {}  # What its files were like then.

    def refresh(self) -> None:
        """Loads a new version whole before it takes over. Any is read again once its files change."""
        present = files.numbered_folders(self._folder) if self._folder else []
        self._failed = {folder: self._failed[folder] for folder in present if folder in self._failed}
        for folder in reversed(present):
            is_new = (stamp := _stamp(folder)) not in (self._current_stamp, self._failed.get(folder))
            if (is_new and self._take_over(folder, stamp)) or int(folder.name) == self.current.number:
                return

    def _take_over(self, folder: Path, stamp: object) -> bool:
        try:
            version = self._load(folder)
        except Exception as error:  # No file may take the service down.
            reason = error.message if isinstance(error, SparringError) else repr(error)
            _log(logging.WARNING, "Skipping version %s of %s: %s", folder.name, self.name, reason)
            self._failed[folder] = stamp
            self._end(int(folder.name), "It could not be loaded. The server's log says why.")
            return False
        self._end(self.current.number, "")
        self.current, self._current_stamp = version, stamp
        _log(logging.INFO, "Serving version %s of %s.", version.number, self.name)
        return True

    def statuses(self) -> list[dict[str, Any]]:
        """As TensorFlow Serving words them, the newest first."""
        current = self.current.number
        return [
            {
                "version": str(number),
                "state": "AVAILABLE" if number == current else "END",
                "status": {"error_code": "UNKNOWN" if reason else "OK", "error_message": reason},
            }
            for number, reason in sorted((self._ended | {current: ""}).items(), reverse=True)
        ]

    def _end(self, number: int, reason: str) -> None:
        self._ended = dict(sorted((self._ended | {number: reason}).items())[-_HISTORY:])


def _stamp(folder: Path) -> object:
    try:
        return [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files.files_in(folder)]
    except OSError:  # It is being written or removed.
        return object()


def _log(level: int, message: str, *values: object) -> None:
    logging.getLogger("sparring").log(level, message, *values)
