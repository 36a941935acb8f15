"""Connect Four on bitboards. Column c, row r (from the bottom) is bit 7c + r. Bit 7c + 6 stays 0."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..bits import lowest

COLUMNS, ROWS = 7, 6
STATE = np.dtype([("stones", np.int64, 2), ("moves", np.int64)])
_BOTTOM = sum(1 << 7 * column for column in range(COLUMNS))
BOARD = _BOTTOM * 63


@njit(cache=True)
def landing(taken: int, column: int) -> int:
    """The cell in which a stone comes to rest, or 0 in a full column."""
    return (taken + _BOTTOM) & (63 << 7 * column)


@njit(cache=True)
def winning_cells(own: int, taken: int) -> int:
    """The empty cells that would complete a four, whether or not a stone can rest there yet."""
    cells = (own << 1) & (own << 2) & (own << 3)
    for step in (6, 7, 8):
        before, after = own << step, own >> step
        cells |= before & (own << 2 * step) & ((own << 3 * step) | after)
        cells |= after & (own >> 2 * step) & ((own >> 3 * step) | before)
    return cells & BOARD & ~taken


@njit(cache=True, nogil=True)
def play(states: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(R, 2) rewards, and (R,) whether each game is over."""
    reward, over = np.zeros((len(states), 2), np.float32), np.zeros(len(states), np.bool_)
    for row in range(len(states)):
        over[row] = drop(states[row], moves[row], reward[row])
    return reward, over


@njit(cache=True, inline="always")
def drop(state: Any, column: int, reward: Any) -> bool:
    """Writes both seats' rewards, and gives whether the game is over."""
    seat, taken = state.moves & 1, state.stones[0] | state.stones[1]
    cell = landing(taken, column)
    won = np.int64(cell & winning_cells(state.stones[seat], taken) != 0)
    state.stones[seat] |= cell
    state.moves += 1
    reward[seat], reward[1 - seat] = won, -won
    return won == 1 or state.moves == COLUMNS * ROWS


@njit(cache=True, nogil=True)
def observe(states: np.ndarray, seats: np.ndarray, num_planes: int) -> tuple[np.ndarray, np.ndarray]:
    """(R, 6, 7, planes): the seat's stones, the other's, then their winning cells; and (R, 7) masks."""
    planes = np.zeros((len(states), ROWS * COLUMNS * num_planes), np.uint8)
    for row in range(len(states)):
        mark(states[row], seats[row], num_planes, planes[row])
    return planes.reshape(len(states), ROWS, COLUMNS, num_planes), legal_masks(states)


@njit(cache=True, inline="always")
def mark(state: Any, seat: int, num_planes: int, entries: Any) -> None:
    for plane in range(num_planes):
        cells = state.stones[(seat + plane) & 1]
        if plane >= 2:
            cells = winning_cells(cells, state.stones[0] | state.stones[1])
        while cells:
            cell = lowest(cells)
            entries[((ROWS - 1 - cell % 7) * COLUMNS + cell // 7) * num_planes + plane] = 1
            cells &= cells - 1


@njit(cache=True, nogil=True)
def legal_masks(states: np.ndarray) -> np.ndarray:
    masks = np.empty((len(states), COLUMNS), np.bool_)
    for row in range(len(states)):
        for column in range(COLUMNS):
            masks[row, column] = landing(states[row].stones[0] | states[row].stones[1], column) != 0
    return masks
