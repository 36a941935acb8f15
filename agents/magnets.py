"""Magnetic mirror descent (Sokota et al. 2023, arXiv 2206.05825).

With hidden information, plain self-play cycles. A penalty of weight x KL(policy, magnet) makes it converge,
near the magnet. Annealing the weight or moving the magnet then takes it on to an equilibrium.
"""

from collections.abc import Callable
from dataclasses import dataclass

import keras
import tensorflow as tf

from ..core.bounds import Share
from ..networks.distributions import uniform
from ..networks.graphs import Batch
from ..networks.heads import Parameters
from .moving_average import MovingAverage
from .schedules import Scheduled


@dataclass(eq=False)
class UniformMagnet:
    """Every legal action alike. For continuous actions, the middle of their range."""

    weight: Scheduled  # Of KL(policy, magnet): a number or a schedule.

    def __post_init__(self) -> None:
        self.variables: list[tf.Variable] = []

    def attach(self, model: keras.Model, new_model: Callable[[], keras.Model]) -> None:
        """Called once, with the agent's network and a way to build another like it."""

    def parameters(self, batch: Batch, policy: Parameters) -> Parameters:
        return uniform(policy)

    def follow(self, earlier_updates: int) -> None:
        """Called after each update."""


@dataclass(eq=False)
class MovingMagnet(UniformMagnet):
    """A moving average of the network's weights, over about this `share` of the updates so far."""

    share: Share = 0.5  # 0 is the newest weights, and 1 the mean of all.

    def attach(self, model: keras.Model, new_model: Callable[[], keras.Model]) -> None:
        self._copy = MovingAverage(model, new_model())
        self.variables = self._copy.variables

    def parameters(self, batch: Batch, policy: Parameters) -> Parameters:
        return self._copy.model(batch).policy

    def follow(self, earlier_updates: int) -> None:
        self._copy.average(self.share, earlier_updates)
