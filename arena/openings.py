"""Random first moves, so that games which start alike do not stay alike."""

import numpy as np

from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.masks import random_legal
from ..core.protocols import Env
from ..core.records import Turns, View
from ..envs.chance import next_seeds

MOST_OPENING_MOVES = 1000


class Openings:
    """From `least` to `most` random moves for each game. Tables with the same uint64 seed get the same."""

    def __init__(self, seeds: np.ndarray, least: int, most: int) -> None:
        self.seeds = seeds.copy()  # (T,) of the games in progress
        self._least, self._choices = least, np.uint64(most - least + 1)

    def cover(self, turns: Turns, plies: np.ndarray) -> np.ndarray:
        """Which of R rows, so many moves into their games, are still in the opening."""
        return plies < self._least + (self.seeds[turns.table] % self._choices).astype(np.int64)

    def moves(self, env: Env, turns: Turns, plies: np.ndarray) -> np.ndarray:
        spec = env.spec.encoding()
        masks = spec.legal_mask(env.observe(View(spec.name), turns))
        if not isinstance(spec.action, Discrete):
            raise SparringError(f"Random openings need moves from one list, and {env.spec.name}'s are not.")
        keys = next_seeds(self.seeds[turns.table] + (64 * plies + turns.seat + 1).astype(np.uint64))
        return env.to_moves(View(spec.name), turns, random_legal(masks, (keys >> np.uint64(11)) / 2**53))

    def start_anew(self, tables: np.ndarray) -> None:
        self.seeds[tables] = next_seeds(self.seeds[tables])
