"""The scripted baseline: a short alpha-beta search that counts material."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..chance import shuffled
from .board import BIT
from .rules import CHECKMATE, GOES_ON, MOST_MOVES, STATE, ending, legal_moves, make

_WORTH = np.array([0, 1, 3, 3, 5, 9, 0])
_MATE = 1000


@njit  # numba cannot cache recursion.
def best_moves(states: np.ndarray, seeds: np.ndarray, depth: int) -> np.ndarray:
    """The best move by a search of `depth` plies. The seeds break ties."""
    chosen, bound = np.zeros(len(states), np.int32), _MATE + depth + 1
    stack, moves = np.empty(depth + 1, STATE), np.empty((depth + 1, MOST_MOVES), np.int32)
    for row in range(len(states)):
        stack[depth], best = states[row], -bound
        for index in shuffled(seeds[row], legal_moves(stack[depth], moves[depth], MOST_MOVES)):
            value = _value_of(np.int64(moves[depth, index]), stack, moves, depth, best, bound)
            if value > best:
                chosen[row], best = moves[depth, index], value
    return chosen


@njit
def _value_of(move: Any, stack: np.ndarray, moves: np.ndarray, depth: int, alpha: int, beta: int) -> int:
    """The value of a move in `stack[depth]`, for its maker."""
    stack[depth - 1] = stack[depth]
    after, replies = stack[depth - 1], moves[depth - 1]
    make(after, move)
    reason = ending(after, replies)
    if reason != GOES_ON:
        return _MATE + depth if reason == CHECKMATE else 0
    if depth == 1:
        balance = 0
        for square in range(64):
            balance += _WORTH[after.kinds[square]] * (-1 if after.sides[after.ply & 1] & BIT[square] else 1)
        return int(balance)
    for reply in replies[: legal_moves(after, replies, MOST_MOVES)]:
        if alpha < beta:
            beta = min(beta, -_value_of(np.int64(reply), stack, moves, depth - 1, -beta, -alpha))
    return beta
