"""Weaker levels of a bot. It prefers the same moves, but less firmly, so most of its mistakes are small ones.

One number, the sloppiness s, says how much less. A policy's logits are divided by 1 + s. Values are drawn
from by a softmax whose temperature is s x `VALUE_UNIT` x the size of a typical value.
"""

import numpy as np

from .protocols import Model, Policy
from .records import Arrays, Decision, Output, Rows
from .sampling import ILLEGAL, draw, softmax

TOP_LEVEL = 5  # Full strength.
DEFAULT_SLOPPINESS = (6.0, 3.0, 1.5, 0.6)  # Of levels 1 to 4, where no export has measured them.
VALUE_UNIT = 0.05
_LEAST_LOGIT = np.log(1e-30)  # An export gives probabilities, and a legal move's may have rounded to 0.


class SloppyModel:
    gives_q_values = False

    def __init__(self, model: Model, sloppiness: float) -> None:
        self.spec, self.view, self.memory_size, self.version = model.spec, model.view, model.memory_size, 0
        self._model, self._sloppiness = model, sloppiness

    def __call__(self, rows: Arrays) -> Output:
        output = self._model(rows)
        if output.scale is not None:
            return output._replace(scale=output.scale * np.float32(1 + self._sloppiness))
        is_legal, mask = np.ones(output.scores.shape, bool), self.spec.legal_mask(rows)
        is_legal[:, : mask.shape[1]] = mask
        if self._model.gives_q_values:
            size = np.abs(output.scores).max(axis=1, keepdims=True, where=is_legal, initial=1e-6)
            scores = np.where(is_legal, output.scores, 0) / (self._sloppiness * VALUE_UNIT * size)
        else:
            scores = np.maximum(output.scores, _LEAST_LOGIT) / (1 + self._sloppiness)
        return output._replace(scores=np.where(is_legal, scores, ILLEGAL).astype(np.float32))


class SloppyPolicy:
    """Of a policy that gives each move's value. `reach` is the size of a typical one."""

    def __init__(self, policy: Policy, sloppiness: float, reach: float) -> None:
        self.view, self.memory_size, self.skips_forced_moves = policy.view, 0, policy.skips_forced_moves
        self._policy, self._temperature = policy, sloppiness * VALUE_UNIT * reach

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        decision = self._policy.act(rows, rng)
        assert decision.move_values is not None
        scores = np.nan_to_num(decision.move_values / self._temperature, nan=ILLEGAL).astype(np.float32)
        ends = np.array([scores.shape[1]])
        action = draw(scores, ends, rng.random((len(scores), 1)))[0][:, 0]
        return decision._replace(action=action, probabilities=softmax(scores, ends), line=None)
