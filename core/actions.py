"""The kinds of action. Each knows its own masks, sampling and numbering, so that other code need not.

Inside Sparring, choices are numbered from 0 and laid out flat; `to_game` gives them the game's own form.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import masks
from .records import Arrays

ILLEGAL = -1e30  # As a logit or a Q value. It is finite, so that no infinity ever meets a zero.


@dataclass(frozen=True)
class Discrete:
    """One of `count` actions, which the game numbers from `start`."""

    count: int
    start: int = 0

    @property
    def mask_size(self) -> int:
        return self.count

    def zeros(self, rows: int) -> np.ndarray:
        return np.zeros(rows, np.int32)

    def count_legal(self, mask: np.ndarray) -> np.ndarray:
        return masks.count_legal(mask)

    def first_legal(self, mask: np.ndarray) -> np.ndarray:
        return mask.argmax(axis=1)

    def random(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return masks.random_legal(mask, rng.random(len(mask)))

    def sample(self, outputs: Arrays, rng: np.random.Generator) -> np.ndarray:
        """Draws from an export's outputs."""
        return masks.sample_weighted(outputs["probabilities"], rng.random(len(outputs["probabilities"])))

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        """Whether one action in the game's own form is legal under one row's mask."""
        is_number = action.shape == () and action.dtype.kind in "iu"
        return is_number and 0 <= int(action) - self.start < self.count and mask[int(action) - self.start]

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return actions + self.start

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return (actions - self.start).astype(np.int32)


@dataclass(frozen=True)
class MultiDiscrete:
    """Several choices at once, one from each head. Masks and probabilities lay the heads end to end."""

    counts: tuple[int, ...]
    starts: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def mask_size(self) -> int:
        return sum(self.counts)

    @cached_property
    def heads(self) -> list[tuple[Discrete, slice]]:
        """Each head, and its columns of a mask."""
        ends = np.cumsum(self.counts).tolist()
        return [
            (Discrete(count, start), slice(end - count, end))
            for count, start, end in zip(self.counts, self.starts, ends, strict=True)
        ]

    def zeros(self, rows: int) -> np.ndarray:
        return np.zeros((rows, len(self.counts)), np.int32)

    def count_legal(self, mask: np.ndarray) -> np.ndarray:
        return np.prod([mask[:, columns].sum(axis=1, dtype=float) for _, columns in self.heads], axis=0)

    def first_legal(self, mask: np.ndarray) -> np.ndarray:
        return np.stack([head.first_legal(mask[:, columns]) for head, columns in self.heads], axis=1)

    def random(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.sample({"probabilities": mask.astype(np.float32)}, rng)

    def sample(self, outputs: Arrays, rng: np.random.Generator) -> np.ndarray:
        weights = outputs["probabilities"]
        draws = [head.sample({"probabilities": weights[:, columns]}, rng) for head, columns in self.heads]
        return np.stack(draws, axis=1)

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        return action.shape == self.shape and all(
            head.allows(choice, mask[columns])
            for choice, (head, columns) in zip(action.ravel(), self.heads, strict=True)
        )

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return (actions + self.starts).reshape(-1, *self.shape)

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return (actions.reshape(len(actions), -1) - self.starts).astype(np.int32)


@dataclass(frozen=True)
class Functions:
    """A function, and those of the arguments that it uses. An action lists the function, then every argument.

    A mask is over the functions. Probabilities lay their head and the arguments' heads end to end.
    An argument that the function does not use is 0.
    """

    count: int
    argument_names: tuple[str, ...]
    argument_counts: tuple[int, ...]
    uses: tuple[tuple[int, ...], ...]  # For each function, its arguments' places in those two.
    # For each argument that is a point: its name, and its picture's. A point is numbered x + width * y.
    points: tuple[tuple[str, str], ...] = ()

    @property
    def mask_size(self) -> int:
        return self.count

    @cached_property
    def flat(self) -> MultiDiscrete:
        """The same heads, as if each always counted."""
        counts = (self.count, *self.argument_counts)
        return MultiDiscrete(counts, (0,) * len(counts), (len(counts),))

    @cached_property
    def counted(self) -> np.ndarray:
        """(functions, heads) bool: the heads that count with each function. Head 0 always does."""
        return np.array(
            [[True, *(each in used for each in range(len(self.argument_counts)))] for used in self.uses]
        )

    def flat_mask(self, mask: np.ndarray) -> np.ndarray:
        return np.pad(mask, [(0, 0), (0, sum(self.argument_counts))], constant_values=True)

    def zeros(self, rows: int) -> np.ndarray:
        return self.flat.zeros(rows)

    def count_legal(self, mask: np.ndarray) -> np.ndarray:
        return mask @ np.where(self.counted[:, 1:], self.argument_counts, 1.0).prod(axis=1)

    def first_legal(self, mask: np.ndarray) -> np.ndarray:
        return np.pad(mask.argmax(axis=1)[:, None], [(0, 0), (0, len(self.argument_counts))])

    def random(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        arguments = rng.integers(self.argument_counts, size=(len(mask), len(self.argument_counts)))
        return self.from_game(np.column_stack([masks.random_legal(mask, rng.random(len(mask))), arguments]))

    def sample(self, outputs: Arrays, rng: np.random.Generator) -> np.ndarray:
        return self.from_game(self.flat.sample(outputs, rng))

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        return self.flat.allows(action, self.flat_mask(mask[None])[0])

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return actions

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return (actions * self.counted[actions[:, 0]]).astype(np.int32)


@dataclass(frozen=True)
class Continuous:
    """Real numbers between bounds, where None is no bound. A draw may pass them; `to_game` clips it."""

    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    shape: tuple[int, ...]

    @property
    def mask_size(self) -> int:
        return 0

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (
            np.array([-math.inf if bound is None else bound for bound in self.low], np.float32),
            np.array([math.inf if bound is None else bound for bound in self.high], np.float32),
        )

    @cached_property
    def middle_and_reach(self) -> tuple[np.ndarray, np.ndarray]:
        """The middle of each range and half its width. Without both bounds: the point nearest 0, and 1."""
        low, high = self.bounds
        closed = (low > -1e30) & (high < 1e30) & (low < high)
        inner_low, inner_high = np.where(closed, low, -1), np.where(closed, high, 1)
        return np.clip((inner_low + inner_high) / 2, low, high), (inner_high - inner_low) / 2

    def zeros(self, rows: int) -> np.ndarray:
        return np.zeros((rows, len(self.low)), np.float32)

    def count_legal(self, mask: np.ndarray) -> np.ndarray:
        return np.full(len(mask), math.inf)

    def first_legal(self, mask: np.ndarray) -> np.ndarray:
        return self.zeros(len(mask)) + self.middle_and_reach[0]

    def random(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        middle, reach = self.middle_and_reach
        return (middle + reach * rng.uniform(-1, 1, (len(mask), len(middle)))).astype(np.float32)

    def sample(self, outputs: Arrays, rng: np.random.Generator) -> np.ndarray:
        return self.from_game(rng.normal(outputs["mean"], outputs["scale"]))

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        return action.shape == self.shape and action.dtype.kind in "iuf" and bool(np.isfinite(action).all())

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return np.clip(actions, *self.bounds).reshape(-1, *self.shape)

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return actions.reshape(len(actions), -1).astype(np.float32)


ActionSpec = Discrete | MultiDiscrete | Functions | Continuous
