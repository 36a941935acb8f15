"""The network that AlphaZero trains."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..core.bounds import Positive
from ..core.errors import SparringError
from ..core.specs import EncodingSpec
from .heads import Factors, Head, Inputs
from .layers import MLP, Pictures, Tower, initializer
from .network import Branches, Network, Prediction
from .observations import ObservationReader
from .residual import ResidualCNN


class PolicyValue(Network):
    """Gives a logit for every move, and a value for each seat from the observer's on.

    A `zero_sum` value is one tanh, negated for the other seat. A `sigmoid_policy` weighs each move by a
    sigmoid where others use an exponential.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        seats: int,
        pictures: Pictures = ResidualCNN,  # The layer for each picture in an observation.
        torso: Tower | None = None,  # Any Keras layer, such as @ResidualMLP().
        policy_tower: Tower | None = None,  # A layer for the policy alone.
        value_tower: Tower | None = None,  # A layer for the values alone.
        policy_stddev: Positive = 0.001,  # The deviation of the policy's first weights.
        value_gain: Positive | None = 0.01,  # Of the values' orthogonal first weights. None: Glorot's.
        zero_sum: bool = False,  # For two seats and scores from -1 to 1.
        sigmoid_policy: bool = False,  # For the chess mirror.
        move_scorer: Head | None = None,  # @MoveScorer, whose score of each legal move is added to its logit.
    ) -> None:
        super().__init__()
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
        self.move_scorer: Any = move_scorer and move_scorer(spec)
        self.reads_mask = move_scorer is not None
        self._zero_sum, self._sigmoid_policy = zero_sum, sigmoid_policy

    def call(self, inputs: Inputs, training: bool = False) -> Prediction:
        features = self.torso(self.reader(inputs)["features"])
        logits, values = (
            self.policy_head(self.policy_tower(features)),
            self.value_head(self.value_tower(features)),
        )
        if self.move_scorer:
            logits += self._move_scores(features, inputs, logits)
        logits = tf.math.log_sigmoid(logits) if self._sigmoid_policy else logits
        values = tf.tanh(values) * [1.0, -1.0] if self._zero_sum else values
        return Prediction(Factors(logits, inputs.get("legal_mask")), [values[:, 0]], {}, values)

    def _move_scores(self, features: tf.Tensor, inputs: Inputs, logits: tf.Tensor) -> tf.Tensor:
        """(R, A). The legal moves come as a mask or, from a replay, as "moves"."""
        if "moves" in inputs:
            places = tf.where(inputs["moves"] > 0)
            pairs = tf.stack(
                [tf.cast(places[:, 0], tf.int32), tf.gather_nd(inputs["moves"], places) - 1], axis=1
            )
        else:
            pairs = tf.cast(tf.where(inputs["legal_mask"]), tf.int32)
        scores = self.move_scorer(features, inputs | {"legal_moves": pairs}, packed=False)
        return tf.scatter_nd(pairs, scores, tf.shape(logits))

    def branches(self) -> Branches | None:
        if type(self).call is not PolicyValue.call or self._sigmoid_policy or self.move_scorer:
            return None
        return Branches(
            [self.torso], [self.policy_tower, self.policy_head], [self.value_tower, self.value_head]
        )

    def finish(self, scores: np.ndarray, values: Any) -> tuple[np.ndarray, np.ndarray | None]:
        return scores, np.tanh(values) * np.array([1, -1], np.float32) if self._zero_sum else values
