"""Ways to draw minibatches from a rollout."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import gin
import numpy as np

from ..core.errors import SparringError, check_count


class Minibatches(Protocol):
    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yields which sequences each gradient step takes. They hold `rows` rows in all.

        Sizes count rows. For a feed-forward network, each row is a sequence.
        """
        ...


@gin.register
@dataclass(frozen=True)
class Shuffled:
    """Each epoch shuffles the rollout and splits it evenly: into `count` parts, or parts of about `size`."""

    epochs: int = 1  # Passes over the rows.
    count: int | None = None  # Minibatches in each pass.
    size: int | None = None  # Or else rows in each minibatch.

    def __post_init__(self) -> None:
        check_count("Shuffled.epochs", self.epochs)
        if (self.count is None) == (self.size is None):
            raise SparringError("Bind one of Shuffled.count and Shuffled.size, and leave the other None.")
        name = "size" if self.count is None else "count"
        check_count(f"Shuffled.{name}", getattr(self, name))

    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        parts = self.count or round(rows / (self.size or 1))
        for _ in range(self.epochs):
            yield from np.array_split(rng.permutation(sequences), min(max(parts, 1), sequences))


@gin.register
@dataclass(frozen=True)
class WithReplacement:
    """`count` minibatches of `size`, drawn independently: some rows come twice, and many never."""

    count: int  # In each update.
    size: int  # Rows in each.

    def __post_init__(self) -> None:
        check_count("WithReplacement.count", self.count)
        check_count("WithReplacement.size", self.size, high=1_000_000)

    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for _ in range(self.count):
            yield rng.integers(sequences, size=max(1, self.size * sequences // rows))


@gin.register
@dataclass(frozen=True)
class Consecutive:
    """Passes with no shuffling, game after game, `size` rows at a time."""

    size: int  # Rows in each minibatch.
    epochs: int = 1  # Passes over the rows.

    def __post_init__(self) -> None:
        check_count("Consecutive.size", self.size)
        check_count("Consecutive.epochs", self.epochs)

    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        stride = max(1, self.size * sequences // rows)
        yield from np.split(np.arange(sequences), range(stride, sequences, stride)) * self.epochs
