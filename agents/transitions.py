"""A replay of linked decisions, in which each observation is stored once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.compiling import njit
from ..core.records import TERMINAL, Arrays, Rollout, State, take
from ..core.specs import ArraySpec
from .replay import Replay, row_bytes
from .sum_tree import SumTree

_OPEN = -2  # As a successor: the row can only be bootstrapped from, at least for now.
_LINK_BYTES = 64  # For each row: its reward, its successor, and its share of the tree.


class Sample(NamedTuple):
    """B n-step transitions."""

    places: np.ndarray  # (B,) of their first rows
    rows: Arrays  # Those rows' inputs and "action".
    following: Arrays  # The inputs that come after each.
    reward: np.ndarray  # (B,) discounted
    discount: np.ndarray  # (B,) for the value that follows: 0 after a game's end
    chance: np.ndarray  # (B,) of being drawn, as a share of the likeliest row's so far


class Transitions:
    """A decision that is still open at a rollout's end comes again in the next. Its "key" tells which."""

    def __init__(self, capacity: int, inputs: Mapping[str, ArraySpec]) -> None:
        self._inputs = list(inputs)
        self._ring, self._tree = Replay(capacity, None, _compact(inputs)), SumTree(capacity)
        self._open: dict[int, int] = {}  # Rows' numbers by key, the oldest first.
        self._top_priority = 1.0

    def __len__(self) -> int:
        return len(self._ring)

    @property
    def can_draw(self) -> bool:
        return self._tree.total > 0

    def add(self, rollout: Rollout) -> None:
        ring, keys = self._ring, rollout.rows["key"].tolist()
        numbers = np.array([self._open.pop(key, -1) for key in keys], np.int64)
        new = np.flatnonzero(numbers < 0)
        numbers[new] = ring.written + np.arange(len(new))
        if len(new):
            rows = take({name: rollout.rows[name] for name in [*self._inputs, "action"]}, new)
            ring.add(rows | {"reward": rollout.reward[new], "successor": rollout.successor[new]})
        links = np.where(rollout.successor == TERMINAL, TERMINAL, numbers[rollout.successor])
        stored = numbers >= ring.oldest
        places, valid = numbers[stored] % ring.capacity, rollout.valid[stored]
        ring.columns["reward"][places] = rollout.reward[stored]
        ring.columns["successor"][places] = np.where(valid, links[stored], _OPEN)
        self._tree.set(places, valid * self._top_priority)
        self._open |= {keys[row]: int(numbers[row]) for row in np.flatnonzero(~rollout.valid & stored)}
        while self._open and self._open[key := next(iter(self._open))] < ring.oldest:
            del self._open[key]

    def draw(self, count: int, steps: int, discount: float, rng: np.random.Generator) -> Sample:
        ring, places = self._ring, self._tree.draw(rng.random(count))
        reward, factor, last = _n_step_returns(
            places, ring.columns["reward"], ring.columns["successor"], steps, discount
        )
        rows, following = ring.take(places, [*self._inputs, "action"]), ring.take(last, self._inputs)
        return Sample(places, rows, following, reward, factor, self._tree.get(places) / self._top_priority)

    def prioritize(self, places: np.ndarray, priorities: np.ndarray) -> None:
        """New rows get the highest priority so far, so that each is soon seen."""
        if np.isfinite(priorities).all():
            self._tree.set(places, priorities.astype(np.float64))
            self._top_priority = max(self._top_priority, float(priorities.max()))

    def state(self) -> State:
        stored = np.arange(self._ring.oldest, self._ring.written) % self._ring.capacity
        return {
            "ring": self._ring.state(),
            "priorities": self._tree.get(stored),
            "top_priority": self._top_priority,
            "open": np.array(list(self._open.items()), np.int64).reshape(-1, 2),
        }

    def restore(self, state: State) -> None:
        self._ring.restore(state["ring"])
        stored = np.arange(self._ring.oldest, self._ring.written) % self._ring.capacity
        self._tree = SumTree(self._ring.capacity)
        self._tree.set(stored, state["priorities"][len(state["priorities"]) - len(stored) :])
        self._top_priority, self._open = state["top_priority"], dict(state["open"].tolist())


def transition_bytes(inputs: Mapping[str, ArraySpec], heads: int) -> int:
    return row_bytes(_compact(inputs)) + 4 * heads + _LINK_BYTES


def _compact(inputs: Mapping[str, ArraySpec]) -> dict[str, ArraySpec]:
    return {name: replace(spec, binary=spec.binary or spec.dtype == "bool") for name, spec in inputs.items()}


@njit(cache=True)
def _n_step_returns(
    places: np.ndarray, reward: np.ndarray, successor: np.ndarray, steps: int, gamma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    total, factor, last = np.zeros(len(places), np.float32), np.ones(len(places), np.float32), places.copy()
    for row in range(len(places)):
        for _ in range(steps):
            after = successor[last[row]]
            if after == _OPEN:
                break
            total[row] += factor[row] * reward[last[row]]
            if after == TERMINAL:
                factor[row] = 0
                break
            factor[row], last[row] = factor[row] * gamma, after % len(reward)
    return total, factor, last
