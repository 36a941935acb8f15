"""A Model as a player, without search."""

from collections.abc import Callable

import numpy as np

from .protocols import Model
from .records import Decision, Output, Rows
from .sampling import count_non_finite


class ModelPolicy:
    """Samples from the model's policy. If `greedy`, or if the model gives Q-values, it plays the best action.

    One that `explains` also gives every move's score. Otherwise it gives only what learning needs.
    """

    def __init__(
        self, model: Model, *, skips_forced_moves: bool = True, greedy: bool = False, explains: bool = False
    ) -> None:
        self.model, self.view, self.memory_size = model, model.view, model.memory_size
        self.skips_forced_moves = skips_forced_moves and not self.memory_size  # Memory must see every step.
        self.non_finite_rows = 0  # Rows that fell back to a uniform legal move.
        self._actions, self._explains = model.spec.action, explains
        self._is_greedy = greedy or model.gives_q_values

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        output = self.model(rows)
        if self._is_greedy:
            action, log_probability = self._actions.without_unused(self._best(output)), None
        else:
            self.non_finite_rows += count_non_finite(output.scores)
            action, log_probability = self._actions.draw(output, rng)
        value = None if output.values is None else output.values[:, 0]
        decision = Decision(action, output.memory, value, log_probability)
        return self._explained(decision, output) if self._explains else decision

    def _best(self, output: Output) -> np.ndarray:
        return self._actions.best(output) if output.best is None else output.best

    def _explained(self, decision: Decision, output: Output) -> Decision:
        if self.model.gives_q_values:
            return decision._replace(q_values=output.scores)
        return decision._replace(**self._actions.distribution(output))


class EpsilonGreedy(ModelPolicy):
    """Each head's choice is uniform over its legal ones with probability epsilon, and otherwise the best."""

    def __init__(self, model: Model, epsilon: Callable[[], float], skips_forced_moves: bool) -> None:
        super().__init__(model, skips_forced_moves=skips_forced_moves, greedy=True)
        self._epsilon = epsilon

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        choices = self._best(self.model(rows))
        key = rng.bit_generator.random_raw(len(choices)).view(np.int64)
        exploring = rng.random(choices.shape) < self._epsilon()
        if np.count_nonzero(exploring):
            mask = self.model.spec.legal_mask(rows)
            choices = np.where(exploring, self._actions.random_heads(mask, rng), choices)
        return Decision(self._actions.without_unused(choices), key=key)
