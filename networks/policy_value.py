"""The network that AlphaZero trains."""

from collections.abc import Callable

import gin
import keras
import tensorflow as tf

from ..core.errors import SparringError, check_callable, check_type
from ..core.specs import EncodingSpec
from .heads import Inputs
from .layers import MLP, initializer
from .observations import ObservationReader
from .residual import ResidualCNN


@gin.register
class PolicyValue(keras.Model):
    """Gives (R, A) logits, illegal moves' too, and (R, S) values from the observer's seat on.

    A `zero_sum` value is one tanh, negated for the other seat. A `sigmoid_policy` weighs each move by a
    sigmoid where others use an exponential.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        seats: int,
        # The layer for each picture in an observation.
        pictures: Callable[[tuple[int, ...]], keras.layers.Layer] = ResidualCNN,
        torso: keras.layers.Layer | None = None,  # Any Keras layer, such as @ResidualMLP().
        policy_tower: keras.layers.Layer | None = None,  # A layer for the policy alone.
        value_tower: keras.layers.Layer | None = None,  # A layer for the values alone.
        policy_stddev: float = 0.001,  # The deviation of the policy's first weights.
        value_gain: float | None = 0.01,  # Of the values' orthogonal first weights. None: Glorot's.
        zero_sum: bool = False,  # For two seats and scores from -1 to 1.
        sigmoid_policy: bool = False,  # For the chess mirror.
    ) -> None:
        super().__init__()
        check_callable("PolicyValue.pictures", pictures, "@ResidualCNN", instance=False)
        for name, tower in {"torso": torso, "policy_tower": policy_tower, "value_tower": value_tower}.items():
            if tower is not None:
                check_callable(f"PolicyValue.{name}", tower, "@MLP()", instance=True)
        check_type("PolicyValue.zero_sum", zero_sum, bool, "True")
        check_type("PolicyValue.sigmoid_policy", sigmoid_policy, bool, "True")
        if zero_sum and seats != 2:
            raise SparringError(f"PolicyValue.zero_sum is for games of two seats, and this one has {seats}.")
        self.reader = ObservationReader(spec.observation, pictures, normalize=False)
        self.torso, self.policy_tower, self.value_tower = (
            torso or MLP(),
            policy_tower or MLP(),
            value_tower or MLP(),
        )
        self.policy_head = keras.layers.Dense(
            spec.action.mask_size, kernel_initializer=initializer(None, policy_stddev)
        )
        self.value_head = keras.layers.Dense(
            1 if zero_sum else seats, kernel_initializer=initializer(value_gain)
        )
        self._zero_sum, self._sigmoid_policy = zero_sum, sigmoid_policy

    def call(self, inputs: Inputs, training: bool = False) -> tuple[tf.Tensor, tf.Tensor]:
        features = self.torso(self.reader(inputs)["features"])
        logits, values = (
            self.policy_head(self.policy_tower(features)),
            self.value_head(self.value_tower(features)),
        )
        return (
            tf.math.log_sigmoid(logits) if self._sigmoid_policy else logits,
            tf.tanh(values) * [1.0, -1.0] if self._zero_sum else values,
        )
