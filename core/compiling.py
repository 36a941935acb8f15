"""numba's `njit`, with a cache that always has a folder and knows when it is stale."""

import atexit
import functools
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching, config

__all__ = ["njit"]
_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)", re.MULTILINE)


def _set_up() -> None:
    _provide_folder()
    if not config.CACHE_LOCATOR_CLASSES:  # type: ignore[attr-defined]
        ours = [f"{__name__}.{each.__name__}" for each in (Provided, InTree, UserWide)]
        config.CACHE_LOCATOR_CLASSES = ",".join([*ours, "IPythonCacheLocator", "ZipCacheLocator"])  # type: ignore[attr-defined]


class _WatchesImports:
    """numba watches only a function's own file, yet compiles in what that file imports."""

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._file = Path(file)

    def get_source_stamp(self) -> Any:
        own = super().get_source_stamp()  # type: ignore[attr-defined]
        if "site-packages" in self._file.parts and not self._file.is_relative_to(_PACKAGE):
            return own  # Another library's.
        imported = sorted(local_imports(self._file))
        return (own, [_read(path)[0] for path in imported]) if imported else own


class Provided(_WatchesImports, caching.UserProvidedCacheLocator):
    pass


class InTree(_WatchesImports, caching.InTreeCacheLocator):
    pass


class UserWide(_WatchesImports, caching.UserWideCacheLocator):
    pass


def local_imports(file: Path) -> set[Path]:
    """The files of Sparring's, or from beside this one, that it imports, however indirectly."""
    found, pending = {file}, [file]
    while pending:
        new = set(_read(pending.pop())[1]) - found
        found |= new
        pending += new
    return found - {file}


def _read(file: Path) -> tuple[str, tuple[Path, ...]]:
    """A file's checksum, and the local files that it imports."""
    status = file.stat()
    return _read_version(file, status.st_mtime_ns, status.st_size)


@functools.cache
def _read_version(file: Path, time: int, size: int) -> tuple[str, tuple[Path, ...]]:
    source = file.read_bytes()
    candidates = (each for module in _modules(source) for each in _files_for(module, file))
    return hashlib.sha256(source).hexdigest(), tuple(filter(Path.is_file, candidates))


def _modules(source: bytes) -> Iterator[str]:
    """Every name that may be a module. Parsing each file in full would slow every start."""
    for package, names in _IMPORT.findall(source):
        prefix = package.decode()
        yield prefix
        for name in re.findall(rb"[\w.]+", names):
            yield f"{prefix}{'.' * bool(prefix.strip('.'))}{name.decode()}"


def _files_for(module: str, importer: Path) -> list[Path]:
    dots, parts = len(module) - len(module.lstrip(".")), [each for each in module.split(".") if each]
    if not parts or dots > len(importer.parents):
        return []
    if not dots and parts[0] == "sparring":
        path = _PACKAGE.joinpath(*parts[1:])
    else:
        path = importer.parents[max(dots - 1, 0)].joinpath(*parts)
    return [path.with_suffix(".py"), path / "__init__.py"]


def _provide_folder() -> None:
    """numba caches beside the code, or else in the user's home. With neither, it would refuse to compile, so
    it gets a private folder for this process and its workers."""
    usual = [Path(__file__).parent, Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")]
    if os.environ.get("NUMBA_CACHE_DIR") or any(map(_is_writable, usual)):
        return
    os.environ["NUMBA_CACHE_DIR"] = str(_private_folder())
    config.reload_config()


def cache_folder() -> Path:
    """For what Sparring compiles by itself."""
    given = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(given).expanduser() / "sparring" if _is_writable(Path(given)) else _private_folder()


@functools.cache
def _private_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="sparring-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _is_writable(folder: Path) -> bool:
    """Of a folder that is not there: whether it can be made."""
    path = Path(os.path.expanduser(folder))  # noqa: PTH111 (pathlib's raises if there is no home)
    nearest = next(each for each in (path, *path.parents) if os.access(each, os.F_OK))
    return os.access(nearest, os.W_OK)


_set_up()
