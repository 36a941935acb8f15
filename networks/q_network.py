"""The network that DQN trains."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..core.actions import Continuous
from ..core.errors import SparringError
from ..core.specs import EncodingSpec
from .heads import DensePolicy, Factors, Head, Inputs, head_sizes
from .layers import CNN, MLP, Pictures, Tower, initializer
from .network import Branches, Network, Prediction
from .observations import ObservationReader, Reader


class QNetwork(Network):
    """Gives a Q-value for every choice of every head.

    With a `value_tower` it duels (Wang et al. 2016, arXiv 1511.06581): each head is centred on 0, and the
    state's value is added to the first.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        reader: Reader = ObservationReader,  # Turns observations into features.
        pictures: Pictures = CNN,  # The layer for each picture in an observation.
        normalize_observations: bool = False,  # Standardises each input by running statistics, within 10.
        torso: Tower | None = None,  # Any Keras layer, such as @MLP().
        action_tower: Tower | None = None,  # A layer for the actions' values alone.
        action_head: Head = DensePolicy,  # Or @ConvolutionalPoints or @TowerForEachHead.
        value_tower: Tower | None = None,  # A layer for the state's value.
    ) -> None:
        super().__init__()
        if isinstance(spec.action, Continuous):
            raise SparringError(
                "DQN needs actions to choose among, and this game's are real numbers: try ppo."
            )
        self._sizes = head_sizes(spec.action)
        self.reader = reader(spec.observation, pictures, normalize_observations)
        self.normalizes_observations = normalize_observations
        self.torso, self.action_tower = torso or MLP(), action_tower or MLP()
        self.action_head = action_head(spec)
        self.value_tower = value_tower
        self.value_head = value_tower and keras.layers.Dense(1, kernel_initializer=initializer(0.01))

    def call(self, inputs: Inputs) -> Prediction:
        return Prediction(Factors(self._q_values(inputs), inputs.get("legal_mask")), [], {})

    def branches(self) -> Branches | None:
        if type(self).call is not QNetwork.call or type(self.action_head) is not DensePolicy:
            return None
        values = [self.value_tower, self.value_head] if self.value_tower else []
        return Branches([self.torso], [self.action_tower, self.action_head.linear], values)

    def finish(self, scores: np.ndarray, values: Any) -> tuple[np.ndarray, np.ndarray | None]:
        if self.value_tower:
            start = 0
            for size in self._sizes:
                head, start = scores[:, start : start + size], start + size
                head -= head.sum(axis=1, keepdims=True) / size
            scores[:, : self._sizes[0]] += values
        return scores, None

    def _q_values(self, inputs: Inputs) -> tf.Tensor:
        seen = self.reader(inputs)
        features = self.torso(seen["features"])
        values = self.action_head(self.action_tower(features), seen).logits
        if not (self.value_tower and self.value_head):
            return values
        heads = tf.split(values, list(self._sizes), axis=1)
        first, *others = (each - tf.reduce_mean(each, axis=1, keepdims=True) for each in heads)
        return tf.concat([first + self.value_head(self.value_tower(features)), *others], axis=1)
