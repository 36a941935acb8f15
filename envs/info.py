"""Sums the numbers that another library's games report in their `info`."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..core.records import Totals

MOST_NAMES = 100  # Further ones are left out, since a game may make up a name at every step.
_MOST_DEPTH = 4


class InfoLog:
    """Nested dicts give names such as "episode/r". Text, arrays and non-finite numbers are passed over."""

    def __init__(self) -> None:
        self._totals: Totals = {}
        self._names: set[str] = set()

    def add(self, info: Mapping[Any, Any], prefix: str = "") -> None:
        """One game's `info` after one step."""
        for key, value in info.items():
            if isinstance(value, float | int | Real | np.bool_) or (
                isinstance(value, np.ndarray) and value.shape == () and value.dtype.kind in "biuf"
            ):
                self._count(f"{prefix}{key}", float(value), 1)
            elif isinstance(value, Mapping) and prefix.count("/") < _MOST_DEPTH:
                self.add(value, f"{prefix}{key}/")

    def add_batch(self, info: Mapping[Any, Any], prefix: str = "") -> None:
        """A vector environment's: an array for each key, and under "_key" the tables that gave it."""
        for key, value in info.items():
            if isinstance(value, Mapping) and prefix.count("/") < _MOST_DEPTH:
                self.add_batch(value, prefix if key == "final_info" else f"{prefix}{key}/")
            elif _is_numbers(value, 1) and not (str(key).startswith("_") and str(key)[1:] in info):
                given = value[info.get(f"_{key}", slice(None))]
                self._count(f"{prefix}{key}", float(given.sum()), len(given))

    def take(self) -> Totals:
        totals, self._totals = self._totals, {}
        return totals

    def _count(self, name: str, total: float, count: int) -> None:
        if count and math.isfinite(total) and (name in self._names or len(self._names) < MOST_NAMES):
            self._names.add(name)
            before = self._totals.get(name, (0.0, 0))
            self._totals[name] = before[0] + total, before[1] + count


def _is_numbers(value: Any, axes: int) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == axes and value.dtype.kind in "biuf"
