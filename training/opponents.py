"""Seats a pool's snapshots at an actor's tables."""

from collections.abc import Callable, Sequence

import numpy as np

from ..core.protocols import LivePlayer
from ..core.records import State
from .pool import Snapshot


class Opponents:
    """Each player loads one snapshot at a time, and keeps it until all its games have ended.

    A player takes its share of the new games, and then an idle one loads a fresh draw. So every game's
    opponent is a draw from the pool, and with more players than tables, a draw of its own.
    `draw` gives None when it has no snapshot at hand.
    """

    def __init__(
        self, players: Sequence[LivePlayer], num_tables: int, draw: Callable[[], Snapshot | None]
    ) -> None:
        self.policies = [player.policy for player in players]
        self._models, self._draw = [player.model for player in players], draw
        self._share = -(-num_tables // (len(players) - 1))
        self._loaded: list[Snapshot | None] = [None] * len(players)
        self._newest = self._games_left = 0  # The player that takes new games, and how many more.
        self.by_table = np.full(num_tables, -1)  # Each table's player.

    def names(self, tables: np.ndarray) -> np.ndarray:
        return np.array([each.steps if each else -1 for each in self._loaded])[self.by_table[tables]]

    def seat(self, tables: np.ndarray) -> None:
        """Finds opponents for these tables' new games."""
        self.by_table[tables] = -1
        while len(tables):
            if self._games_left <= 0:
                idle = np.setdiff1d(np.arange(len(self._models)), self.by_table)
                if len(idle) and (snapshot := self._draw()):
                    self._newest, self._games_left = int(idle[0]), self._share
                    self._load(self._newest, snapshot)
            count = min(self._games_left, len(tables)) or len(tables)
            self.by_table[tables[:count]], tables = self._newest, tables[count:]
            self._games_left = max(0, self._games_left - count)

    def refresh(self) -> None:
        """Loads each snapshot anew, so that nothing that a checkpoint lacks outlives a rollout."""
        for index, snapshot in enumerate(self._loaded):
            self._load(index, snapshot)

    def state(self) -> State:
        return {"loaded": self._loaded, "by_table": self.by_table, "next": [self._newest, self._games_left]}

    def restore(self, state: State) -> None:
        self._loaded = [each and Snapshot(*each) for each in state["loaded"]]
        self.by_table[:], (self._newest, self._games_left) = state["by_table"], state["next"]

    def _load(self, index: int, snapshot: Snapshot | None) -> None:
        self._loaded[index] = snapshot
        if snapshot:
            self._models[index].load_weights(snapshot.weights)
