"""Losses and advantage scaling. Arguments are (R,). A loss is their mean, and a penalty is for each."""

from typing import Any, Protocol

import gin
import tensorflow as tf


class ValueLoss(Protocol):
    def __call__(
        self, value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
    ) -> tf.Tensor: ...


def policy_gradient(log_probability: tf.Tensor, advantage: tf.Tensor) -> tf.Tensor:
    """-log pi(a) A (Mnih et al. 2016, arXiv 1602.01783)."""
    return -tf.reduce_mean(log_probability * advantage)


def clipped_surrogate(ratio: tf.Tensor, advantage: tf.Tensor, clip_range: tf.Tensor) -> tf.Tensor:
    """-min(r A, clip(r, 1 - e, 1 + e) A) (Schulman et al. 2017, arXiv 1707.06347)."""
    clipped = tf.clip_by_value(ratio, 1 - clip_range, 1 + clip_range)
    return -tf.reduce_mean(tf.minimum(ratio * advantage, clipped * advantage))


@gin.register
def squared_error(
    value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
) -> tf.Tensor:
    """(V - G)^2."""
    return tf.reduce_mean(tf.square(value - target))


@gin.register
def clipped_squared_error(
    value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
) -> tf.Tensor:
    """max((V - G)^2, (V_old + clip(V - V_old, -e, e) - G)^2) / 2: moving V further than e earns nothing."""
    clipped = old_value + tf.clip_by_value(value - old_value, -clip_range, clip_range)
    return 0.5 * tf.reduce_mean(tf.maximum(tf.square(value - target), tf.square(clipped - target)))


@gin.register
def huber_error(
    value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
) -> tf.Tensor:
    """`huber_penalty` of V - G."""
    return tf.reduce_mean(huber_penalty(value - target))


@gin.register
def huber_penalty(error: tf.Tensor) -> tf.Tensor:
    """For each entry: d^2 / 2 while d = |error| is below 1, and d - 1/2 beyond."""
    near = tf.minimum(tf.abs(error), 1.0)
    return near * (tf.abs(error) - near / 2)


@gin.register
def squared_penalty(error: tf.Tensor) -> tf.Tensor:
    """For each entry: its square."""
    return tf.square(error)


@gin.register
def exact_entropy(policy: Any, log_probability: tf.Tensor) -> tf.Tensor:
    """Over all legal actions."""
    return tf.reduce_mean(policy.entropy())


@gin.register
def sampled_entropy(policy: Any, log_probability: tf.Tensor) -> tf.Tensor:
    """-log pi(a) of the actions that were taken. On policy, its gradient is 0 on average."""
    return -tf.reduce_mean(log_probability)


@gin.register
def standardized(advantage: tf.Tensor) -> tf.Tensor:
    """(A - mean) / (standard deviation + 1e-8), within the minibatch."""
    return (advantage - tf.reduce_mean(advantage)) / (tf.math.reduce_std(advantage) + 1e-8)


@gin.register
def unscaled(advantage: tf.Tensor) -> tf.Tensor:
    """A as it is."""
    return advantage
