"""Turns an observation of any parts into one vector of floats."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated

import keras
import numpy as np
import tensorflow as tf

from ..core.bounds import Like, between
from ..core.specs import ArraySpec
from .heads import Inputs
from .layers import Pictures
from .moments import RunningMoments

Reader = Annotated[Callable[..., keras.layers.Layer], Like("@ObservationReader")]


class ObservationReader(keras.layers.Layer):
    """Gives (R, F) "features" and, for heads that point, each picture made of planes as "picture_<name>".

    Categories become one-hot or, on a plane, `embedding` learned numbers. Numbers are scaled and may be
    normalised. Each picture has its own layer.
    """

    def __init__(
        self,
        specs: Mapping[str, ArraySpec],
        pictures: Pictures,
        normalize: bool,
        embedding: Annotated[int, between(1, 256)] = 3,  # Learned numbers for each category on a plane.
    ) -> None:
        super().__init__()
        whole = {name: spec for name, spec in specs.items() if spec.layout not in ("plane", "moves")}
        self.parts = [PartReader(name, spec, pictures, normalize) for name, spec in whole.items()]
        self.stacks = [
            PlaneStack(name, planes, pictures, embedding) for name, planes in planes_by_picture(specs).items()
        ]

    def call(self, inputs: Inputs) -> Inputs:
        features, pictures = [part(inputs[part.input_name]) for part in self.parts], {}
        for stack in self.stacks:
            pictures[f"picture_{stack.picture_name}"], read = stack(inputs)
            features.append(read)
        return {"features": tf.concat(features, axis=1), **pictures}

    def track(self, inputs: Inputs) -> Inputs:
        """Adds a batch to the statistics by which observations are normalised."""
        for part in self.parts:
            if part.moments:
                part.moments.track(part.scaled(inputs[part.input_name]))
        return {}


class PlaneStack(keras.layers.Layer):
    """Makes one (R, H, W, C) picture of its planes, and gives it and its features."""

    def __init__(self, name: str, planes: Mapping[str, ArraySpec], pictures: Pictures, width: int) -> None:
        super().__init__()
        self.picture_name, self._planes, self._width = name, tuple(planes.items()), width
        categories = [spec.counts[0] for spec in planes.values() if spec.counts]
        self._scales = np.array([1 / spec.divisor for spec in planes.values() if not spec.counts], np.float32)
        self._firsts = np.cumsum([0, *categories[:-1]], dtype=np.int32)
        self._channels = len(self._scales) + width * len(categories)
        if categories:  # All planes' tables, end to end, so that one lookup serves them.
            self.table = self.add_weight(
                (sum(categories), width), keras.initializers.RandomNormal(stddev=0.5)
            )
        self.picture = pictures((*self._planes[0][1].shape, self._channels))

    def call(self, inputs: Inputs) -> tuple[tf.Tensor, tf.Tensor]:
        numbers = [tf.cast(inputs[name], tf.float32) for name, spec in self._planes if not spec.counts]
        kinds = [tf.cast(inputs[name], tf.int32) for name, spec in self._planes if spec.counts]
        channels = [tf.stack(numbers, axis=3) * self._scales] if numbers else []
        if kinds:
            index, table = tf.stack(kinds, axis=3), tf.convert_to_tensor(self.table)
            # Category 0 is the background, and stays 0: only the few other cells need a lookup.
            places = tf.where(index > 0)
            found = tf.gather(table, tf.gather_nd(index, places) + tf.gather(self._firsts, places[:, 3]))
            shape = tf.concat([tf.shape(index, tf.int64), tf.constant([self._width], tf.int64)], axis=0)
            embedded = tf.scatter_nd(places, found, shape)
            channels.append(tf.reshape(embedded, [-1, *index.shape[1:3], len(kinds) * self._width]))
        picture = tf.concat(channels, axis=3)
        return picture, flattened(self.picture(picture))


def planes_by_picture(specs: Mapping[str, ArraySpec]) -> dict[str, dict[str, ArraySpec]]:
    pictures: dict[str, dict[str, ArraySpec]] = {}
    for name, spec in specs.items():
        if spec.layout == "plane":
            pictures.setdefault(str(spec.path[0]), {})[name] = spec
    return pictures


def flattened(features: tf.Tensor) -> tf.Tensor:
    return tf.reshape(features, [-1, features.shape[1:].num_elements()])


class PartReader(keras.layers.Layer):
    def __init__(self, name: str, spec: ArraySpec, pictures: Pictures, normalize: bool) -> None:
        super().__init__()
        self.input_name, self.spec = name, spec
        self._shape, self._order = (math.prod(spec.shape),), []
        if spec.layout != "flat":  # Its height and width come first. Frames and channels share the last axis.
            axes = list(range(1, len(spec.shape) + 1))
            sides = axes[-3:-1] if spec.has_channels and spec.layout == "channels_last" else axes[-2:]
            height, width = (spec.shape[axis - 1] for axis in sides)
            self._shape = height, width, math.prod(spec.shape) // (height * width)
            self._order = [0, *sides, *(axis for axis in axes if axis not in sides)]
        self.moments = (
            RunningMoments(self._shape) if normalize and not (spec.counts or spec.is_scaled) else None
        )
        self.picture = None if spec.layout == "flat" else pictures(self._shape)

    def call(self, array: tf.Tensor) -> tf.Tensor:
        if self.spec.counts:
            return self._one_hot(array)
        features = self.scaled(array)
        if self.moments:
            features = self.moments(features)
        if self.picture:
            features = self.picture(features)
        return flattened(features)

    def scaled(self, array: tf.Tensor) -> tf.Tensor:
        if self._order != sorted(self._order):
            array = tf.transpose(array, list(self._order))
        floats = tf.reshape(tf.cast(array, tf.float32), [-1, *self._shape])
        if self.spec.logarithmic:
            floats = tf.math.log(1 + tf.maximum(floats, 0))
        return floats if self.spec.divisor == 1 else floats * (1 / self.spec.divisor)

    def _one_hot(self, array: tf.Tensor) -> tf.Tensor:
        entry, category = one_hot_columns(self.spec)
        flat = tf.reshape(tf.cast(array, tf.int32), [-1, len(self.spec.counts)])
        return tf.cast(tf.gather(flat, entry, axis=1) == category, tf.float32)


def one_hot_columns(spec: ArraySpec) -> tuple[np.ndarray, np.ndarray]:
    """For each column of a part's one-hot form: the entry that it tests, and for which category."""
    categories = [start + np.arange(count) for start, count in zip(spec.starts, spec.counts, strict=True)]
    return np.repeat(np.arange(len(spec.counts)), spec.counts), np.concatenate(categories).astype(np.int32)
