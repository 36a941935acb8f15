"""Cuts a rollout into sequences of one seat's decisions, for backpropagation through time."""

import numpy as np

from ..core.compiling import njit
from ..core.records import TERMINAL, Arrays, Rollout, take
from ..networks.graphs import network_inputs


def cut_sequences(rollout: Rollout, length: int) -> np.ndarray:
    """(N, length) valid rows, game after game, with -1 after a sequence's end. None crosses a game's end."""
    return _cut(rollout.successor, rollout.valid, length)


def gather_sequences(rows: Arrays, sequences: np.ndarray, lists_moves: bool = True) -> Arrays:
    """A network's inputs for some sequences: their rows in order and, if it has memory, where each starts."""
    filled = sequences >= 0
    inputs = (network_inputs if lists_moves else take)(
        {name: array for name, array in rows.items() if name != "state"}, sequences[filled]
    )
    if "state" in rows:
        inputs["state"] = rows["state"][sequences[:, 0]]
        inputs["sequences"] = np.where(filled, np.cumsum(filled).reshape(filled.shape) - 1, -1)
    return inputs


@njit(cache=True)
def _cut(successor: np.ndarray, valid: np.ndarray, length: int) -> np.ndarray:
    sequences = np.full((len(valid), length), -1)
    unused, count = valid.copy(), 0
    for first in range(len(valid)):
        row, place = first, 0
        while row != TERMINAL and unused[row]:
            count += place == 0
            sequences[count - 1, place], unused[row] = row, False
            row, place = successor[row], (place + 1) % length
    return sequences[:count]
