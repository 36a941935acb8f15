"""A Q-network as a Model."""

import tensorflow as tf

from ..core.actions import Functions
from ..core.sampling import ILLEGAL
from ..core.specs import EncodingSpec
from ..networks.graphs import Batch
from ..networks.model import KerasModel, value_of
from ..networks.network import Network
from .q_heads import Heads, Summed


class QModel(KerasModel):
    """Epsilon is its last variable, so that actors and a pool's snapshots get it with the weights."""

    gives_q_values = True

    def __init__(
        self, spec: EncodingSpec, network: Network, rule: Summed, reward_divisor: float, epsilon: tf.Tensor
    ) -> None:
        super().__init__(spec, network)
        self.heads, self._rule = Heads(spec.action), rule  # type: ignore[arg-type]
        # Only an export needs it, so it is not among the variables that actors are sent.
        self.reward_divisor = tf.Variable(tf.constant(reward_divisor, tf.float32), trainable=False)
        self.epsilon_variable = tf.Variable(epsilon, trainable=False)
        self.variables.append(self.epsilon_variable)
        self._epsilon, self._epsilon_version = 0.0, -1
        if isinstance(spec.action, Functions):  # The best function may depend on its arguments' values.
            self.twin, self._masks_in_graph = None, True

    def epsilon(self) -> float:
        if self._epsilon_version != self.version:
            self._epsilon, self._epsilon_version = float(value_of(self.epsilon_variable)), self.version
        return self._epsilon

    def serve(self, inputs: Batch) -> Batch:
        values = self.network(inputs).policy.logits * self.reward_divisor
        masked = self.heads.masked(values, inputs.get("legal_mask"))
        best = self._rule.best(self.heads, masked)
        return {
            "action": self.heads.to_game(best),
            "q_values": tf.concat(masked, axis=1),
            "value": self._rule.estimates(self.heads, values, best)[:, 0],
        }

    def _outputs(self, inputs: Batch) -> Batch:
        values = self.network(inputs).policy.logits
        finite = tf.where(tf.abs(values) < -ILLEGAL / 10, values, 0.0)  # Or an illegal choice might win.
        masked = self.heads.masked(finite, inputs.get("legal_mask"))
        has_arguments = isinstance(self.spec.action, Functions)
        best = {"best": self._rule.best(self.heads, masked)} if has_arguments else {}
        return {"scores": tf.concat(masked, axis=1), **best}
