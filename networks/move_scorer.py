"""A policy head for any game, which scores each legal move from its features."""

from typing import Annotated

import keras
import numpy as np
import tensorflow as tf

from ..core.actions import Discrete
from ..core.bounds import between
from ..core.errors import SparringError
from ..core.specs import EncodingSpec
from .heads import Choices, Inputs, pack
from .layers import initializer
from .move_features import MoveFeatures
from .move_tables import identities


class MoveScorer(keras.layers.Layer):
    """Each move's features, its own weights and its row's context meet in one hidden layer of `width` units.

    The features are those that a declared game's moves have, and any that `move_features` gives.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        width: Annotated[int, between(2, 4096)] = 64,  # Of that layer. The next has half as many.
    ) -> None:
        super().__init__()
        if not (isinstance(spec.action, Discrete) and spec.masked):
            raise SparringError("MoveScorer needs a game with one choice among legal moves.")
        self._features = MoveFeatures(spec)
        self._identity = identities(spec.layout)[1] if spec.layout else np.arange(spec.action.count)
        self.from_move = (
            keras.layers.Dense(width, use_bias=False, kernel_initializer=initializer(2**0.5))
            if self._features.labels
            else None
        )
        self.from_context = keras.layers.Dense(width, kernel_initializer=initializer(1.0))
        self.hidden = keras.layers.Dense(width // 2, "relu", kernel_initializer=initializer(2**0.5))
        self.score = keras.layers.Dense(1, use_bias=False, kernel_initializer=initializer(0.01))
        self.own = self.add_weight((int(self._identity.max()) + 1, width), initializer(None, stddev=0.2))

    def call(self, features: tf.Tensor, inputs: Inputs, packed: bool = True) -> Choices | tf.Tensor:
        """Unless `packed`: the (P,) logits of the pairs of "legal_moves"."""
        row, action = tf.unstack(inputs["legal_moves"], axis=1)
        # Through the product, its gradient is dense, as the optimizers need.
        own = tf.gather(self.own * 1.0, tf.gather(self._identity.astype(np.int32), action))
        mixed = own + tf.gather(self.from_context(features), row)
        if self.from_move:
            mixed += self.from_move(self._features(inputs, row, action))
        logits = tf.reshape(self.score(self.hidden(tf.nn.relu(mixed))), [-1])
        return pack(logits, inputs["legal_moves"], tf.shape(features)[0]) if packed else logits
