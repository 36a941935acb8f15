"""A head for actions that point at a place in a picture."""

from collections.abc import Sequence
from typing import Annotated

import keras
import tensorflow as tf
from annotated_types import MinLen

from ..core.actions import Functions
from ..core.bounds import Like, Positive, between
from ..core.errors import SparringError
from ..core.specs import EncodingSpec
from .heads import Inputs, Parameters, masked_factors
from .layers import Chain, initializer


class ConvolutionalPoints(keras.layers.Layer):
    """Each point's outputs come from convolutions over its picture, so what one place teaches holds for all.

    The other heads are linear. Convolutions of these `filters` are 3 x 3.
    """

    def __init__(
        self,
        spec: EncodingSpec,
        # One for each layer.
        filters: Annotated[Sequence[Annotated[int, between(1, 1024)]], MinLen(1), Like("(8, 8)")] = (8,),
        gain: Positive | None = 0.01,  # Of its orthogonal first weights. None: Glorot's uniform ones.
    ) -> None:
        super().__init__()
        if not (isinstance(action := spec.action, Functions) and action.points):
            raise SparringError("ConvolutionalPoints needs actions that point, as a starcraft: game's do.")
        self._action, pictures = action, dict(action.points)
        sizes = dict(zip(("", *action.argument_names), action.flat.counts, strict=True))
        self._others = {name: size for name, size in sizes.items() if name not in pictures}
        self.linear = keras.layers.Dense(sum(self._others.values()), kernel_initializer=initializer(gain))
        self.pointers = [
            Pointer(picture, [name for name in pictures if pictures[name] == picture], filters, gain)
            for picture in dict.fromkeys(pictures.values())
        ]

    def call(self, features: tf.Tensor, inputs: Inputs) -> Parameters:
        parts = tf.split(self.linear(features), list(self._others.values()), axis=1)
        heads = dict(zip(self._others, parts, strict=True))
        for pointer in self.pointers:
            heads |= pointer(features, inputs[f"picture_{pointer.picture_name}"])
        outputs = tf.concat([heads[name] for name in ("", *self._action.argument_names)], axis=1)
        return masked_factors(outputs, inputs, self._action.mask_size)


class Pointer(keras.layers.Layer):
    """The points of one picture. What the whole observation shows shifts the first layer everywhere alike."""

    def __init__(self, picture: str, points: list[str], filters: Sequence[int], gain: float | None) -> None:
        super().__init__()
        self.picture_name, self._points = picture, tuple(points)
        self.narrowing = keras.layers.Dense(filters[0])
        self.context = keras.layers.Dense(filters[0], use_bias=False, kernel_initializer=initializer(0.1))
        self.stack = Chain(
            [keras.layers.Conv2D(each, 3, padding="same", activation="relu") for each in filters]
        )
        self.linear = keras.layers.Dense(len(points), kernel_initializer=initializer(gain))

    def call(self, features: tf.Tensor, picture: tf.Tensor) -> Inputs:
        hidden = self.stack(self.narrowing(picture) + self.context(features)[:, None, None])
        cells = tf.reshape(self.linear(hidden), [-1, picture.shape[1:3].num_elements(), len(self._points)])
        return dict(zip(self._points, tf.unstack(cells, axis=2), strict=True))
