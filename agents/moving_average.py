"""Polyak averaging: a copy of a network that follows it slowly, as a target network does."""

import keras
import numpy as np

from ..networks.graphs import Batch, Graph


class MovingAverage:
    def __init__(self, followed: keras.Model, model: keras.Model) -> None:
        """`model` is built like `followed`, and starts with its weights."""
        model.set_weights(followed.get_weights())
        self.model, self.variables = model, [variable.value for variable in model.variables]
        self._pairs = list(zip(model.weights, followed.weights, strict=True))
        self._move = Graph(self._move_weights)

    def follow(self, rate: float) -> None:
        """Moves each weight this share of the way."""
        self._move({"rate": np.array([rate], np.float32)})

    def average(self, share: float, earlier_calls: int) -> None:
        """Keeps a mean over about the latest `share` of all calls. At 1 it is their plain mean."""
        self.follow(1 / (1 + share * earlier_calls))

    def _move_weights(self, inputs: Batch) -> Batch:
        rate = inputs["rate"][0]
        for own, followed in self._pairs:
            own.assign(rate * followed + (1 - rate) * own)  # At 1, an exact copy.
        return {}
