"""The trunk of the published StarCraft II network. It takes the place of a reader, and scales nothing."""

from collections.abc import Mapping

import keras
import tensorflow as tf

from ..core.errors import SparringError
from ..core.specs import ArraySpec
from .heads import Inputs
from .layers import Chain, Pictures, initializer
from .observations import flattened, planes_by_picture

_STDDEV = 0.1


class StarcraftTrunk(keras.layers.Layer):
    """Each picture shrinks to a quarter, each vector becomes one more plane, and all shrink again."""

    def __init__(self, specs: Mapping[str, ArraySpec], pictures: Pictures, normalize: bool) -> None:
        super().__init__()
        planes = planes_by_picture(specs)
        shapes = {spec.shape for each in planes.values() for spec in each.values()}
        if set(planes) != {"minimap", "screen"} or len(shapes) > 1 or min(min(shapes)) < 16 or normalize:
            raise SparringError(
                "StarcraftTrunk needs a starcraft: game whose screen and minimap are of one size, "
                "at least 16 x 16, and does not normalise."
            )
        self._planes = tuple(tuple(planes[name]) for name in ("minimap", "screen"))
        self._vectors = tuple(name for name, spec in specs.items() if spec.layout == "flat")
        self._height, self._width = (side // 4 for side in shapes.pop())
        self.pictures = [_blocks(12, 12), _blocks(16, 16)]
        self.vectors = [
            keras.layers.Dense(self._height * self._width, "relu", False, initializer(None, _STDDEV))
            for _ in self._vectors
        ]
        self.joint = _blocks(32, 64)

    def call(self, inputs: Inputs) -> Inputs:
        minimap, screen = (
            tf.stack([tf.cast(inputs[name], tf.float32) for name in names], axis=3) for names in self._planes
        )
        planes = [blocks(each) for blocks, each in zip(self.pictures, (minimap, screen), strict=True)]
        planes += [
            tf.reshape(dense(tf.cast(inputs[name], tf.float32)), [-1, self._height, self._width, 1])
            for dense, name in zip(self.vectors, self._vectors, strict=True)
        ]
        features = flattened(self.joint(tf.concat(planes, axis=3)))
        return {"features": features, "picture_minimap": minimap, "picture_screen": screen}


def _blocks(*filters: int) -> Chain:
    def convolution(count: int) -> keras.layers.Layer:
        start = initializer(None, _STDDEV)
        return keras.layers.Conv2D(
            count, 3, 1, "same", activation="relu", use_bias=False, kernel_initializer=start
        )

    return Chain([layer for count in filters for layer in (convolution(count), keras.layers.MaxPooling2D())])
