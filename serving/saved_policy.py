"""A stored bot as a player."""

from collections.abc import Callable

import numpy as np

from ..core.records import Decision, Rows, View
from .manifest import Manifest


class SavedPolicy:
    """Samples from a model's distribution or, if `greedy`, plays its best action."""

    def __init__(self, model: Callable[[Rows], Rows], manifest: Manifest, greedy: bool) -> None:
        self.view = View(manifest.encoding.name)
        self.memory_size = manifest.state_size
        self.skips_forced_moves = not self.memory_size
        self._model, self._actions, self._greedy = model, manifest.encoding.action, greedy

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        outputs = self._model(rows)
        best, memory = self._actions.from_game(outputs.pop("action")), outputs.pop("state", None)
        return Decision(best if self._greedy else self._actions.sample(outputs, rng), outputs, memory)
