"""A player for examples/tic_tac_toe.py that never errs, and picks at random among its best moves."""

import random
from functools import cache

import numpy as np

LINES = [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6}, {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}]


@cache
def outcomes(own: frozenset[int], other: frozenset[int]) -> dict[int, int]:
    """What each free square leads to for the mover: 1, 0 or -1."""
    results = {}
    for square in set(range(9)) - own - other:
        held = own | {square}
        wins = any(line <= held for line in LINES)
        results[square] = 1 if wins else -max(outcomes(other, held).values(), default=0)
    return results


class Perfect:
    def __init__(self) -> None:
        self._rng = random.Random(0)

    def act(self, observation: np.ndarray, legal_mask: np.ndarray) -> int:
        results = outcomes(*(frozenset(np.flatnonzero(half).tolist()) for half in observation.reshape(2, 9)))
        return self._rng.choice([square for square in results if results[square] == max(results.values())])
