"""Writing files and folders so that a crash leaves the old ones or the new ones, never a part."""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .errors import SparringError

_UNFINISHED = ".unfinished-"


def user_path(name: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, with ~ expanded. One that no file could have is refused."""
    try:
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise SparringError(f"Cannot use the path {os.fspath(name)[:300]!r}: {reason}.") from None
    return path


def write_json(path: Path, data: Mapping[str, Any]) -> None:
    """Stores an object that has a "format_version", and adds a "checksum" of it."""
    text = json.dumps({**data, "checksum": _json_checksum(data)}, indent=1, allow_nan=False)
    with new_file(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path, format_version: int) -> dict[str, Any]:
    """What `write_json` stored, in a format that this release knows. Its spacing and line ends may differ."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise DamagedError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if not isinstance(data, dict) or not isinstance(data.get("format_version"), int):
        raise DamagedError(f"{path} is damaged: it has no format version.")
    if data["format_version"] > format_version:
        raise SparringError(f"{path} has format version {data['format_version']}: it needs a newer Sparring.")
    if data.pop("checksum", None) != _json_checksum(data):
        raise DamagedError(f"{path} is damaged: it is not as it was written.")
    return data


class DamagedError(SparringError):
    """A stored file is missing, cut short or altered."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Reports a full disk or a read-only folder as the user's to mend."""
    try:
        yield
    except OSError as error:
        raise SparringError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextlib.contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Gives a path to write, which replaces `path` only once it is whole and on disk."""
    if path.is_dir():
        raise SparringError(f"Cannot write {path}: it is a folder.")
    draft = _draft(path)
    with made_if_used(path.parent), writing(path):
        try:
            yield draft
            _sync(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Gives a folder to fill, which appears at `path` only once it is whole and on disk."""
    with _draft_folder(path) as draft:
        yield draft
        _sync(*files_in(draft))
        draft.rename(path)


def write_version(parent: Path, fill: Callable[[Path], None]) -> Path:
    """Like `new_folder`, at the next number that is free once it is whole. Others may be writing too."""
    with _draft_folder(parent / "version") as draft:
        fill(draft)
        _sync(*files_in(draft))
        for number in itertools.count(
            max((int(each.name) for each in numbered_folders(parent)), default=0) + 1
        ):
            try:
                return draft.rename(parent / str(number))
            except OSError:
                if not (parent / str(number)).exists():
                    raise
    raise AssertionError("The numbers never run out.")


@contextlib.contextmanager
def made_if_used(folder: Path) -> Iterator[None]:
    """Makes a folder and its parents, and afterwards removes those of them that are still empty."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            for each in missing:
                each.rmdir()


@contextlib.contextmanager
def _draft_folder(path: Path) -> Iterator[Path]:
    draft = _draft(path)
    with made_if_used(path.parent), writing(path):
        try:
            draft.mkdir(parents=True)
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """Takes a folder out of sight at once, then deletes it."""
    with writing(path):
        shutil.rmtree(path.rename(_draft(path)))


def remove_unfinished(folder: Path) -> None:
    """Deletes what a killed process left half written or half removed."""
    for path in folder.glob(_UNFINISHED + "*"):
        shutil.rmtree(path, ignore_errors=True)


def is_unfinished(path: Path) -> bool:
    return path.name.startswith(_UNFINISHED)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def numbered_folders(folder: Path) -> list[Path]:
    """The subfolders that are named by a number, from the lowest to the highest."""
    found = [
        path for path in folder.glob("*") if path.is_dir() and path.name.isascii() and path.name.isdigit()
    ]
    return sorted(found, key=lambda path: int(path.name))


def checksums(folder: Path) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): _checksum(path) for path in files_in(folder)}


def verify(folder: Path, expected: dict[str, str]) -> None:
    """Requires each file that `checksums` listed to be as it was."""
    present = {path.relative_to(folder).as_posix() for path in files_in(folder)}
    for name, checksum in expected.items():
        if name not in present:
            raise DamagedError(f"{folder / name} is missing.")
        if _checksum(folder / name) != checksum:
            raise DamagedError(f"{folder / name} is damaged: it is not as it was written.")


def _draft(path: Path) -> Path:
    """Unlike another thread's, or one that a killed process left: on Windows no rename replaces a folder."""
    return path.with_name(f"{_UNFINISHED}{uuid.uuid4().hex[:8]}-{path.name}")


def _checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SparringError(f"Cannot read {path}: {error.strerror}.") from None


def _json_checksum(data: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()


def _sync(*paths: Path) -> None:
    for path in paths:
        with path.open("rb+") as file:
            os.fsync(file.fileno())
