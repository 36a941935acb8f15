"""A copy of a network that follows it slowly."""

from typing import Any

import keras
import tensorflow as tf


class Trailing:
    def __init__(self, followed: keras.Model, model: keras.Model) -> None:
        """`model` is built like `followed`, and starts with its weights."""
        model.set_weights(followed.get_weights())
        self.model, self.variables = model, [variable.value for variable in model.variables]
        self._pairs = list(zip(model.weights, followed.weights, strict=True))
        self._move: Any = tf.function(self._move_weights, autograph=False)

    def follow(self, rate: float) -> None:
        """Moves each weight this share of the way."""
        self._move(tf.constant(rate, tf.float32))

    def _move_weights(self, rate: tf.Tensor) -> None:
        for own, followed in self._pairs:
            own.assign_add(rate * (followed - own))
