"""The network that TD trains. `core/sparse.py` runs it for the look-ahead, and names its shapes."""

from typing import Annotated, Any

import keras
import numpy as np
import tensorflow as tf

from ..core.bounds import between
from ..core.sparse import LEAST, LOW, MOST, SLOPE, SQUASHED_REACH, Traits
from ..core.stepper import Packing
from .graphs import Batch
from .levels import Features

_OWN_SHARE = 0.3  # Of the weights of a feature that has ramps, so that those learn first.


class ValueNetwork(keras.Model):
    """Gives (R, S) values, from the viewer's seat on: by one or two dense layers, and a skip past them.

    The first kernel is a sum of parts that share what is learned: between a picture's cells, between an
    entry's levels, between the flags that spell one count, and between the seats.
    """

    def __init__(
        self,
        packing: Packing,
        features: Features,
        traits: Traits,
        seats: int,
        by_seat: bool,
        width: Annotated[int, between(8, 4096)] = 128,  # Units in the first layer, which is cheap to run.
        hidden: Annotated[int, between(0, 1024)] = 32,  # Units in the second. 0: there is none.
        centred: bool = False,  # Takes each feature's mean off. Otherwise Adam lets many units die.
    ) -> None:
        super().__init__()
        self._packing, self._features, self.traits, self._seats = packing, features, traits, seats
        count, outputs, self._width = len(features.entries), 1 if traits.are_rivals else seats, width
        columns, self._means = width + outputs, features.means * centred

        def first(shape: Any, dtype: Any = None) -> Any:
            return keras.random.normal(shape, stddev=0.05) * (np.arange(columns) < width)

        self.own = self.add_weight((count, columns), first)
        # Whether it is a further level of its entry.
        self._follows = np.append(False, np.diff(features.entries) == 0)
        ramps = features.ramps.shape[1]
        self.ramps: Any = self.add_weight((ramps, columns), first) if ramps else None
        self.steps: Any = self.add_weight((count, columns), "zeros") if self._follows.any() else None
        groups = features.groups.max() + 1
        self.shared: Any = self.add_weight((groups, columns), "zeros") if groups else None
        self.by_seat = self.add_weight((seats, count, columns), "zeros") if by_seat else None
        self.bias = self.add_weight((columns,), "zeros")
        self.biases = self.add_weight((seats, 2, columns), "zeros")
        self.second = self.add_weight((width, hidden), "he_normal") if hidden else None
        self.second_bias: Any = self.add_weight((hidden,), "zeros") if hidden else None
        self.last = self.add_weight((hidden or width, outputs), keras.initializers.RandomNormal(stddev=0.02))
        self.reach = self.add_weight((), keras.initializers.Constant(traits.reach), trainable=False)
        self.built = True

    def call(self, inputs: Batch, training: bool = False) -> tf.Tensor:
        features, kernel = self._read(inputs) - self._means, self.kernel()
        if self.by_seat is not None:
            seats = tf.one_hot(inputs["seat"], self._seats)
            features = tf.reshape(
                seats[:, :, None] * features[:, None], [-1, self._seats * len(self._follows)]
            )
        place = 2 * inputs["seat"] + tf.cast(inputs["before_chance"], tf.int32)
        biases = tf.one_hot(place, 2 * self._seats) @ tf.reshape(
            self.biases + self.bias, [-1, kernel.shape[2]]
        )
        sums = features @ tf.reshape(kernel, [-1, kernel.shape[2]]) + biases
        units = tf.nn.relu(sums[:, : self._width])
        if self.second is not None:
            units = tf.nn.relu(units @ self.second + self.second_bias)
        outputs = units @ self.last + sums[:, self._width :]
        if self.traits.is_bounded:
            outputs = SQUASHED_REACH * tf.tanh(outputs)
        return self.traits.centre + self.reach * (
            outputs * [1.0, -1.0] if self.traits.are_rivals else outputs
        )

    def kernel(self) -> tf.Tensor:
        """(1 or S, F, H + V)."""
        kernel = tf.convert_to_tensor(self.own)
        if self.steps is not None:  # As if each level also had a flag of its own, which the next one clears.
            kernel += self.steps - tf.pad(self.steps[:-1], [(1, 0), (0, 0)]) * self._follows[:, None].astype(
                "f4"
            )
        if self.ramps is not None:
            ramps = self._features.ramps
            kernel = kernel * np.where(ramps.any(axis=1, keepdims=True), _OWN_SHARE, 1).astype(
                "f4"
            ) + tf.matmul(ramps, self.ramps)
        if self.shared is not None:
            kernel += tf.one_hot(self._features.groups, self.shared.shape[0]) @ self.shared
        # LiteRT's converter folds `expand_dims` into a constant, and not a slice.
        return tf.expand_dims(kernel, 0) if self.by_seat is None else kernel + self.by_seat

    def unshared_size(self) -> tf.Tensor:
        """The sum of the squares of the weights that belong to one feature alone."""
        return tf.add_n(
            [
                tf.reduce_sum(tf.square(each))
                for each in (self.own, self.steps, self.by_seat)
                if each is not None
            ]
        )

    def arrays(self) -> Batch:
        """Those of a `SparseNetwork` that change."""
        second = tf.zeros((self._width + 1, 0))
        if self.second is not None:
            second = tf.concat([self.second, self.second_bias[None]], axis=0)
        kernel = self.kernel()
        offsets = tf.einsum("f,sfh->sh", tf.constant(self._means), kernel)[:, None]
        layers = {"kernel": kernel, "biases": self.biases + self.bias - offsets, "second": second}
        return layers | {"last": tf.transpose(self.last), "reach": tf.convert_to_tensor(self.reach)}

    def rescale(self, reach: tf.Tensor) -> None:
        """Changes the size of a typical value, and no value (PopArt: van Hasselt et al. 2016)."""
        ratio = self.reach / reach
        columns = tf.where(np.arange(self.own.shape[1]) < self._width, 1.0, ratio)
        for weight in (self.own, self.steps, self.ramps, self.shared, self.by_seat, self.bias, self.biases):
            if weight is not None:
                weight.assign(weight * columns)
        self.last.assign(self.last * ratio)
        self.reach.assign(reach)

    def _read(self, inputs: Batch) -> tf.Tensor:
        """(R, F)."""
        parts = [
            tf.reshape(tf.cast(inputs[name], tf.float32), [-1, int(np.prod(part.shape))])
            for name, part in self._packing.parts.items()
        ]
        entries, terms = tf.concat(parts, axis=1), self._features.terms.T
        if self.steps is None:
            return entries * terms[SLOPE]
        levels = (tf.gather(entries, self._features.entries, axis=1) - terms[LOW]) * terms[SLOPE]
        return tf.minimum(tf.maximum(levels, terms[LEAST].clip(-1e30)), terms[MOST].clip(None, 1e30))
