"""Keeps compiled rules on disk, by their digest, and in this process."""

import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import rtsys

from ....core.compiling import cache_folder
from .syntax import Refusal

MOST_KEPT = 200  # The longest unused go first.
_TARGET: Any = cpu_target
_LOADED: dict[str, tuple[Any, int]] = {}  # A library must outlive all use of its function.


@functools.cache
def compiler_digest() -> str:
    """Of the compiler, and of the machine that it compiles for. So the files need no version of their own."""
    package = Path(__file__).parent.parent
    sources = [each.read_bytes() for each in [*sorted(package.rglob("*.py")), package.parent / "chance.py"]]
    machine = numba.__version__, sys.version, _TARGET.target_context.codegen().magic_tuple()
    return hashlib.sha256(repr((sources, machine)).encode()).hexdigest()


def address_of(
    digest: str, lines: str, build: Callable[[], tuple[Any, str]], check: Callable[[int], None]
) -> int:
    """Of a compiled function. A `Refusal` from `build` or `check` is kept too, while the `lines` stay."""
    if digest not in _LOADED:
        path = cache_folder() / "rules" / f"{digest}.compiled"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):  # So that a run's workers compile it once.
            stored = _read(path)
            if stored.get("lines") == lines:
                raise Refusal(*stored["refusal"])
            try:
                _LOADED[digest] = _loaded(stored) if "code" in stored else _built(path, build, check)
            except Refusal as refusal:
                _write(path, {"lines": lines, "refusal": (refusal.reason, refusal.line, refusal.file)})
                raise
    return _LOADED[digest][1]


def _built(path: Path, build: Callable[[], tuple[Any, str]], check: Callable[[int], None]) -> tuple[Any, int]:
    library, name = build()
    check(address := library.get_pointer_to_function(name))
    if not library.has_dynamic_globals:  # Or it points into this process, as at a very large array.
        _write(path, {"code": library.serialize_using_object_code(), "name": name})
    return library, address


def _loaded(stored: dict[str, Any]) -> tuple[Any, int]:
    with global_compiler_lock:
        _TARGET.target_context.refresh()
        rtsys.initialize(_TARGET.target_context)
        library = _TARGET.target_context.codegen().unserialize_library(stored["code"])
        return library, library.get_pointer_to_function(stored["name"])


def _read(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    data = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(data[32:]).digest() != data[:32]:
        return {}
    os.utime(path)
    return pickle.loads(data[32:])


def _write(path: Path, stored: dict[str, Any]) -> None:
    data = pickle.dumps(stored)
    path.write_bytes(hashlib.sha256(data).digest() + data)
    for old in sorted(path.parent.glob("*.compiled"), key=os.path.getmtime)[:-MOST_KEPT]:
        old.unlink(missing_ok=True)
        old.with_suffix(".lock").unlink(missing_ok=True)
