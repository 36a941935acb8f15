"""A running mean and variance, as weights, so that checkpoints and exports hold them."""

import keras
import tensorflow as tf

VARIANCE_FLOOR = 1e-6  # Added to the variance.
CLIP = 10.0  # Standard deviations.


class RunningMoments(keras.layers.Layer):
    """Called on a batch, it standardises it. Before anything was tracked it passes it on unscaled."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.count = self.add_weight((), "zeros", trainable=False)
        self.mean = self.add_weight(shape, "zeros", trainable=False)
        self.variance = self.add_weight(shape, "ones", trainable=False)

    def call(self, batch: tf.Tensor) -> tf.Tensor:
        return tf.clip_by_value(
            (batch - self.mean) * tf.math.rsqrt(self.variance + VARIANCE_FLOOR), -CLIP, CLIP
        )

    def track(self, batch: tf.Tensor) -> None:
        """Merges a batch's moments with those so far (Chan, Golub and LeVeque 1979)."""
        size = tf.cast(tf.shape(batch)[0], tf.float32)
        mean, variance = tf.nn.moments(batch, axes=[0])
        share, shift = size / (self.count + size), mean - self.mean
        self.variance.assign((1 - share) * (self.variance + share * tf.square(shift)) + share * variance)
        self.mean.assign_add(share * shift)
        self.count.assign_add(size)
