"""An actor-critic as a player."""

import keras
import numpy as np
import tensorflow as tf

from ..core.records import Decision, Rows, View
from ..core.specs import EncodingSpec
from .distributions import distribution, finite_or_uniform
from .graphs import Graph, network_inputs


class NetworkPolicy:
    """Samples from the network as it is now, and reports each action's log-probability and the value."""

    def __init__(self, spec: EncodingSpec, network: keras.Model, skips_forced_moves: bool) -> None:
        self.view = View(spec.name, critic_view=network.wants_critic_view)
        self.memory_size: int = network.memory_size
        self.skips_forced_moves = skips_forced_moves and not self.memory_size  # Memory must see every step.
        self.non_finite_rows = 0  # Rows that fell back to a uniform legal move.
        self._spec, self._network = spec, network
        self._graph = Graph(self._act)

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        seed = rng.bit_generator.random_raw(1).view(np.int32)
        outputs = self._graph({**network_inputs(rows), "seed": seed})
        self.non_finite_rows += int(outputs.pop("non_finite_rows"))
        return Decision(outputs.pop("action"), outputs, outputs.pop("state", None))

    def _act(self, inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        seed = tf.ensure_shape(inputs.pop("seed"), [2])
        prediction = self._network(inputs)
        parameters, non_finite_rows = finite_or_uniform(prediction.policy)
        policy = distribution(self._spec.action, parameters)
        action = policy.sample(seed)
        return {
            "action": action,
            "log_probability": policy.log_prob(action),
            "value": prediction.values[-1],
            "non_finite_rows": non_finite_rows,
            **prediction.memory,
        }
