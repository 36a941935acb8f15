"""Ways to draw minibatches from a rollout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..core.bounds import Count, Like, between
from ..core.errors import SparringError

# (sequences, the rows that they hold, rng) -> which sequences each gradient step takes.
# Sizes count rows. For a feed-forward network, each row is a sequence.
Minibatches = Annotated[Callable[[int, int, np.random.Generator], Iterator[np.ndarray]], Like("@Shuffled()")]


@dataclass(frozen=True)
class Shuffled:
    """Each epoch shuffles the rollout and splits it evenly: into `count` parts, or parts of about `size`."""

    epochs: Count = 1  # Passes over the rows.
    count: Count | None = None  # Minibatches in each pass.
    size: Count | None = None  # Or else rows in each minibatch.

    def __post_init__(self) -> None:
        if (self.count is None) == (self.size is None):
            raise SparringError("Bind one of Shuffled.count and Shuffled.size, and leave the other None.")

    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        parts = self.count or round(rows / (self.size or 1))
        for _ in range(self.epochs):
            yield from np.array_split(rng.permutation(sequences), min(max(parts, 1), sequences))


@dataclass(frozen=True)
class WithReplacement:
    """`count` minibatches of `size`, drawn independently: some rows come twice, and many never."""

    count: Count  # In each update.
    size: Annotated[int, between(1, 1_000_000)]  # Rows in each.

    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for _ in range(self.count):
            yield rng.integers(sequences, size=max(1, self.size * sequences // rows))


@dataclass(frozen=True)
class Consecutive:
    """Passes with no shuffling, game after game, `size` rows at a time."""

    size: Count  # Rows in each minibatch.
    epochs: Count = 1  # Passes over the rows.

    def __call__(self, sequences: int, rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        stride = max(1, self.size * sequences // rows)
        yield from np.split(np.arange(sequences), range(stride, sequences, stride)) * self.epochs
