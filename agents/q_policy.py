"""A Q network as a player."""

from collections.abc import Callable

import numpy as np

from ..core.actions import Discrete, Functions, MultiDiscrete
from ..core.records import Arrays, Decision, View
from ..core.specs import EncodingSpec


class EpsilonGreedy:
    """Each head's choice is, with chance epsilon, uniform over its legal ones, and otherwise the best.

    `best` gives (R, H) "choices", and "epsilon". Only a policy that `explores` heeds it.
    """

    memory_size = 0

    def __init__(
        self, spec: EncodingSpec, best: Callable[[Arrays], Arrays], skips_forced_moves: bool, explores: bool
    ) -> None:
        self.view, self.skips_forced_moves = View(spec.name), skips_forced_moves
        self._spec, self._best, self._explores = spec, best, explores

    def act(self, rows: Arrays, rng: np.random.Generator) -> Decision:
        outputs, spec = self._best(rows), self._spec.action
        choices, extras = outputs["choices"], {}
        if self._explores:
            extras["key"] = rng.bit_generator.random_raw(len(choices)).view(np.int64)
            exploring = rng.random(choices.shape) < outputs["epsilon"]
            if exploring.any():
                choices = np.where(exploring, self._random(self._spec.legal_mask(rows), rng), choices)
        if isinstance(spec, Functions):
            return Decision(spec.from_game(choices), extras)
        return Decision(choices if isinstance(spec, MultiDiscrete) else choices[:, 0], extras)

    def _random(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        spec = self._spec.action
        if isinstance(spec, Functions):  # Every argument, whichever function is then chosen.
            arguments = rng.integers(spec.argument_counts, size=(len(mask), len(spec.argument_counts)))
            return np.column_stack([Discrete(spec.count).random(mask, rng), arguments]).astype(np.int32)
        return spec.random(mask, rng).reshape(len(mask), -1)
