"""Policy heads: from a row's features to the parameters of its distribution over actions."""

from typing import NamedTuple

import gin
import keras
import tensorflow as tf

from ..core.specs import EncodingSpec
from .layers import initializer

Inputs = dict[str, tf.Tensor]


class Choices(NamedTuple):
    """Logits for each row's legal actions alone. K is the most that any row of the batch has."""

    logits: tf.Tensor  # (R, K)
    actions: (
        tf.Tensor | None
    )  # (R, K) int32: each column's action, -1 for padding. None: column k is action k.


def pack(logits: tf.Tensor, legal_moves: tf.Tensor, num_rows: tf.Tensor) -> Choices:
    """Lays out (P,) logits by row, given their (P, 2) ordered pairs of row and action."""
    row, action = tf.unstack(legal_moves, axis=1)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(row), row, num_rows)
    column = tf.range(tf.size(row)) - tf.gather(tf.cumsum(counts, exclusive=True), row)
    places, shape = tf.stack([row, column], axis=1), [num_rows, tf.maximum(tf.reduce_max(counts), 1)]
    return Choices(tf.scatter_nd(places, logits, shape), tf.scatter_nd(places, action + 1, shape) - 1)


@gin.register
class DensePolicy(keras.layers.Layer):
    """One linear output for each action."""

    def __init__(self, spec: EncodingSpec, gain: float | None = 0.01) -> None:
        super().__init__()
        self.logits = keras.layers.Dense(spec.action.count, kernel_initializer=initializer(gain))

    def call(self, features: tf.Tensor, inputs: Inputs) -> Choices:
        logits = self.logits(features)
        if "legal_moves" not in inputs:
            return Choices(logits, None)
        return pack(tf.gather_nd(logits, inputs["legal_moves"]), inputs["legal_moves"], tf.shape(logits)[0])
