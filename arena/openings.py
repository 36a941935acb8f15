"""Random first moves, so that games which start alike do not stay alike."""

import numpy as np

from ..core.protocols import Env
from ..core.records import Turns, View
from ..envs.chance import next_seeds
from .players import legal_mask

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
        masks = legal_mask(spec, env.observe(View(spec.name), turns))
        keys = zip(self.seeds[turns.table].tolist(), plies.tolist(), turns.seat.tolist(), strict=True)
        actions = [
            spec.action.random(mask[None], np.random.default_rng(key))
            for mask, key in zip(masks, keys, strict=True)
        ]
        return env.to_moves(View(spec.name), turns, np.concatenate(actions))

    def start_anew(self, tables: np.ndarray) -> None:
        self.seeds[tables] = next_seeds(self.seeds[tables])
