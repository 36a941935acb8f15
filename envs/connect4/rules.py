"""Connect Four on bitboards. Column c, row r (from the bottom) is bit 7c + r. Bit 7c + 6 stays 0."""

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
        state = states[row]
        seat, taken = state.moves & 1, state.stones[0] | state.stones[1]
        cell = landing(taken, moves[row])
        won = cell & winning_cells(state.stones[seat], taken) != 0
        state.stones[seat] |= cell
        state.moves += 1
        if won:
            reward[row, seat], reward[row, 1 - seat] = 1, -1
        over[row] = won or state.moves == COLUMNS * ROWS
    return reward, over


@njit(cache=True, nogil=True)
def observe(states: np.ndarray, seats: np.ndarray, num_planes: int) -> tuple[np.ndarray, np.ndarray]:
    """(R, 6, 7, planes): the seat's stones, the other's, then their winning cells; and (R, 7) masks."""
    planes = np.zeros((len(states), ROWS, COLUMNS, num_planes), np.uint8)
    legal = np.empty((len(states), COLUMNS), np.bool_)
    for row in range(len(states)):
        stones = states[row].stones
        taken = stones[0] | stones[1]
        for plane in range(num_planes):
            cells = stones[(seats[row] + plane) & 1]
            if plane >= 2:
                cells = winning_cells(cells, taken)
            while cells:
                cell = lowest(cells)
                planes[row, ROWS - 1 - cell % 7, cell // 7, plane] = 1
                cells &= cells - 1
        for column in range(COLUMNS):
            legal[row, column] = landing(taken, column) != 0
    return planes, legal


@njit(cache=True, nogil=True)
def legal_masks(states: np.ndarray) -> np.ndarray:
    masks = np.empty((len(states), COLUMNS), np.bool_)
    for row in range(len(states)):
        for column in range(COLUMNS):
            masks[row, column] = landing(states[row].stones[0] | states[row].stones[1], column) != 0
    return masks
