"""Turns an observation of any parts into one vector of floats."""

import math
from collections.abc import Callable, Mapping

import keras
import numpy as np
import tensorflow as tf

from ..core.specs import ArraySpec
from .heads import Inputs
from .moments import RunningMoments


class ObservationReader(keras.layers.Layer):
    """Categories become one-hot. Numbers are scaled and may be normalised. Each picture has its own layer."""

    def __init__(
        self,
        specs: Mapping[str, ArraySpec],
        pictures: Callable[[tuple[int, ...]], keras.layers.Layer],
        normalize: bool,
    ) -> None:
        super().__init__()
        self.parts = [PartReader(name, spec, pictures, normalize) for name, spec in specs.items()]

    def call(self, inputs: Inputs) -> tf.Tensor:
        return tf.concat([part(inputs[part.input_name]) for part in self.parts], axis=1)

    def track(self, inputs: Inputs) -> None:
        for part in self.parts:
            if part.moments:
                part.moments.track(part.scaled(inputs[part.input_name]))


class PartReader(keras.layers.Layer):
    def __init__(
        self,
        name: str,
        spec: ArraySpec,
        pictures: Callable[[tuple[int, ...]], keras.layers.Layer],
        normalize: bool,
    ) -> None:
        super().__init__()
        self.input_name, self._spec = name, spec
        self._shape = {
            "flat": (math.prod(spec.shape),),
            "channels_last": (*spec.shape, 1)[:3],
            "channels_first": (*spec.shape[1:], *spec.shape[:1]),
        }[spec.layout]
        self.moments = RunningMoments(self._shape) if normalize and not spec.counts else None
        self.picture = None if spec.layout == "flat" else pictures(self._shape)

    def call(self, array: tf.Tensor) -> tf.Tensor:
        if self._spec.counts:
            return self._one_hot(array)
        features = self.scaled(array)
        if self.moments:
            features = self.moments(features)
        if self.picture:
            features = self.picture(features)
        return tf.reshape(features, [-1, features.shape[1:].num_elements()])

    def scaled(self, array: tf.Tensor) -> tf.Tensor:
        if self._spec.layout == "channels_first":
            array = tf.transpose(array, [0, 2, 3, 1])
        floats = tf.reshape(tf.cast(array, tf.float32), [-1, *self._shape])
        return floats if self._spec.divisor == 1 else floats * (1 / self._spec.divisor)

    def _one_hot(self, array: tf.Tensor) -> tf.Tensor:
        counts, starts = self._spec.counts, self._spec.starts
        entry = np.repeat(np.arange(len(counts)), counts)
        category = np.concatenate(
            [start + np.arange(count) for start, count in zip(starts, counts, strict=True)]
        )
        flat = tf.reshape(tf.cast(array, tf.int32), [-1, len(counts)])
        return tf.cast(tf.gather(flat, entry, axis=1) == category.astype(np.int32), tf.float32)
