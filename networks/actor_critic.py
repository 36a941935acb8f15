"""The actor-critic that PPO trains."""

from collections.abc import Callable
from typing import NamedTuple

import gin
import keras
import tensorflow as tf

from ..core.errors import SparringError, check_callable
from ..core.specs import EncodingSpec
from .heads import Choices, DensePolicy, Inputs
from .layers import MLP, initializer


class Prediction(NamedTuple):
    policy: Choices
    value: tf.Tensor  # (R,), from what the mover sees
    critic_value: tf.Tensor | None  # (R,), from the critic's view too, if the inputs have one


@gin.register
class ActorCritic(keras.Model):
    """A shared torso, then a tower and a head each for the policy and the value.

    With a `critic` tower there is a second value, for training alone, that also sees the critic's view.
    Masks come in as "legal_moves": (P, 2) ordered pairs of a row and one of its legal actions.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        torso: keras.layers.Layer | None = None,
        policy_tower: keras.layers.Layer | None = None,
        policy_head: Callable[[EncodingSpec], keras.layers.Layer] = DensePolicy,
        value_tower: keras.layers.Layer | None = None,
        value_gain: float | None = 1.0,
        critic: keras.layers.Layer | None = None,
    ) -> None:
        super().__init__()
        towers = {"torso": torso, "policy_tower": policy_tower, "value_tower": value_tower, "critic": critic}
        for name, tower in towers.items():
            if tower is not None:
                check_callable(f"ActorCritic.{name}", tower, "@MLP()", instance=True)
        check_callable("ActorCritic.policy_head", policy_head, "@DensePolicy", instance=False)
        if critic and not spec.critic_view:
            raise SparringError(f"ActorCritic.critic needs a critic's view; encoding {spec.name!r} has none.")
        self.torso = torso or MLP()
        self.policy_tower = policy_tower or MLP()
        self.policy_head = policy_head(spec)
        self.value_tower = value_tower or MLP()
        self.value_head = keras.layers.Dense(1, kernel_initializer=initializer(value_gain))
        self.critic = critic
        self.critic_head = critic and keras.layers.Dense(1, kernel_initializer=initializer(value_gain))
        self.wants_critic_view = critic is not None

    def call(self, inputs: Inputs) -> Prediction:
        features = self.torso(tf.cast(inputs["observation"], tf.float32))
        policy = self.policy_head(self.policy_tower(features), inputs)
        value = tf.reshape(self.value_head(self.value_tower(features)), [-1])
        return Prediction(policy, value, self._critic_value(features, inputs))

    def _critic_value(self, features: tf.Tensor, inputs: Inputs) -> tf.Tensor | None:
        if not (self.critic and self.critic_head and "critic_view" in inputs):
            return None
        everything = tf.concat([features, tf.cast(inputs["critic_view"], tf.float32)], axis=1)
        return tf.reshape(self.critic_head(self.critic(everything)), [-1])
