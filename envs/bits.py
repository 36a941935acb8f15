"""Sets of cards as the bits of an int64."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from ..core.compiling import njit


@njit(cache=True)
def count(cards: int) -> int:
    total = 0
    while cards:
        cards &= cards - 1
        total += 1
    return total


@njit(cache=True)
def lowest(cards: int) -> int:
    return trailing_zeros(cards)  # type: ignore[call-arg]


@njit(cache=True)
def highest(cards: int) -> int:
    return 63 - leading_zeros(cards)  # type: ignore[call-arg]


@njit(cache=True)
def at_least(number: int) -> int:
    """The lowest `number` bits. As features they say "at least 1", "at least 2", and so on."""
    return (1 << number) - 1


@njit(cache=True, inline="always")
def write_bits(features: np.ndarray, start: int, bits: int, length: int) -> int:
    """Copies the lowest `length` bits into zeroed `features`, and returns where the next ones start."""
    rest = bits & at_least(length)
    while rest:
        features[start + lowest(rest)] = 1
        rest &= rest - 1
    return start + length
