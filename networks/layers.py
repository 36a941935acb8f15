"""Stacks of layers for torsos and towers."""

from collections.abc import Sequence
from typing import Any

import gin
import keras

from ..core.errors import SparringError, check_count, check_positive, check_type, unknown

_ACTIVATIONS = ("relu", "leaky_relu", "tanh", "elu", "gelu", "silu", "linear")
# The least side of a picture, and the filters, kernels and strides that suit it.
_CONVOLUTIONS: dict[int, tuple[Sequence[int], Sequence[int], Sequence[int]]] = {
    128: ((16, 32, 32), (8, 4, 4), (4, 2, 2)),
    64: ((16, 32), (8, 4), (4, 2)),
    24: ((16, 32), (4, 4), (2, 2)),
    6: ((16, 32), (3, 3), (1, 1)),
    0: ((), (), ()),
}


def initializer(gain: float | None) -> Any:
    """Orthogonal with this gain, or Keras's default (Glorot uniform) for None."""
    if gain is None:
        return keras.initializers.GlorotUniform()
    check_positive("A layer's gain", gain)
    return keras.initializers.Orthogonal(gain)


@gin.register
class MLP(keras.layers.Layer):
    """Dense layers of these widths, each followed by the activation."""

    def __init__(
        self, widths: Sequence[int] = (), activation: str = "relu", gain: float | None = 2**0.5
    ) -> None:
        super().__init__()
        _check_sizes("MLP.widths", widths, 16_384)
        _check_activation(activation)
        self.stack = [
            keras.layers.Dense(width, activation, kernel_initializer=initializer(gain)) for width in widths
        ]

    def call(self, features: Any) -> Any:
        for layer in self.stack:
            features = layer(features)
        return features


@gin.register
class CNN(keras.layers.Layer):
    """Unpadded convolutions over a (H, W, C) picture. With no `filters`, they are chosen from its size.

    `scale_and_shift` follows each with a batch norm that never leaves inference mode.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        filters: Sequence[int] | None = None,
        kernels: Sequence[int] = (),
        strides: Sequence[int] = (),
        activation: str = "relu",
        gain: float | None = 2**0.5,
        scale_and_shift: bool = False,
    ) -> None:
        super().__init__()
        side = min(shape[:2])
        check_type("CNN.scale_and_shift", scale_and_shift, bool, "True")
        if filters is None:
            if kernels or strides:
                raise SparringError("CNN.kernels and CNN.strides need CNN.filters too.")
            filters, kernels, strides = next(each for least, each in _CONVOLUTIONS.items() if side >= least)
        for name, sizes in {"filters": filters, "kernels": kernels, "strides": strides}.items():
            _check_sizes(f"CNN.{name}", sizes, 4096)
        if not len(filters) == len(kernels) == len(strides):
            raise SparringError("CNN.filters, CNN.kernels and CNN.strides must be of one length.")
        _check_activation(activation)
        stack = []
        for count, kernel, stride in zip(filters, kernels, strides, strict=True):
            if (side := (side - kernel) // stride + 1) < 1:
                raise SparringError(f"A picture of {shape[0]} x {shape[1]} is too small for CNN.kernels.")
            stack.append(
                keras.layers.Conv2D(
                    count, kernel, stride, activation=activation, kernel_initializer=initializer(gain)
                )
            )
            stack += [keras.layers.BatchNormalization()] if scale_and_shift else []
        self.stack = stack

    def call(self, pictures: Any) -> Any:
        for layer in self.stack:
            pictures = layer(pictures, training=False)
        return pictures


def _check_sizes(name: str, sizes: Sequence[int], most: int) -> None:
    check_type(name, sizes, (list, tuple), "(64, 32)")
    for size in sizes:
        check_count(f"Each of {name}", size, high=most)


def _check_activation(activation: str) -> None:
    if activation not in _ACTIVATIONS:
        raise unknown("activation", activation, _ACTIVATIONS)
