"""Makes a player of a function from states to moves."""

from collections.abc import Callable

import numpy as np

from ..core.records import Arrays, Decision, Rows, View


class Scripted:
    """`choose` maps rows, with their "game_state", to actions. It must not peek at hidden cards."""

    memory_size = 0
    skips_forced_moves = True

    def __init__(self, encoding: str, choose: Callable[[Arrays], np.ndarray]) -> None:
        self.view = View(encoding, game_state=True)
        self._choose = choose

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        return Decision(self._choose(rows))
