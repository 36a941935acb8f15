"""Residual stacks (He et al. 2016). Each block starts near the identity, so they need no batch norm."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import keras

from ..core.bounds import between
from .layers import Filters, Width, initializer

Blocks = Annotated[int, between(0, 64)]


class _Residual(keras.layers.Layer):
    """A first layer, then blocks of x -> relu(x + second(relu(first(x))))."""

    def __init__(self, layer: Callable[..., keras.layers.Layer], blocks: int) -> None:
        super().__init__()
        self.stem = layer(activation="relu", kernel_initializer=initializer(2**0.5))
        self.firsts = [
            layer(activation="relu", kernel_initializer=initializer(2**0.5)) for _ in range(blocks)
        ]
        self.seconds = [layer(kernel_initializer=initializer(0.1)) for _ in range(blocks)]

    def call(self, features: Any) -> Any:
        features = self.stem(features)
        for first, second in zip(self.firsts, self.seconds, strict=True):
            features = keras.ops.relu(features + second(first(features)))
        return features


class ResidualMLP(_Residual):
    """Dense layers with skip connections."""

    def __init__(
        self,
        width: Width = 192,  # Of every layer.
        blocks: Blocks = 2,  # Of two layers each.
    ) -> None:
        super().__init__(partial(keras.layers.Dense, width), blocks)


class ResidualCNN(_Residual):
    """Padded 3 x 3 convolutions over a (H, W, C) board, narrowed at last to `outputs` features a cell."""

    def __init__(
        self,
        shape: tuple[int, ...],
        filters: Filters = 32,  # Of every convolution.
        blocks: Blocks = 2,  # Of two convolutions each.
        outputs: Filters = 8,  # Features for each cell.
    ) -> None:
        super().__init__(partial(keras.layers.Conv2D, filters, 3, padding="same"), blocks)
        self.narrow = keras.layers.Conv2D(
            outputs, 1, activation="relu", kernel_initializer=initializer(2**0.5)
        )

    def call(self, features: Any) -> Any:
        return self.narrow(super().call(features))
