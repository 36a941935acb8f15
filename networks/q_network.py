"""The network that DQN trains."""

from collections.abc import Callable

import gin
import keras
import tensorflow as tf

from ..core.actions import Continuous
from ..core.errors import SparringError, check_callable, check_type
from ..core.specs import EncodingSpec
from .heads import DensePolicy, Inputs, head_sizes
from .layers import CNN, MLP, initializer
from .observations import ObservationReader, Pictures


@gin.register
class QNetwork(keras.Model):
    """Gives (R, A) values for every choice of every head, end to end, illegal ones too.

    With a `value_tower` it duels (Wang et al. 2016, arXiv 1511.06581): each head is centred on 0, and the
    state's value is added to the first.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        reader: Callable[..., keras.layers.Layer] = ObservationReader,  # Turns observations into features.
        pictures: Pictures = CNN,  # The layer for each picture in an observation.
        normalize_observations: bool = False,  # Standardises each input by running statistics, within 10.
        torso: keras.layers.Layer | None = None,  # Any Keras layer, such as @MLP().
        action_tower: keras.layers.Layer | None = None,  # A layer for the actions' values alone.
        # Or @ConvolutionalPoints or @TowerForEachHead.
        action_head: Callable[[EncodingSpec], keras.layers.Layer] = DensePolicy,
        value_tower: keras.layers.Layer | None = None,  # A layer for the state's value.
    ) -> None:
        super().__init__()
        if isinstance(spec.action, Continuous):
            raise SparringError(
                "DQN needs actions to choose among, and this game's are real numbers: try ppo."
            )
        for name, tower in {"torso": torso, "action_tower": action_tower, "value_tower": value_tower}.items():
            if tower is not None:
                check_callable(f"QNetwork.{name}", tower, "@MLP()", instance=True)
        check_callable("QNetwork.reader", reader, "@ObservationReader", instance=False)
        check_callable("QNetwork.pictures", pictures, "@CNN", instance=False)
        check_callable("QNetwork.action_head", action_head, "@DensePolicy", instance=False)
        check_type("QNetwork.normalize_observations", normalize_observations, bool, "True")
        self._sizes = head_sizes(spec.action)
        self.reader = reader(spec.observation, pictures, normalize_observations)
        self.normalizes_observations = normalize_observations
        self.torso, self.action_tower = torso or MLP(), action_tower or MLP()
        self.action_head = action_head(spec)
        self.value_tower = value_tower
        self.value_head = value_tower and keras.layers.Dense(1, kernel_initializer=initializer(0.01))

    def call(self, inputs: Inputs) -> tf.Tensor:
        seen = self.reader(inputs)
        features = self.torso(seen["features"])
        values = self.action_head(self.action_tower(features), seen).logits
        if not (self.value_tower and self.value_head):
            return values
        heads = tf.split(values, list(self._sizes), axis=1)
        first, *others = (each - tf.reduce_mean(each, axis=1, keepdims=True) for each in heads)
        return tf.concat([first + self.value_head(self.value_tower(features)), *others], axis=1)
