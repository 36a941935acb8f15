"""Tic-tac-toe again, as a batched Game in numba. It has the same observations and moves."""

from collections.abc import Mapping
from typing import Any

import numba
import numpy as np

from sparring.api.rules import ArraySpec, Discrete, Encoding, EncodingSpec, Game, Outcome, play_request

STATE = np.dtype([("held", np.int64, 2), ("turn", np.int64)])  # Each seat's squares are bits.
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)


@numba.njit
def play(states: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    reward, over = np.zeros((len(states), 2), np.float32), np.zeros(len(states), np.bool_)
    for row in range(len(states)):
        state = states[row]
        seat = state.turn % 2
        state.held[seat] |= 1 << moves[row]
        state.turn += 1
        for line in LINES:
            if state.held[seat] & line == line:
                reward[row, seat], reward[row, 1 - seat] = 1, -1
        over[row] = reward[row, seat] > 0 or state.turn == 9
    return reward, over


@numba.njit
def show(states: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    seen, legal = np.zeros((len(states), 18), np.float32), np.zeros((len(states), 9), np.bool_)
    for row in range(len(states)):
        own, other = states[row].held[seats[row]], states[row].held[1 - seats[row]]
        for square in range(9):
            seen[row, square], seen[row, 9 + square] = own >> square & 1, other >> square & 1
            legal[row, square] = not (own | other) >> square & 1
    return seen, legal


def observe(states: np.ndarray, seats: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("observation", "legal_mask"), show(states, seats), strict=True))


class TicTacToe(Game):
    num_seats = 2
    hidden_information = False

    def __init__(self) -> None:
        spec = EncodingSpec("default", 1, {"observation": ArraySpec((18,), "float32")}, Discrete(9), True)
        self.encodings = [Encoding(spec, observe, action_names="123456789")]

    def start(self, seeds: np.ndarray) -> np.ndarray:
        return np.zeros(len(seeds), STATE)

    def mover(self, states: np.ndarray) -> np.ndarray:
        return states["turn"] % 2

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        reward, over = play(states, moves)
        return Outcome(reward, terminated=over, truncated=np.zeros_like(over))

    def move_name(self, state: Any, move: int) -> str:
        return str(move + 1)

    def render(self, state: Any) -> str:
        crosses, noughts = state["held"]
        marks = ["X" if crosses >> n & 1 else "O" if noughts >> n & 1 else str(n + 1) for n in range(9)]
        return "\n".join(" ".join(marks[first : first + 3]) for first in (0, 3, 6))

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        return play_request(self, self.start(np.zeros(1, np.uint64)), request)
