"""Squares as bits, and what each piece attacks. Square 0 is a1, 7 is h1 and 63 is h8."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from ...core.compiling import njit

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(1, 7)  # 0 is an empty square.
WHITE, BLACK = 0, 1
NONE, ONE = np.uint64(0), np.uint64(1)  # numba turns a mix of signed and unsigned into floats.
BIT = ONE << np.arange(64, dtype=np.uint64)
LIGHT, LAST_RANKS = np.uint64(0x55AA55AA55AA55AA), np.uint64(0xFF000000000000FF)


def _reach(steps: Sequence[tuple[int, int]], farthest: int = 1) -> np.ndarray:
    """(64,) the squares that each reaches on an empty board by repeating a step of (files, ranks)."""
    table = np.zeros(64, np.uint64)
    for square in range(64):
        for files, ranks in steps:
            for times in range(1, farthest + 1):
                file, rank = square % 8 + times * files, square // 8 + times * ranks
                if 0 <= file < 8 and 0 <= rank < 8:
                    table[square] |= BIT[8 * rank + file]
    return table


# Straight, then diagonal. The even ones lead to higher squares.
_DIRECTIONS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (-1, 1), (1, -1)]
_RAYS = np.array([_reach([direction], 7) for direction in _DIRECTIONS])
QUEEN_LINES = _reach(_DIRECTIONS, 7)
KING_STEPS = _reach(_DIRECTIONS)
KNIGHT_JUMPS = _reach([(f, r) for f in (-2, -1, 1, 2) for r in (-2, -1, 1, 2) if abs(f) != abs(r)])
PAWN_CAPTURES = np.array([_reach([(-1, forward), (1, forward)]) for forward in (1, -1)])  # By side.


@njit(cache=True)
def first(squares: np.uint64) -> int:
    return np.int64(trailing_zeros(squares))  # type: ignore[call-arg]


@njit(cache=True)
def attacks(kind: Any, side: int, square: int, occupied: np.uint64) -> np.uint64:
    if kind == PAWN:
        return PAWN_CAPTURES[side, square]
    if kind == KNIGHT:
        return KNIGHT_JUMPS[square]
    if kind == KING:
        return KING_STEPS[square]
    reached = NONE
    if kind != BISHOP:
        reached |= _line(0, square, occupied) | _line(2, square, occupied)
    if kind != ROOK:
        reached |= _line(4, square, occupied) | _line(6, square, occupied)
    return reached


@njit(cache=True)
def _line(direction: int, square: int, occupied: np.uint64) -> np.uint64:
    """Both ways along a line, as far as the first piece. The corners stand in where there is none."""
    up, down = _RAYS[direction, square], _RAYS[direction + 1, square]
    above = first(up & occupied | BIT[63])
    below = 63 - np.int64(leading_zeros(down & occupied | ONE))  # type: ignore[call-arg]
    return up & ~_RAYS[direction, above] | down & ~_RAYS[direction + 1, below]
