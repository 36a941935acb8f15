"""Yardsticks for `openspiel:pig`, as in: sparring evaluate RUN python:benchmarks/pig_players.py:HoldAt20"""

import numpy as np

ROLL, HOLD, GOAL = 0, 1, 100


def read(observation: np.ndarray) -> tuple[int, int, int]:
    """The turn's total, the mover's points and the other's."""
    total, *points = observation[: 3 * (GOAL + 1)].reshape(3, -1).argmax(axis=1)
    seat = int(observation[-2:].argmax())
    return int(total), int(points[seat]), int(points[1 - seat])


class HoldAt20:
    def act(self, observation: np.ndarray, legal_mask: np.ndarray) -> int:
        total, own, _ = read(observation)
        return HOLD if total >= 20 or own + total >= GOAL or not legal_mask[ROLL] else ROLL
