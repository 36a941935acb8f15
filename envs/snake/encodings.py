"""Two ways to see a Snake board: the original's plane, and the view from the head."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from .rules import NO_FRUIT, STEPS, stays_for

EMPTY, HEAD, FRUIT, BODY = range(4)
TURNS = ("turn left", "straight", "turn right")
MOVE_OF_TURN = np.array([(2, 0, 3), (3, 1, 2), (1, 2, 0), (0, 3, 1)], np.int32)  # By heading, then turn.

_REACH = 5  # Cells that the head sees in each direction.
_WINDOW = (2 * _REACH + 1) ** 2
_PLACE = 2 * (2 * _REACH + 2)  # For each of forward and rightward: one-hot within reach, and in board sides.
HEAD_VIEW_SIZE = 2 * _WINDOW + 2 * _PLACE + 5


@njit(cache=True)
def planes(states: np.ndarray, size: int) -> np.ndarray:
    """(R, size, size, 1) uint8 indexed [x, y]: EMPTY, HEAD, FRUIT or BODY."""
    boards = np.zeros((len(states), size * size), np.uint8)
    for row in range(len(states)):
        state = states[row]
        for cell in range(size * size):
            boards[row, cell] = BODY if stays_for(state, cell) else EMPTY
        boards[row, state.head] = HEAD
        if state.fruit != NO_FRUIT:
            boards[row, state.fruit] = FRUIT
    return boards.reshape(len(states), size, size, 1)


@njit(cache=True)
def head_views(states: np.ndarray) -> np.ndarray:
    """(R, HEAD_VIEW_SIZE) float32, turned so that the snake faces forward.

    In order: which nearby cells are blocked; for how long the body stays on them; where the fruit is; where
    the tail is; how far the four walls are; the snake's length.
    """
    views = np.zeros((len(states), HEAD_VIEW_SIZE), np.float32)
    for row in range(len(states)):
        state, view = states[row], views[row]
        size, x, y = state.size, state.head // state.size, state.head % state.size
        forward_x, forward_y = STEPS[state.heading]
        at = 0
        for ahead in range(-_REACH, _REACH + 1):
            for right in range(-_REACH, _REACH + 1):
                cell_x, cell_y = (
                    x + ahead * forward_x - right * forward_y,
                    y + ahead * forward_y + right * forward_x,
                )
                if not (0 <= cell_x < size and 0 <= cell_y < size):
                    view[at] = 1
                elif stays_for(state, cell_x * size + cell_y) > 0:
                    stay = stays_for(state, cell_x * size + cell_y)
                    view[at], view[_WINDOW + at] = 1, 1 - (stay - 1) / state.length
                at += 1
        tail = 0
        while stays_for(state, tail) != 1:
            tail += 1
        _write_place(view[2 * _WINDOW :], state, state.fruit)
        _write_place(view[2 * _WINDOW + _PLACE :], state, tail)
        for index, (step_x, step_y) in enumerate(((forward_x, forward_y), (-forward_y, forward_x))):
            along = x * step_x + y * step_y + (size - 1) * (step_x + step_y < 0)
            view[-5 + 2 * index], view[-4 + 2 * index] = along / size, (size - 1 - along) / size
        view[-1] = state.length / size**2
    return views


@njit(cache=True)
def _write_place(features: np.ndarray, state: Any, cell: int) -> None:
    forward_x, forward_y = STEPS[state.heading]
    x, y = cell // state.size - state.head // state.size, cell % state.size - state.head % state.size
    for axis, offset in enumerate((x * forward_x + y * forward_y, y * forward_x - x * forward_y)):
        first = axis * _PLACE // 2
        features[first + _REACH + min(max(offset, -_REACH), _REACH)] = 1
        features[first + 2 * _REACH + 1] = 2 * offset / state.size
