"""Ways to draw minibatches from a rollout."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import gin
import numpy as np

from ..core.errors import SparringError, check_count


class Minibatches(Protocol):
    def __call__(self, num_rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yields the indices of each gradient step."""
        ...


@gin.register
@dataclass(frozen=True)
class Shuffled:
    """Each epoch shuffles the rollout and splits it evenly: into `count` parts, or parts of about `size`."""

    epochs: int = 1
    count: int | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        check_count("Shuffled.epochs", self.epochs)
        if (self.count is None) == (self.size is None):
            raise SparringError("Bind one of Shuffled.count and Shuffled.size, and leave the other None.")
        name = "size" if self.count is None else "count"
        check_count(f"Shuffled.{name}", getattr(self, name))

    def __call__(self, num_rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        parts = self.count or round(num_rows / (self.size or 1))
        for _ in range(self.epochs):
            yield from np.array_split(rng.permutation(num_rows), min(max(parts, 1), num_rows))
