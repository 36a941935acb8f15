"""Pig as a plain class that rolls inside `play`, and yardsticks for it and for `openspiel:pig`.

sparring evaluate RUN python:benchmarks/pig.py:Optimal --greedy --games=20000
"""

import functools
from random import Random
from typing import Any

import numpy as np
from numba import njit

ROLL, HOLD, GOAL = 0, 1, 100


class Pig:
    """Roll to add to your turn's total, or hold to bank it. A 1 loses it. The first to bank 100 wins."""

    num_seats, moves, hidden_information = 2, ("roll", "hold"), False

    def __init__(self, rng: Random) -> None:
        self.rng, self.points, self.total, self.seat = rng, [0, 0], 0, 0

    def mover(self) -> int:
        return self.seat

    def legal_moves(self) -> tuple[str, ...]:
        return self.moves[self.points[self.seat] + self.total >= GOAL :]

    def play(self, move: str) -> None:
        face = self.rng.randint(1, 6) if move == "roll" else 0
        self.points[self.seat] += self.total * (move == "hold")
        self.total, self.seat = (self.total + face, self.seat) if face > 1 else (0, 1 - self.seat)

    def is_over(self) -> bool:
        return max(self.points) >= GOAL

    def scores(self) -> list[int]:
        lead = (self.points[0] >= GOAL) - (self.points[1] >= GOAL)
        return [lead, -lead]

    def observe(self, seat: int) -> list[int]:
        return [self.total, self.points[seat], self.points[1 - seat]]


def read(observation: np.ndarray) -> Any:
    """The turn's total, the mover's points and the other's, in either game."""
    if len(observation) == 3:
        return observation.astype(int)
    total, *points = observation[: 3 * (GOAL + 1)].reshape(3, -1).argmax(axis=1)
    seat = int(observation[-2:].argmax())
    return total, points[seat], points[1 - seat]


class HoldAt20:
    def act(self, observation: np.ndarray, legal_mask: np.ndarray) -> int:
        total, own, _ = read(observation)
        return HOLD if total >= 20 or own + total >= GOAL or not legal_mask[ROLL] else ROLL


class Optimal:
    def act(self, observation: np.ndarray, legal_mask: np.ndarray) -> int:
        total, own, other = read(observation)
        return ROLL if own + total < GOAL and _solution()[own, other, total] else HOLD


@functools.cache
def _solution() -> np.ndarray:
    return _value_iteration()


@njit
def _value_iteration() -> np.ndarray:
    """Whether to roll, by the mover's points, the other's and the total (Neller and Presser 2004)."""
    wins, rolls, change = np.ones((GOAL, GOAL, GOAL + 6)), np.zeros((GOAL, GOAL, GOAL), np.bool_), 1.0
    while change > 1e-10:
        change = 0.0
        for own in range(GOAL - 1, -1, -1):
            for other in range(GOAL - 1, -1, -1):
                for total in range(GOAL - own - 1, -1, -1):
                    roll = (1 - wins[other, own, 0] + wins[own, other, total + 2 : total + 7].sum()) / 6
                    hold = 1 - wins[other, own + total, 0]
                    change = max(change, abs(max(roll, hold) - wins[own, other, total]))
                    wins[own, other, total], rolls[own, other, total] = max(roll, hold), roll > hold
    assert abs(wins[0, 0, 0] - 0.5306) < 1e-4  # The published chance of the first seat.
    return rolls
