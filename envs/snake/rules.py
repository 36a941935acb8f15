"""Snake's rules, for a batch of square boards. A cell is numbered x * size + y."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..chance import below, scramble

MOVES = ("left", "right", "down", "up")
STEPS = np.array([(-1, 0), (1, 0), (0, 1), (0, -1)])
WALL = NO_FRUIT = -1
_NEVER = -(2**30)


def state_dtype(size: int) -> np.dtype:
    return np.dtype(
        [
            ("seed", np.uint64),
            ("entered", np.int32, (size * size,)),  # The tick at which the head last entered each cell.
            *[(name, np.int32) for name in ("size", "tick", "head", "heading", "length", "fruit", "hunger")],
        ],
        align=True,
    )


def empty_boards(count: int, size: int) -> np.ndarray:
    states = np.zeros(count, state_dtype(size))
    states["size"], states["entered"], states["length"] = size, _NEVER, 1
    return states


@njit(cache=True)
def start(states: np.ndarray, seeds: np.ndarray) -> None:
    """Puts a snake of length 1 and a fruit on each empty board."""
    for table in range(len(states)):
        state = states[table]
        state.seed = scramble(seeds[table])
        state.head = below(state.seed, len(state.entered))
        state.entered[state.head] = 0
        _place_fruit(state)


@njit(cache=True)
def play(states: np.ndarray, moves: np.ndarray, patience: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives (T, 1) fruits eaten, (T,) dead or won, and (T,) cut after `patience` steps without fruit."""
    reward = np.zeros((len(states), 1), np.float32)
    over, cut = np.zeros(len(states), np.bool_), np.zeros(len(states), np.bool_)
    for table in range(len(states)):
        state = states[table]
        cell = neighbour(state, state.head, moves[table])
        if cell == WALL or stays_for(state, cell) > 0:  # Even the tail, which is about to move on.
            over[table] = True
            continue
        state.tick += 1
        state.hunger += 1
        state.head, state.heading, state.entered[cell] = cell, moves[table], state.tick
        if cell == state.fruit:
            reward[table, 0], state.hunger = 1, 0
            state.length += 1
            over[table] = state.length == len(state.entered)
            _place_fruit(state)
        cut[table] = state.hunger >= patience
    return reward, over, cut


@njit(cache=True, inline="always")
def neighbour(state: Any, cell: int, move: int) -> int:
    x, y = cell // state.size + STEPS[move, 0], cell % state.size + STEPS[move, 1]
    return x * state.size + y if 0 <= x < state.size and 0 <= y < state.size else WALL


@njit(cache=True, inline="always")
def stays_for(state: Any, cell: int) -> int:
    """For how many more moves the snake blocks a cell, if it eats nothing: 1 at the tail, 0 if it is free."""
    return max(0, state.entered[cell] + state.length - state.tick)


@njit(cache=True)
def _place_fruit(state: Any) -> None:
    state.seed, state.fruit = scramble(state.seed), NO_FRUIT
    to_skip = below(state.seed, len(state.entered) - state.length)
    for cell in range(len(state.entered)):
        if stays_for(state, cell) == 0:
            if to_skip == 0:
                state.fruit = cell
                return
            to_skip -= 1
