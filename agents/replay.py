"""A ring of recent rows to learn from."""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np

from ..core.records import Rows, State
from ..core.specs import ArraySpec


class Replay:
    """The newest `capacity` rows, from at most `additions` calls of `add`.

    Columns of the `binary` parts are kept as bits. A column of lists widens to its longest, padded with 0.
    """

    def __init__(self, capacity: int, additions: int | None, parts: Mapping[str, ArraySpec]) -> None:
        self._capacity, self._written = capacity, 0
        self._binary = {name: spec for name, spec in parts.items() if spec.binary}
        self._sizes: deque[int] = deque(maxlen=additions or capacity)
        self._columns: Rows = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, rows: Rows) -> None:
        packed = {
            name: np.packbits(rows[name].reshape(len(rows[name]), -1) > 0, axis=1) for name in self._binary
        }
        self._sizes.append(self._write(rows | packed))
        while sum(self._sizes) - self._sizes[0] >= self._capacity:
            self._sizes.popleft()
        self._length = min(self._capacity, sum(self._sizes))

    def take(self, index: np.ndarray) -> Rows:
        """The rows at `index`, where 0 is the oldest."""
        rows = self._read(index)
        for name, spec in self._binary.items():
            bits = np.unpackbits(rows[name], axis=1, count=math.prod(spec.shape))
            rows[name] = bits.reshape(-1, *spec.shape).astype(spec.dtype, copy=False)
        return rows

    def state(self) -> State:
        return {"rows": self._read(np.arange(len(self))), "sizes": list(self._sizes)}

    def restore(self, state: State) -> None:
        self._sizes.clear()
        self._sizes.extend(state["sizes"])
        stored = self._write(state["rows"]) if state["rows"] else 0
        self._length = min(self._capacity, stored, sum(self._sizes))

    def _read(self, index: np.ndarray) -> Rows:
        places = (self._written - len(self) + index) % self._capacity
        return {name: column.take(places, axis=0) for name, column in self._columns.items()}

    def _write(self, rows: Rows) -> int:
        count = min(self._capacity, len(next(iter(rows.values()))))
        places = (self._written + np.arange(count)) % self._capacity
        for name, array in rows.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self._capacity, *array.shape[1:]), array.dtype)
            if array.ndim == 2 and (spare := self._columns[name].shape[1] - array.shape[1]):
                if spare < 0:
                    self._widen(name, array.shape[1])
                array = np.pad(array, [(0, 0), (0, max(spare, 0))])
            self._columns[name][places] = array[len(array) - count :]
        self._written += count
        return count

    def _widen(self, name: str, width: int) -> None:
        old = self._columns[name]
        self._columns[name] = np.zeros((self._capacity, width), old.dtype)
        self._columns[name][: self._written, : old.shape[1]] = old[: self._written]


def row_bytes(parts: Mapping[str, ArraySpec]) -> int:
    return sum(
        -(-math.prod(spec.shape) // 8) if spec.binary else spec.zeros(1).nbytes for spec in parts.values()
    )
