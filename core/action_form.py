"""An action of several named parts, as one flat row of choices or of amounts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .errors import SparringError

_VERSION = 1
DICT, TUPLE = "dict", "tuple"


@dataclass(frozen=True)
class Form:
    """A dict or tuple of `parts`, or else an array whose dtype is `kind`. Arrays lie end to end."""

    kind: str
    keys: tuple[str | int, ...] = ()
    parts: tuple["Form", ...] = ()
    shape: tuple[int, ...] = ()
    low: tuple[float | None, ...] = ()  # Of each amount. An array of choices has no bounds here.
    high: tuple[float | None, ...] = ()
    levels: int = 0  # If not 0, each amount is a choice among so many, evenly spread from `low` to `high`.

    @property
    def is_nested(self) -> bool:
        return self.kind in (DICT, TUPLE)

    def arrays(self, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], "Form"]]:
        if not self.is_nested:
            yield path, self
        for key, part in zip(self.keys, self.parts, strict=True):
            yield from part.arrays((*path, key))

    def nested(self, flat: np.ndarray, *, as_json: bool = False) -> Any:
        """(..., N) in the game's own form, with the same leading axes."""
        if not self.is_nested:
            array = self._amounts(flat) if self.low else flat
            array = array.astype(self.kind).reshape((*flat.shape[:-1], *self.shape))
            return array.tolist() if as_json else array[()]
        ends = np.cumsum([part._size for part in self.parts])
        values = [
            part.nested(flat[..., end - part._size : end], as_json=as_json)
            for part, end in zip(self.parts, ends, strict=True)
        ]
        return (
            dict(zip(self.keys, values, strict=True))
            if self.kind == DICT
            else (list if as_json else tuple)(values)
        )

    def flat(self, action: Any) -> np.ndarray:
        """(N,) from one action in the game's own form. One that does not fit raises what indexing it does."""
        if self.is_nested:
            return np.concatenate(
                [part.flat(action[key]) for key, part in zip(self.keys, self.parts, strict=True)]
            )
        array = np.reshape(action, self._size)
        if not self.levels:
            return array
        low, high = self._bounds
        return np.rint((array - low) / np.where(high > low, high - low, 1) * (self.levels - 1)).astype(int)

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if value}
        return {"version": _VERSION, **fields, "parts": [part.to_json() for part in self.parts]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        if data["version"] != _VERSION:
            raise SparringError("This bot's actions have a form from a newer Sparring: upgrade to use it.")
        fields: dict[str, Any] = {
            name: tuple(data.get(name, ())) for name in ("keys", "shape", "low", "high")
        }
        parts = tuple(map(cls.from_json, data["parts"]))
        return cls(data["kind"], parts=parts, levels=data.get("levels", 0), **fields)

    @property
    def _size(self) -> int:
        return sum(math.prod(each.shape) for _, each in self.arrays())

    @property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (
            np.array([-math.inf if each is None else each for each in self.low], float),
            np.array([math.inf if each is None else each for each in self.high], float),
        )

    def _amounts(self, flat: np.ndarray) -> np.ndarray:
        low, high = self._bounds
        amounts = np.clip(low + (high - low) * flat / (self.levels - 1) if self.levels else flat, low, high)
        return amounts if np.dtype(self.kind).kind == "f" else np.rint(amounts)
