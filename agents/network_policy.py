"""An actor-critic as a player."""

import keras
import numpy as np
import tensorflow as tf

from ..core.records import Arrays, Decision, View
from ..core.specs import EncodingSpec
from ..networks.distributions import distribution, finite_or_uniform
from ..networks.graphs import Batch, Graph, network_inputs


class NetworkPolicy:
    """Samples from the network as it is now, and reports each action's log-probability and the value."""

    def __init__(
        self, spec: EncodingSpec, network: keras.Model, skips_forced_moves: bool, shards: int
    ) -> None:
        self.view = View(spec.name, critic_view=network.wants_critic_view)
        self.memory_size: int = network.memory_size
        self.skips_forced_moves = skips_forced_moves and not self.memory_size  # Memory must see every step.
        self.non_finite_rows = 0  # Rows that fell back to a uniform legal move.
        self._spec, self._network, self._shards = spec, network, shards
        self._graph = Graph(self._act_on_shards)

    def act(self, rows: Arrays, rng: np.random.Generator) -> Decision:
        parts = [network_inputs(rows)] if self._shards == 1 else self._split(rows)
        outputs = self._graph(
            *({**part, "seed": rng.bit_generator.random_raw(1).view(np.int32)} for part in parts)
        )
        self.non_finite_rows += int(outputs.pop("non_finite_rows").sum())
        return Decision(outputs.pop("action"), outputs, outputs.pop("state", None))

    def _split(self, rows: Arrays) -> list[Arrays]:
        count = len(next(iter(rows.values())))
        return [
            network_inputs(rows, index)
            for index in np.array_split(np.arange(count), min(self._shards, count))
        ]

    def _act_on_shards(self, *shards: Batch) -> Batch:
        results = [self._act(shard) for shard in shards]
        return {name: tf.concat([result[name] for result in results], axis=0) for name in results[0]}

    def _act(self, inputs: Batch) -> Batch:
        seed = tf.ensure_shape(inputs.pop("seed"), [2])
        prediction = self._network(inputs)
        parameters, non_finite_rows = finite_or_uniform(prediction.policy)
        policy = distribution(self._spec.action, parameters)
        action = policy.sample(seed)
        return {
            "action": action,
            "log_probability": policy.log_prob(action),
            "value": prediction.values[-1],
            "non_finite_rows": non_finite_rows[None],
            **prediction.memory,
        }
