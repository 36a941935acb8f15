"""The kinds of action. Each knows its own masks, sampling and numbering, so that other code need not.

Inside Sparring, choices are numbered from 0 and laid out flat; `to_game` gives them the game's own form.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import masks, sampling
from .records import Arrays, Output


class _Kind:
    """`draw` gives (R, ...) actions from a model's `Output`, and their (R,) log-probabilities. `best` gives
    the top of each head. `distribution` gives the fields of a `Decision` that describe the whole policy."""

    def random(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.without_unused(self.random_heads(mask, rng))

    def random_heads(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A uniform legal choice for every head, whether or not it counts."""
        raise NotImplementedError

    def without_unused(self, actions: np.ndarray) -> np.ndarray:
        return actions


@dataclass(frozen=True)
class Discrete(_Kind):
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

    def random_heads(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return masks.random_legal(mask, rng.random(len(mask)))

    def draw(self, output: Output, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows, width = output.scores.shape
        columns, log_probabilities = sampling.draw(output.scores, np.array([width]), rng.random((rows, 1)))
        return self._action_in(output, columns[:, 0]), log_probabilities[:, 0]

    def best(self, output: Output) -> np.ndarray:
        return self._action_in(output, output.scores.argmax(axis=1).astype(np.int32))

    def distribution(self, output: Output) -> Arrays:
        return {"probabilities": sampling.softmax(self.all_scores(output), np.array([self.count]))}

    def all_scores(self, output: Output) -> np.ndarray:
        """(R, A), also of a model that scores only the legal moves."""
        if output.moves is None:
            return output.scores
        scores = np.full((len(output.scores), self.count), sampling.ILLEGAL, np.float32)
        row, column = np.nonzero(output.moves >= 0)
        scores[row, output.moves[row, column]] = output.scores[row, column]
        return scores

    def _action_in(self, output: Output, column: np.ndarray) -> np.ndarray:
        return column if output.moves is None else output.moves[np.arange(len(column)), column]

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        """Whether one action in the game's own form is legal under one row's mask."""
        is_number = action.shape == () and action.dtype.kind in "iu"
        return is_number and 0 <= int(action) - self.start < self.count and mask[int(action) - self.start]

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return actions + self.start

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return (actions - self.start).astype(np.int32)


@dataclass(frozen=True)
class MultiDiscrete(_Kind):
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

    def random_heads(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.stack([head.random(mask[:, columns].copy(), rng) for head, columns in self.heads], axis=1)

    def draw(self, output: Output, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        choices, log_probabilities = self.draw_heads(output, rng)
        return choices, log_probabilities.sum(axis=1)

    def draw_heads(self, output: Output, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """(R, H) choices, and the log-probability of each."""
        draws = rng.random((len(output.scores), len(self.counts)))
        return sampling.draw(output.scores, np.cumsum(self.counts), draws)

    def best(self, output: Output) -> np.ndarray:
        tops = [output.scores[:, columns].argmax(axis=1) for _, columns in self.heads]
        return np.stack(tops, axis=1).astype(np.int32)

    def distribution(self, output: Output) -> Arrays:
        return {"probabilities": sampling.softmax(output.scores, np.cumsum(self.counts))}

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
class Functions(_Kind):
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

    def random_heads(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        arguments = rng.integers(self.argument_counts, size=(len(mask), len(self.argument_counts)))
        return np.column_stack([masks.random_legal(mask, rng.random(len(mask))), arguments]).astype(np.int32)

    def without_unused(self, actions: np.ndarray) -> np.ndarray:
        return (actions * self.counted[actions[:, 0]]).astype(np.int32)

    def draw(self, output: Output, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        choices, log_probabilities = self.flat.draw_heads(output, rng)
        return self.without_unused(choices), log_probabilities.sum(axis=1, where=self.counted[choices[:, 0]])

    def best(self, output: Output) -> np.ndarray:
        return self.flat.best(output)

    def distribution(self, output: Output) -> Arrays:
        return self.flat.distribution(output)

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        return self.flat.allows(action, self.flat_mask(mask[None])[0])

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return actions

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return self.without_unused(actions)


@dataclass(frozen=True)
class Continuous(_Kind):
    """Real numbers between bounds, where None is no bound. A draw may pass them; `to_game` clips it."""

    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    shape: tuple[int, ...]

    @property
    def mask_size(self) -> int:
        return 0

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """As float32, rounded inward where the game's own are finer."""
        exact_low = np.array([-math.inf if bound is None else bound for bound in self.low])
        exact_high = np.array([math.inf if bound is None else bound for bound in self.high])
        with np.errstate(over="ignore"):
            low, high = exact_low.astype(np.float32), exact_high.astype(np.float32)
        return (
            np.where(low < exact_low, np.nextafter(low, high), low),
            np.where(high > exact_high, np.nextafter(high, low), high),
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

    def random_heads(self, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        middle, reach = self.middle_and_reach
        return (middle + reach * rng.uniform(-1, 1, (len(mask), len(middle)))).astype(np.float32)

    def draw(self, output: Output, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        assert output.scale is not None
        noise = rng.standard_normal(output.scores.shape, np.float32)
        log_densities = -0.5 * (noise**2 + math.log(2 * math.pi)) - np.log(output.scale)
        return self.best(output) + output.scale * noise, log_densities.sum(axis=1)

    def best(self, output: Output) -> np.ndarray:
        """The means. A row with a non-finite one gets the middle of each range."""
        finite = np.isfinite(output.scores).all(axis=1, keepdims=True)
        return np.where(finite, output.scores, self.middle_and_reach[0])

    def distribution(self, output: Output) -> Arrays:
        assert output.scale is not None
        return {
            "mean": output.scores.reshape(-1, *self.shape),
            "scale": output.scale.reshape(-1, *self.shape),
        }

    def allows(self, action: np.ndarray, mask: np.ndarray) -> bool:
        return action.shape == self.shape and action.dtype.kind in "iuf" and bool(np.isfinite(action).all())

    def to_game(self, actions: np.ndarray) -> np.ndarray:
        return np.clip(actions, *self.bounds).reshape(-1, *self.shape)

    def from_game(self, actions: np.ndarray) -> np.ndarray:
        return actions.reshape(len(actions), -1).astype(np.float32)


ActionSpec = Discrete | MultiDiscrete | Functions | Continuous
