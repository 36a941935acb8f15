"""Stacks of layers for torsos and towers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import keras

from ..core.bounds import Like, Positive, between
from ..core.errors import SparringError

Activation = Literal["relu", "leaky_relu", "tanh", "elu", "gelu", "silu", "linear"]
Norm = Literal["batch", "layer"]
Width = Annotated[int, between(1, 16_384)]
Filters = Annotated[int, between(1, 4096)]
Sizes = Annotated[Sequence[Filters], Like("(64, 32)")]
Tower = Annotated[Callable[..., Any], Like("@MLP()")]  # Any Keras layer.
Pictures = Annotated[Callable[[tuple[int, ...]], keras.layers.Layer], Like("@CNN")]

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
        return keras.initializers.RandomNormal(stddev=stddev)
    if gain is None:
        return keras.initializers.GlorotUniform()
    return keras.initializers.Orthogonal(gain)


class Chain(keras.layers.Layer):
    """Several layers, one after the other."""

    def __init__(
        self,
        layers: Annotated[Sequence[Tower], Like("(@first/MLP(), @second/MLP())")],  # In order.
    ) -> None:
        super().__init__()
        self.stack = list(layers)

    def call(self, features: Any) -> Any:
        for layer in self.stack:
            features = layer(features)
        return features


class MLP(Chain):
    """Dense layers of these widths, each followed by any "batch" or "layer" norm, and the activation."""

    def __init__(
        self,
        # One for each layer. With none, it changes nothing.
        widths: Annotated[Sequence[Width], Like("(64, 32)")] = (),
        activation: Activation = "relu",  # Or leaky_relu, tanh, elu, gelu, silu or linear.
        gain: Positive | None = 2**0.5,  # Of its orthogonal first weights. None: Glorot's uniform ones.
        stddev: Positive | None = None,  # If given, the first weights are normal, with this deviation.
        norm: Norm | None = None,  # 'batch' or 'layer'.
    ) -> None:
        super().__init__([])
        self.stack = [
            layer
            for width in widths
            for layer in _activated(
                partial(keras.layers.Dense, width), activation, initializer(gain, stddev), norm
            )
        ]


class CNN(Chain):
    """Unpadded convolutions over a (H, W, C) picture. With no `filters`, they are chosen from its size.

    A `norm` comes before each activation. `scale_and_shift` puts a batch norm after it that never trains.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        filters: Sizes | None = None,  # One for each layer. () only flattens the picture.
        kernels: Sizes = (),  # Each layer's side.
        strides: Sizes = (),  # Each layer's stride.
        activation: Activation = "relu",  # Or leaky_relu, tanh, elu, gelu, silu or linear.
        gain: Positive | None = 2**0.5,  # Of its orthogonal first weights. None: Glorot's uniform ones.
        stddev: Positive | None = None,  # If given, the first weights are normal, with this deviation.
        norm: Norm | None = None,  # 'batch' or 'layer'.
        scale_and_shift: bool = False,  # For mirrors of programs whose batch norm never trained.
    ) -> None:
        super().__init__([])
        side = min(shape[:2])
        if filters is None:
            if kernels or strides:
                raise SparringError("CNN.kernels and CNN.strides need CNN.filters too.")
            filters, kernels, strides = next(each for least, each in _CONVOLUTIONS.items() if side >= least)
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
    if norm is None:
        return [layer(activation=activation, kernel_initializer=kernel)]
    return [
        layer(kernel_initializer=kernel),
        _NORMS[norm](),
        keras.layers.Activation(activation),
    ]
