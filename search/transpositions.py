"""A look-ahead's transposition table: what it has found out about positions that it may meet again."""

from typing import Any

import numpy as np

from ..core.pointers import fields, reader
from ..envs.chance import scramble
from .plies import compiled

SOLVED = 127  # The depth of a value that rests on no guess.
EXACT, AT_LEAST, AT_MOST = range(3)

ENTRY = fields(u4="check", f4="value", i4="action", i2="depth bound")
_entry_at, _ENTRY_BYTES = reader(ENTRY), ENTRY.itemsize


@compiled
def entry_for(search: Any, key: Any) -> Any:
    """It may hold another position."""
    return _entry_at(search.table + (np.int64(scramble(key)) & search.table_mask) * _ENTRY_BYTES)


@compiled
def holds(search: Any, key: Any) -> bool:
    return entry_for(search, key).check == _check(search, key)


@compiled
def says_more(entry: Any, low: float, high: float) -> bool:
    """Whether it has the value itself, or puts it at or beyond one of these."""
    return entry.bound == EXACT or (entry.value >= high if entry.bound == AT_LEAST else entry.value <= low)


@compiled
def store(search: Any, key: Any, value: float, bound: int, action: int, depth: int) -> None:
    entry = entry_for(search, key)
    if depth > 0 or entry.depth <= 0 or not holds(search, key):
        entry.check, entry.value, entry.bound = _check(search, key), value, bound
        entry.action, entry.depth = action, depth


@compiled
def _check(search: Any, key: Any) -> Any:
    return np.uint32((key ^ search.salt) >> np.uint64(32)) | np.uint32(1)
