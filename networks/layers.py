"""Stacks of layers for torsos and towers."""

from collections.abc import Sequence
from typing import Any

import gin
import keras

from ..core.errors import check_count, check_type, unknown

_ACTIVATIONS = ("relu", "leaky_relu", "tanh", "elu", "gelu", "silu", "linear")


def initializer(gain: float | None) -> keras.initializers.Initializer:
    """Orthogonal with this gain, or Keras's default (Glorot uniform) for None."""
    return keras.initializers.GlorotUniform() if gain is None else keras.initializers.Orthogonal(gain)


@gin.register
class MLP(keras.layers.Layer):
    """Dense layers of these widths, each followed by the activation."""

    def __init__(
        self, widths: Sequence[int] = (), activation: str = "relu", gain: float | None = 2**0.5
    ) -> None:
        super().__init__()
        check_type("MLP.widths", widths, (list, tuple), "(256, 128)")
        for width in widths:
            check_count("Each of MLP.widths", width, high=16_384)
        if activation not in _ACTIVATIONS:
            raise unknown("activation", activation, _ACTIVATIONS)
        self.stack = [
            keras.layers.Dense(width, activation, kernel_initializer=initializer(gain)) for width in widths
        ]

    def call(self, features: Any) -> Any:
        for layer in self.stack:
            features = layer(features)
        return features
