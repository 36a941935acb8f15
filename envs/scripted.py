"""Makes a player of a function from states to moves."""

from collections.abc import Callable

import numpy as np

from ..core.records import Decision, Rows, View


class Scripted:
    """`choose` maps R states and their (R, A) legal masks to R actions. It must not peek at hidden cards."""

    memory_size = 0
    skips_forced_moves = True

    def __init__(self, encoding: str, choose: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        self.view = View(encoding, game_state=True)
        self._choose = choose

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        return Decision(self._choose(rows["game_state"], rows["legal_mask"]), {})
