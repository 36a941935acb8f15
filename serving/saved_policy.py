"""A stored bot as a player."""

from collections.abc import Callable

import numpy as np

from ..core.masks import sample_weighted
from ..core.records import Decision, Rows, View
from ..core.specs import EncodingSpec


class SavedPolicy:
    """Samples from a model's probabilities or, if `greedy`, plays its best action."""

    memory_size = 0
    skips_forced_moves = True

    def __init__(self, model: Callable[[Rows], Rows], spec: EncodingSpec, greedy: bool) -> None:
        self.view = View(spec.name)
        self._model, self._greedy = model, greedy

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        outputs = self._model(rows)
        action = outputs.pop("action")
        if not self._greedy:
            action = sample_weighted(outputs["probabilities"], rng.random(len(action)))
        return Decision(action, outputs)
