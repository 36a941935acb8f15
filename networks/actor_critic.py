"""The actor-critic that PPO and A2C train."""

from typing import Annotated, Any

import keras
import tensorflow as tf

from ..core.bounds import Like, Positive
from ..core.errors import SparringError
from ..core.specs import EncodingSpec
from .heads import DensePolicy, Head, Inputs
from .layers import CNN, MLP, Pictures, Tower, initializer
from .network import Branches, Network, Prediction
from .observations import ObservationReader, Reader


class ActorCritic(Network):
    """A shared torso and an optional recurrent core, then a tower and a head each for policy and value.

    With a `critic` tower there is a second value, for training alone, that also sees the critic's view.
    """

    lists_moves = True

    def __init__(
        self,
        spec: EncodingSpec,
        reader: Reader = ObservationReader,  # Turns observations into features.
        pictures: Pictures = CNN,  # The layer for each picture in an observation.
        normalize_observations: bool = False,  # Standardises each input by running statistics, within 10.
        torso: Tower | None = None,  # Any Keras layer, such as @MLP().
        core: Annotated[Any, Like("@LSTM()")] | None = None,  # @LSTM() or @GRU().
        policy_tower: Tower | None = None,  # A layer for the policy alone.
        policy_head: Head = DensePolicy,  # Turns that into the policy's parameters.
        value_tower: Tower | None = None,  # A layer for the value alone.
        value_gain: Positive | None = 1.0,  # Of the value's orthogonal first weights. None: Glorot's.
        value_bias: bool = True,  # Whether the value has one.
        critic: Tower | None = None,  # A layer for a training-only value that sees hidden cards.
    ) -> None:
        super().__init__()
        layers = {"torso": torso, "policy_tower": policy_tower, "value_tower": value_tower, "critic": critic}
        for name, layer in {**layers, "core": core}.items():
            if layer is not None and hasattr(layer, "memory_size") != (name == "core"):
                raise SparringError(f"ActorCritic.{name}: a recurrent layer goes in core, and no other does.")
        if critic and not spec.critic_view:
            raise SparringError(f"ActorCritic.critic needs a critic's view; encoding {spec.name!r} has none.")
        self.reader = reader(spec.observation, pictures, normalize_observations)
        self.torso = torso or MLP()
        self.core = core
        self.policy_tower = policy_tower or MLP()
        self.policy_head = policy_head(spec)
        if spec.layout and not spec.layout.has_few_moves and type(self.policy_head) is DensePolicy:
            self.lists_moves = False  # A list of so many takes longer than their mask.
        self.value_tower = value_tower or MLP()
        self.value_head = keras.layers.Dense(
            1, use_bias=value_bias, kernel_initializer=initializer(value_gain)
        )
        self.critic = critic
        self.critic_head = critic and keras.layers.Dense(1, kernel_initializer=initializer(value_gain))
        self.wants_critic_view = critic is not None
        self.view_scale = (
            1 / spec.critic_view.divisor if spec.critic_view and spec.critic_view.is_scaled else 1
        )
        self.normalizes_observations = normalize_observations
        self.memory_size = core.memory_size if core else 0

    def call(self, inputs: Inputs) -> Prediction:
        seen = self.reader(inputs)
        features, memory = self.torso(seen["features"]), {}
        if self.core:
            features, memory["state"] = self.core(features, inputs["state"], inputs.get("sequences"))
        policy = self.policy_head(self.policy_tower(features), inputs | seen)
        value = tf.reshape(self.value_head(self.value_tower(features)), [-1])
        return Prediction(policy, [value, *self._critic_value(features, inputs)], memory)

    def branches(self) -> Branches | None:
        if type(self).call is not ActorCritic.call or type(self.policy_head) is not DensePolicy or self.core:
            return None
        values = [self.critic, self.critic_head] if self.critic else [self.value_tower, self.value_head]
        head = self.policy_head
        return Branches([self.torso], [self.policy_tower, head.linear], values, head.log_scale)

    def _critic_value(self, features: tf.Tensor, inputs: Inputs) -> list[tf.Tensor]:
        if not (self.critic and self.critic_head and "critic_view" in inputs):
            return []
        view = tf.cast(inputs["critic_view"], tf.float32)
        everything = tf.concat([features, view * self.view_scale if self.view_scale != 1 else view], axis=1)
        return [tf.reshape(self.critic_head(self.critic(everything)), [-1])]
