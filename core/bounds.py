"""Annotations for bindings. `assembly/validation.py` holds each bound value to its annotation."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Interval


@dataclass(frozen=True)
class Like:
    """How a gin file spells a value of this kind. "@Name()" makes a part, and "@name" passes one on."""

    example: str


def between(low: float, high: float) -> Interval:
    return Interval(ge=low, le=high)


Count = Annotated[int, Ge(1)]
Whole = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, between(0, 1)]
