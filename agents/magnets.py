"""Magnetic mirror descent (Sokota et al. 2023, arXiv 2206.05825).

With hidden information, plain self-play chases its own tail. A pull of weight x KL(policy, magnet) makes it
settle, near the magnet. Annealing the weight or moving the magnet then takes it on to an equilibrium.
"""

from collections.abc import Callable
from dataclasses import dataclass

import gin
import keras
import tensorflow as tf

from ..core.errors import check_number
from ..networks.heads import Parameters
from .graphs import Batch
from .schedules import Schedule, check_scheduled
from .trailing import Trailing


@gin.register
@dataclass(eq=False)
class UniformMagnet:
    """Every legal action alike. For continuous actions, the middle of their range."""

    weight: float | Schedule

    def __post_init__(self) -> None:
        check_scheduled(f"{type(self).__name__}.weight", self.weight)
        self.variables: list[tf.Variable] = []

    def attach(self, model: keras.Model, new_model: Callable[[], keras.Model]) -> None:
        """Called once, with the agent's network and a way to build another like it."""

    def parameters(self, batch: Batch, policy: Parameters) -> Parameters:
        fixed = tf.nest.map_structure(
            lambda each: each if each is None else tf.stop_gradient(each), policy[1:]
        )
        return policy._make([tf.zeros_like(policy[0]), *fixed])

    def follow(self) -> None:
        """Called after each update."""


@gin.register
@dataclass(eq=False)
class MovingMagnet(UniformMagnet):
    """A copy of the network, whose weights go `rate` of the way to the network's after each update."""

    rate: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("MovingMagnet.rate", self.rate, high=1)

    def attach(self, model: keras.Model, new_model: Callable[[], keras.Model]) -> None:
        self._copy = Trailing(model, new_model())
        self.variables = self._copy.variables

    def parameters(self, batch: Batch, policy: Parameters) -> Parameters:
        return self._copy.model(batch).policy

    def follow(self) -> None:
        self._copy.follow(self.rate)
