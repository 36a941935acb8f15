"""Refuses what cannot fit, before it is allocated."""

import contextlib
from pathlib import Path
from typing import Any

import psutil

from .errors import SparringError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_THREADS_TO_COME = 3 << 29  # Addresses that TensorFlow's stacks and heaps will reserve.


def check_memory(what: str, needed: int, bindings: str) -> None:
    total, taken = min(_limits(), key=lambda limit: limit[0] - limit[1])
    if needed > total - taken:
        spoken_for = f", of which {taken:,} are spoken for" * bool(taken)
        raise SparringError(
            f"{what} needs {needed:,} bytes, and there are {total:,} here{spoken_for}: lower {bindings}."
        )


def _limits() -> list[tuple[int, int]]:
    """The machine's memory, a container's, and those of `ulimit`, each with what this process has taken of
    it."""
    limits = [(psutil.virtual_memory().total, 0)]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # It may say "max".
            limits.append((int(Path(file).read_text(encoding="ascii")), 0))
    if psutil.LINUX:
        process = psutil.Process()
        used: Any = process.memory_info()
        for kind, taken in [(psutil.RLIMIT_AS, used.vms + _THREADS_TO_COME), (psutil.RLIMIT_DATA, used.data)]:
            limits.append((process.rlimit(kind)[0], taken))
    return [limit for limit in limits if limit[0] > 0]
