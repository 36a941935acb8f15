"""Claims a run's folder, and keeps the record of what the run is."""

import contextlib
import importlib.metadata
import logging
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from ..core import files
from ..core.errors import SparringError
from ..core.protocols import Env
from ..core.sources import sources_checksum
from ..core.specs import GameId
from ..envs.registry import identity, rules_checksum
from ..serving.manifest import CHECKPOINTS, FILE_NAME, RECORD, Manifest, newest_whole, read_manifest

FORMAT_VERSION = 1
_LOCK = ".lock"
_PACKAGES = ("sparring", "tensorflow", "keras", "tensorflow-probability", "numpy", "numba", "gin-config")
# These may differ from one start to the next: they do not change what a step of the run does.
_BUDGETS = {"Run.steps", "Run.minutes", "Run.games"}
_FREE_BINDINGS = {
    *_BUDGETS,
    "Run.workers",
    "Ray.address",
    *(f"{where}.{name}" for where in ("Processes", "Ray") for name in ("hung_seconds", "max_restarts")),
    "Run.log_seconds",
    "Run.checkpoint_seconds",
    "Run.checkpoint_updates",
    "Run.checkpoints_kept",
    "Run.evaluation_seconds",
}


@contextlib.contextmanager
def claim(run_dir: Path) -> Iterator[dict[str, Any] | None]:
    """Locks the folder until the block or the process ends. Gives its record, or None for a new run."""
    if run_dir.exists() and not (run_dir / RECORD).exists() and not _checkpoints(run_dir):
        if not run_dir.is_dir():
            raise SparringError(f"{run_dir} is a file, not a folder.")
        if any(path.name != _LOCK and not files.is_unfinished(path) for path in run_dir.iterdir()):
            raise SparringError(
                f"{run_dir} is not empty and has no {RECORD}: give a new folder or a run's own."
            )
    lock = filelock.FileLock(run_dir / _LOCK, timeout=0.5)  # `is_claimed` holds it for a moment.
    with files.made_if_used(run_dir):
        with files.writing(run_dir):
            try:
                lock.acquire()
            except filelock.Timeout:
                raise SparringError(f"{run_dir} belongs to a process that is still training in it.") from None
        try:
            yield _stored_record(run_dir)
        finally:
            lock.release()
            if not (run_dir / RECORD).exists():  # It was refused.
                (run_dir / _LOCK).unlink(missing_ok=True)


def is_claimed(run_dir: Path) -> bool:
    with contextlib.suppress(OSError):
        try:
            if (run_dir / _LOCK).exists():
                with filelock.FileLock(run_dir / _LOCK, blocking=False):
                    pass
        except filelock.Timeout:
            return True
    return False


def changes(before: Mapping[str, Any], now: Mapping[str, Any], defaults: Mapping[str, str]) -> list[str]:
    """One line for each difference between two records that matters. A rules file may move.

    A binding that is new and at its default is none: a later release may add bindings.
    """
    earlier, later = ({**settings_of(record), "seed": record["seed"]} for record in (before, now))
    is_edited = has_other_sources(before, now) and before.get("rules_checksum") == now.get("rules_checksum")
    return ["the game's code, or a file that it imports"] * is_edited + [
        f"{name}: {earlier.get(name, 'not bound')} -> {later.get(name, 'not bound')}"
        for name in sorted((earlier.keys() | later.keys()) - _BUDGETS)
        if earlier.get(name, defaults.get(name)) != later.get(name)
    ]


def has_other_sources(*records: Mapping[str, Any]) -> bool:
    """Of records, or of manifests' "training". 0.1.0 knew only the rules file."""
    key = "sources" if all(each.get("sources") for each in records) else "rules_checksum"
    return len({each.get(key) for each in records} - {None}) > 1


def record_of(manifest: Manifest) -> dict[str, Any]:
    """The run's record as it was when a bot was stored, less the device and versions."""
    return {**manifest.training, "game": identity(manifest.game.name), "bindings": manifest.config}


def settings_of(record: Mapping[str, Any]) -> dict[str, str]:
    """All but the seed that makes a run what it is."""
    bindings = {
        name: str(value)
        for name, value in record["bindings"].items()
        if name not in _FREE_BINDINGS - _BUDGETS
    }
    rules = {"the rules file's checksum": str(checksum)} if (checksum := record.get("rules_checksum")) else {}
    return {**bindings, "Run.game": repr(record.get("game")), **rules}


def new_record(
    config: str, game: GameId, env: Env, bindings: Mapping[str, str], seed: int, device: str
) -> dict[str, Any]:
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return {
        "format_version": FORMAT_VERSION,
        "config": config,
        "game": identity(game.name),
        **checksums_of(game, env),
        "seed": seed,
        "device": device,
        "versions": {"python": platform.python_version(), **versions},
        "bindings": bindings,
    }


def checksums_of(game: GameId, env: Env) -> dict[str, str | None]:
    return {"rules_checksum": rules_checksum(game.name), "sources": sources_checksum(*env.code)}


def write_record(run_dir: Path, record: Mapping[str, Any], text: str) -> None:
    """Writes run.json, and `text` as config.gin."""
    files.write_json(run_dir / RECORD, record)
    with files.new_file(run_dir / "config.gin") as draft:
        draft.write_text(text, encoding="utf-8")


def stored_choice(run_dir: Path) -> str | None:
    """The bindings that the config `auto` chose for the run in this folder."""
    with contextlib.suppress(files.DamagedError):
        if (run_dir / RECORD).is_file():
            return read_record(run_dir / RECORD).get("chosen")
    return None


def read_record(path: Path) -> dict[str, Any]:
    return files.read_json(path, FORMAT_VERSION)


def _stored_record(run_dir: Path) -> dict[str, Any] | None:
    """A checkpoint knows enough to stand in for a record that is lost."""
    if not ((run_dir / RECORD).exists() or _checkpoints(run_dir)):
        return None
    try:
        return read_record(run_dir / RECORD)
    except files.DamagedError as error:
        if not _checkpoints(run_dir):
            raise
        logging.getLogger("sparring").warning("%s Taking the settings from a checkpoint.", error.message)
    _, (manifest, _) = newest_whole(_checkpoints(run_dir), read_manifest)
    return record_of(manifest)


def _checkpoints(run_dir: Path) -> list[Path]:
    """Another program's numbered folders do not count."""
    return [each for each in files.numbered_folders(run_dir / CHECKPOINTS) if (each / FILE_NAME).exists()]
