"""Values that change over a run: learning rates, clip ranges, entropy weights.

Each is a Keras `LearningRateSchedule`, so it also serialises and works in any Keras optimizer.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import keras
import numpy as np
import tensorflow as tf

from ..core.bounds import Like, NonNegative, Positive, between
from ..core.errors import SparringError

# What a schedule may count. "fraction" is the share of the run's budget that has been spent.
Clock = Literal["fraction", "steps", "episodes", "updates", "gradient_steps", "seconds"]
CLOCKS: tuple[str, ...] = get_args(Clock)
_serializable = keras.saving.register_keras_serializable("sparring")


@dataclass(frozen=True, kw_only=True)
class Schedule(keras.optimizers.schedules.LearningRateSchedule):
    """A curve from `start`, over `span` ticks of a `clock`. A subclass adds its fields and `curve`."""

    start: NonNegative  # The first value.
    # Of the budget; or 'steps', 'episodes', 'updates', 'gradient_steps' or 'seconds'.
    clock: Clock = "fraction"
    span: Positive | None = None  # Ticks in one unit of t. None: the whole budget, for 'fraction'.

    def __post_init__(self) -> None:
        if self.span is None and self.clock != "fraction":
            name = type(self).__name__
            raise SparringError(
                f"With the clock {self.clock!r}, {name}.span must be a number above 0, not None."
            )

    def curve(self, time: tf.Tensor) -> tf.Tensor:
        """The value after `time` spans."""
        raise NotImplementedError

    def __call__(self, step: Any) -> tf.Tensor:
        return tf.cast(self.curve(tf.cast(step, tf.float64) / (self.span or 1)), tf.float32)

    def get_config(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


Scheduled = NonNegative | Annotated[Schedule, Like("0.1 or @Linear()")]


@_serializable
@dataclass(frozen=True, kw_only=True)
class Linear(Schedule):
    """max(floor, start x (1 - t)): it never passes its floor, however long the run goes on."""

    floor: NonNegative = 0.0  # The least value.

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_floor(self)

    def curve(self, time: tf.Tensor) -> tf.Tensor:
        return tf.maximum(self.start * (1 - time), self.floor)


@_serializable
@dataclass(frozen=True, kw_only=True)
class Exponential(Schedule):
    """start x rate^t, where a `staircase` rounds t down."""

    rate: Positive  # The factor for each span.
    staircase: bool = False  # Changes only at the end of each span.

    def curve(self, time: tf.Tensor) -> tf.Tensor:
        return self.start * tf.exp(math.log(self.rate) * (tf.floor(time) if self.staircase else time))


@_serializable
@dataclass(frozen=True, kw_only=True)
class Cosine(Schedule):
    """Rises from 0 to `start` over the first `warm_up` of the span, then falls to `floor` as a cosine."""

    floor: NonNegative = 0.0  # The last value.
    warm_up: Annotated[float, between(0, 0.99)] = 0.0  # A share of the span.

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_floor(self)

    def curve(self, time: tf.Tensor) -> tf.Tensor:
        phase = tf.clip_by_value((time - self.warm_up) / (1 - self.warm_up), 0, 1)
        falling = self.floor + (self.start - self.floor) * (1 + tf.cos(math.pi * phase)) / 2
        return tf.where(time < self.warm_up, self.start * time / (self.warm_up or 1), falling)


@_serializable
@dataclass(frozen=True, kw_only=True)
class Reciprocal(Schedule):
    """start / (1 + t): half of it is left after one span."""

    def curve(self, time: tf.Tensor) -> tf.Tensor:
        return self.start / (1 + time)


def _check_floor(schedule: Linear | Cosine) -> None:
    if schedule.floor > schedule.start:
        name = type(schedule).__name__
        raise SparringError(
            f"{name}.floor must be a number from 0 to {schedule.start}, not {schedule.floor}."
        )


def value_at(value: float | Schedule, clocks: tf.Tensor) -> tf.Tensor:
    """A schedule's or constant's value, given float64 readings in the order of CLOCKS."""
    if isinstance(value, Schedule):
        return value(clocks[CLOCKS.index(value.clock)])
    return tf.constant(value, tf.float32)


def read_clocks(readings: Mapping[str, float]) -> np.ndarray:
    return np.array([readings[clock] for clock in CLOCKS], np.float64)
