"""Stacks of layers for torsos and towers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gin
import keras

from ..core.errors import SparringError, check_callable, check_count, check_positive, check_type, unknown

_ACTIVATIONS = ("relu", "leaky_relu", "tanh", "elu", "gelu", "silu", "linear")
_NORMS = {
    "batch": keras.layers.BatchNormalization,
    "layer": partial(keras.layers.LayerNormalization, epsilon=1e-5),
}
# The least side of a picture, and the filters, kernels and strides that suit it.
_CONVOLUTIONS: dict[int, tuple[Sequence[int], Sequence[int], Sequence[int]]] = {
    128: ((16, 32, 32), (8, 4, 4), (4, 2, 2)),
    64: ((16, 32), (8, 4), (4, 2)),
    24: ((16, 32), (4, 4), (2, 2)),
    6: ((16, 32), (3, 3), (1, 1)),
    0: ((), (), ()),
}


def initializer(gain: float | None, stddev: float | None = None) -> Any:
    """Normal, if there is a `stddev`; else orthogonal with this gain, or Glorot uniform for None."""
    if stddev is not None:
        check_positive("A layer's stddev", stddev)
        return keras.initializers.RandomNormal(stddev=stddev)
    if gain is None:
        return keras.initializers.GlorotUniform()
    check_positive("A layer's gain", gain)
    return keras.initializers.Orthogonal(gain)


@gin.register
class Chain(keras.layers.Layer):
    """Several layers, one after the other."""

    def __init__(
        self,
        layers: Sequence[keras.layers.Layer],  # Such as (@first/MLP(), @second/MLP()).
    ) -> None:
        super().__init__()
        check_type("Chain.layers", layers, (list, tuple), "(@first/MLP(), @second/MLP())")
        for layer in layers:
            check_callable("Each of Chain.layers", layer, "@MLP()", instance=True)
        self.stack = list(layers)

    def call(self, features: Any) -> Any:
        for layer in self.stack:
            features = layer(features)
        return features


@gin.register
class MLP(Chain):
    """Dense layers of these widths, each followed by any "batch" or "layer" norm, and the activation."""

    def __init__(
        self,
        widths: Sequence[int] = (),  # One for each layer. With none, it changes nothing.
        activation: str = "relu",  # Or leaky_relu, tanh, elu, gelu, silu or linear.
        gain: float | None = 2**0.5,  # Of its orthogonal first weights. None: Glorot's uniform ones.
        stddev: float | None = None,  # If given, the first weights are normal, with this deviation.
        norm: str | None = None,  # 'batch' or 'layer'.
    ) -> None:
        super().__init__([])
        _check_sizes("MLP.widths", widths, 16_384)
        self.stack = [
            layer
            for width in widths
            for layer in _activated(
                partial(keras.layers.Dense, width), activation, initializer(gain, stddev), norm
            )
        ]


@gin.register
class CNN(Chain):
    """Unpadded convolutions over a (H, W, C) picture. With no `filters`, they are chosen from its size.

    A `norm` comes before each activation. `scale_and_shift` puts a batch norm after it that never trains.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        filters: Sequence[int] | None = None,  # One for each layer. () only flattens the picture.
        kernels: Sequence[int] = (),  # Each layer's side.
        strides: Sequence[int] = (),  # Each layer's stride.
        activation: str = "relu",  # Or leaky_relu, tanh, elu, gelu, silu or linear.
        gain: float | None = 2**0.5,  # Of its orthogonal first weights. None: Glorot's uniform ones.
        stddev: float | None = None,  # If given, the first weights are normal, with this deviation.
        norm: str | None = None,  # 'batch' or 'layer'.
        scale_and_shift: bool = False,  # For mirrors of programs whose batch norm never trained.
    ) -> None:
        super().__init__([])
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
        stack = []
        for count, kernel, stride in zip(filters, kernels, strides, strict=True):
            if (side := (side - kernel) // stride + 1) < 1:
                raise SparringError(f"A picture of {shape[0]} x {shape[1]} is too small for CNN.kernels.")
            convolution = partial(keras.layers.Conv2D, count, kernel, stride)
            stack += _activated(convolution, activation, initializer(gain, stddev), norm)
            stack += [_ScaleAndShift()] if scale_and_shift else []
        self.stack = stack


class _ScaleAndShift(keras.layers.BatchNormalization):
    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        return super().call(inputs, training=False)


def _activated(layer: Callable[..., Any], activation: str, kernel: Any, norm: str | None) -> list[Any]:
    if activation not in _ACTIVATIONS:
        raise unknown("activation", activation, _ACTIVATIONS)
    if norm not in (None, *_NORMS):
        raise unknown("norm", norm, _NORMS)
    if norm is None:
        return [layer(activation=activation, kernel_initializer=kernel)]
    return [
        layer(kernel_initializer=kernel),
        _NORMS[norm](),
        keras.layers.Activation(activation),
    ]


def _check_sizes(name: str, sizes: Sequence[int], most: int) -> None:
    check_type(name, sizes, (list, tuple), "(64, 32)")
    for size in sizes:
        check_count(f"Each of {name}", size, high=most)
