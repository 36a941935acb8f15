"""The actor-critic that PPO and A2C train."""

from collections.abc import Callable
from typing import NamedTuple

import gin
import keras
import tensorflow as tf

from ..core.errors import SparringError, check_callable, check_type
from ..core.specs import EncodingSpec
from .heads import DensePolicy, Inputs, Parameters
from .layers import CNN, MLP, initializer
from .observations import ObservationReader


class Prediction(NamedTuple):
    policy: Parameters
    values: list[tf.Tensor]  # (R,) from what the mover sees; then from the critic's view, if there is one
    memory: Inputs  # A recurrent network's next "state"; otherwise empty.


@gin.register
class ActorCritic(keras.Model):
    """A shared torso and an optional recurrent core, then a tower and a head each for policy and value.

    With a `critic` tower there is a second value, for training alone, that also sees the critic's view.
    Masks come in as "legal_moves": (P, 2) ordered pairs of a row and one of its legal actions.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        reader: Callable[..., keras.layers.Layer] = ObservationReader,  # Turns observations into features.
        # The layer for each picture in an observation.
        pictures: Callable[[tuple[int, ...]], keras.layers.Layer] = CNN,
        normalize_observations: bool = False,  # Standardises each input by running statistics, within 10.
        torso: keras.layers.Layer | None = None,  # Any Keras layer, such as @MLP().
        core: keras.layers.Layer | None = None,  # @LSTM() or @GRU().
        policy_tower: keras.layers.Layer | None = None,  # A layer for the policy alone.
        # Turns that into the policy's parameters.
        policy_head: Callable[[EncodingSpec], keras.layers.Layer] = DensePolicy,
        value_tower: keras.layers.Layer | None = None,  # A layer for the value alone.
        value_gain: float | None = 1.0,  # Of the value's orthogonal first weights. None: Glorot's.
        value_bias: bool = True,  # Whether the value has one.
        critic: keras.layers.Layer | None = None,  # A layer for a training-only value that sees hidden cards.
    ) -> None:
        super().__init__()
        towers = {
            "torso": torso,
            "core": core,
            "policy_tower": policy_tower,
            "value_tower": value_tower,
            "critic": critic,
        }
        for name, tower in towers.items():
            if tower is not None:
                check_callable(f"ActorCritic.{name}", tower, "@MLP()", instance=True)
                if hasattr(tower, "memory_size") != (name == "core"):
                    raise SparringError(
                        f"ActorCritic.{name}: a recurrent layer goes in core, and no other does."
                    )
        check_type("ActorCritic.normalize_observations", normalize_observations, bool, "True")
        check_type("ActorCritic.value_bias", value_bias, bool, "True")
        check_callable("ActorCritic.policy_head", policy_head, "@DensePolicy", instance=False)
        check_callable("ActorCritic.reader", reader, "@ObservationReader", instance=False)
        check_callable("ActorCritic.pictures", pictures, "@CNN", instance=False)
        if critic and not spec.critic_view:
            raise SparringError(f"ActorCritic.critic needs a critic's view; encoding {spec.name!r} has none.")
        self.reader = reader(spec.observation, pictures, normalize_observations)
        self.torso = torso or MLP()
        self.core = core
        self.policy_tower = policy_tower or MLP()
        self.policy_head = policy_head(spec)
        self.value_tower = value_tower or MLP()
        self.value_head = keras.layers.Dense(
            1, use_bias=value_bias, kernel_initializer=initializer(value_gain)
        )
        self.critic = critic
        self.critic_head = critic and keras.layers.Dense(1, kernel_initializer=initializer(value_gain))
        self.wants_critic_view = critic is not None
        self.normalizes_observations = normalize_observations
        self.memory_size: int = core.memory_size if core else 0

    def call(self, inputs: Inputs) -> Prediction:
        seen = self.reader(inputs)
        features, memory = self.torso(seen["features"]), {}
        if self.core:
            features, memory["state"] = self.core(features, inputs["state"], inputs.get("sequences"))
        policy = self.policy_head(self.policy_tower(features), inputs | seen)
        value = tf.reshape(self.value_head(self.value_tower(features)), [-1])
        return Prediction(policy, [value, *self._critic_value(features, inputs)], memory)

    def _critic_value(self, features: tf.Tensor, inputs: Inputs) -> list[tf.Tensor]:
        if not (self.critic and self.critic_head and "critic_view" in inputs):
            return []
        everything = tf.concat([features, tf.cast(inputs["critic_view"], tf.float32)], axis=1)
        return [tf.reshape(self.critic_head(self.critic(everything)), [-1])]
