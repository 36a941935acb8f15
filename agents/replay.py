"""A ring of recent rows to learn from."""

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..core.protocols import Symmetry
from ..core.records import Arrays, State
from ..core.specs import ArraySpec


class Replay:
    """The newest `capacity` rows, from at most `additions` calls of `add`. Rows are numbered as they come.

    Columns of the `binary` parts are kept as bits. A column of lists widens to its longest, padded with 0.
    """

    def __init__(self, capacity: int, additions: int | None, parts: Mapping[str, ArraySpec]) -> None:
        self.capacity, self.written = capacity, 0
        self.columns: Arrays = {}  # Row n is at n % capacity.
        self._binary = {name: spec for name, spec in parts.items() if spec.binary}
        self._sizes = deque[int](maxlen=additions) if additions else None
        self._length = 0

    def __len__(self) -> int:
        return self._length

    @property
    def oldest(self) -> int:
        return self.written - self._length

    def add(self, rows: Arrays) -> None:
        packed = {
            name: np.packbits(rows[name].reshape(len(rows[name]), -1) > 0, axis=1) for name in self._binary
        }
        count = self._write(rows | packed)
        if self._sizes is not None:
            self._sizes.append(count)
        self._length = min(self.capacity, self._length + count, sum(self._sizes or [self.capacity]))

    def take(self, numbers: np.ndarray, names: Iterable[str] | None = None) -> Arrays:
        places = numbers % self.capacity
        rows = {name: self.columns[name].take(places, axis=0) for name in names or self.columns}
        for name in self._binary.keys() & rows.keys():
            spec = self._binary[name]
            bits = np.unpackbits(rows[name], axis=1, count=math.prod(spec.shape))
            rows[name] = bits.reshape(-1, *spec.shape).astype(spec.dtype, copy=False)
        return rows

    def state(self) -> State:
        """Views, since a copy may not fit."""
        columns = {name: column[: self.written] for name, column in self.columns.items()}
        counts = {"capacity": self.capacity, "written": self.written, "length": self._length}
        return {"columns": columns, **counts, "sizes": list(self._sizes or [])}

    def restore(self, state: State) -> None:
        """Takes over a full ring's arrays. Of a larger ring, the newest rows stay."""
        self.written, self._length = state["written"], min(self.capacity, state["length"])
        if self._sizes is not None:
            self._sizes.clear()
            self._sizes.extend(state["sizes"] or [self._length])
        for name, column in state["columns"].items():
            if not len(column) == state["capacity"] == self.capacity:
                stored, column = column, np.zeros((self.capacity, *column.shape[1:]), column.dtype)
                for numbers in np.array_split(np.arange(self.oldest, self.written), 16):
                    column[numbers % self.capacity] = stored[numbers % state["capacity"]]
            self.columns[name] = column

    def _write(self, rows: Arrays) -> int:
        given = len(next(iter(rows.values())))
        self.written, count = self.written + given, min(self.capacity, given)
        places = np.arange(self.written - count, self.written) % self.capacity
        for name, array in rows.items():
            if name not in self.columns:
                self.columns[name] = np.zeros((self.capacity, *array.shape[1:]), array.dtype)
            if array.ndim == 2 and (spare := self.columns[name].shape[1] - array.shape[1]):
                if spare < 0:
                    self._widen(name, array.shape[1])
                array = np.pad(array, [(0, 0), (0, max(spare, 0))])
            self.columns[name][places] = array[given - count :]
        return count

    def _widen(self, name: str, width: int) -> None:
        old = self.columns[name]
        self.columns[name] = np.zeros((self.capacity, width), old.dtype)
        self.columns[name][: self.written, : old.shape[1]] = old[: self.written]


def turn_at_random(rows: Arrays, symmetries: Sequence[Symmetry], rng: np.random.Generator) -> np.ndarray:
    """Shows each row's observation in one of the symmetries, in place. Gives which, or -1 for none."""
    views = rng.integers(-1, len(symmetries), len(next(iter(rows.values()))))
    for number, symmetry in enumerate(symmetries):
        turned = np.flatnonzero(views == number)
        for name, order in symmetry.observation.items():
            flat = rows[name].reshape(len(views), -1)
            flat[turned] = flat[turned].take(order, axis=1)
    return views


def row_bytes(parts: Mapping[str, ArraySpec]) -> int:
    return sum(
        -(-math.prod(spec.shape) // 8) if spec.binary else spec.zeros(1).nbytes for spec in parts.values()
    )
