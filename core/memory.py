"""Refuses what cannot fit, before it is allocated."""

import contextlib
from pathlib import Path
from typing import Any

import psutil

from .errors import SparringError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_THREADS_TO_COME = 3 << 29  # Addresses that TensorFlow's stacks and heaps will reserve.


def check_memory(what: str, needed: int, bindings: str) -> None:
    if needed > (total := _usable_bytes()):
        raise SparringError(f"{what} needs {needed:,} bytes, and there are {total:,} here: lower {bindings}.")


def _usable_bytes() -> int:
    """The machine's memory, or less in a container. Under `ulimit`, what this process has left."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # It may say "max".
            limits.append(int(Path(file).read_text(encoding="ascii")))
    if psutil.LINUX:
        process = psutil.Process()
        used: Any = process.memory_info()
        for kind, taken in [(psutil.RLIMIT_AS, used.vms + _THREADS_TO_COME), (psutil.RLIMIT_DATA, used.data)]:
            limits += [max(1, limit - taken)] if (limit := process.rlimit(kind)[0]) > 0 else []
    return min(limit for limit in limits if limit > 0)
