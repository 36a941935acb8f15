"""The scripted baseline: a short alpha-beta search."""

import numpy as np

from ...core.compiling import njit
from ..bits import count
from ..chance import below, scramble
from .rules import BOARD, COLUMNS, landing, winning_cells

_CENTRE = 63 << 7 * 3
_CENTRE_FIRST = np.array([3, 2, 4, 1, 5, 0, 6])
_WIN = 1000


@njit  # numba cannot cache recursion.
def best_columns(states: np.ndarray, seeds: np.ndarray, depth: int) -> np.ndarray:
    """The best column by a search of `depth` moves. The seeds break ties."""
    moves, bound = np.zeros(len(states), np.int32), _WIN + depth + 1
    for row in range(len(states)):
        stones, seat, seed, best = states[row].stones, states[row].moves & 1, seeds[row], -np.inf
        for column in range(COLUMNS):
            seed = scramble(seed)
            if landing(stones[0] | stones[1], column):
                value = _value_of(column, stones[seat], stones[1 - seat], depth, -bound, bound)
                value += below(seed, 1000) / 1000
                if value > best:
                    moves[row], best = column, value
    return moves


@njit
def _value_of(column: int, own: int, other: int, depth: int, alpha: int, beta: int) -> int:
    """A move's value for its maker. At the horizon, winning cells and the centre column count."""
    cell = landing(own | other, column)
    if cell & winning_cells(own, own | other):
        return _WIN + depth
    own |= cell
    if own | other == BOARD:
        return 0
    if depth == 1:
        threats = count(winning_cells(own, own | other)) - count(winning_cells(other, own | other))
        return 3 * threats + count(own & _CENTRE) - count(other & _CENTRE)
    for reply in _CENTRE_FIRST:
        if landing(own | other, reply) and alpha < beta:
            beta = min(beta, -_value_of(reply, other, own, depth - 1, -beta, -alpha))
    return beta
