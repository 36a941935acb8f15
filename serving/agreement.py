"""How closely a converted model answers as the SavedModel does."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.actions import ActionSpec, Continuous
from ..core.errors import SparringError
from ..core.records import Arrays
from ..core.sampling import ILLEGAL

TOLERANCE, LEAST_AGREEMENT = 1e-4, 0.98
_CLOSE_ENOUGH = 0.05  # Two real actions count as one if they differ by this share of half their range.


class Agreement(NamedTuple):
    positions: int
    best_moves: float | None  # The share of positions with the SavedModel's best move, if it has one.
    error: float  # The largest in any other output, as a share of that output's size where it is above 1.

    def is_within(self, tolerance: float) -> bool:
        return (self.best_moves is None or self.best_moves >= LEAST_AGREEMENT) and self.error <= tolerance

    def __str__(self) -> str:
        if self.best_moves is None:
            return f"In {self.positions:,} positions its outputs differed by at most {self.error:.2g}."
        return (
            f"In {self.positions:,} positions it made the SavedModel's best move {self.best_moves:.1%} of "
            f"the time, and its other outputs differed by at most {self.error:.2g}."
        )


def compared(spec: ActionSpec, outputs: Arrays, expected: Arrays) -> Agreement:
    errors = [_error(outputs[name], array) for name, array in expected.items() if name != "action"]
    share = None
    if "action" in expected:
        allowed = _CLOSE_ENOUGH * spec.middle_and_reach[1] if isinstance(spec, Continuous) else 0
        gaps = abs(outputs["action"] - expected["action"]).reshape(len(expected["action"]), -1)
        share = float((gaps <= allowed).all(axis=1).mean())
    return Agreement(len(expected["value"]), share, float(np.max(errors)))  # It keeps a NaN.


def required_alike(
    what: str, spec: ActionSpec, model: Callable[[Arrays], Arrays], inputs: Arrays, expected: Arrays
) -> Agreement:
    """Of all rows.

    A converted graph may suit only one size of batch, or keep something from the call before.
    """

    def agreements() -> Iterator[Agreement]:
        for rows in (slice(None), slice(-1, None), slice(2)):
            outputs = model({name: array[rows] for name, array in inputs.items()})
            own = {name: array[rows] for name, array in expected.items()}
            if any(
                (outputs[name].shape, outputs[name].dtype) != (a.shape, a.dtype) for name, a in own.items()
            ):
                raise SparringError(f"{what} gives other shapes or types than the SavedModel does.")
            yield compared(spec, outputs, own)

    whole, *parts = agreements()
    for each in (whole, *(part._replace(best_moves=None) for part in parts)):  # One near tie is no fault.
        if not each.is_within(TOLERANCE):
            raise SparringError(f"{what} does not answer as the SavedModel does. {each}")
    return whole


def _error(actual: np.ndarray, expected: np.ndarray) -> float:
    usual = expected > ILLEGAL / 10
    return float(
        abs(actual - expected).max(where=usual, initial=0) / abs(expected).max(where=usual, initial=1)
    )
