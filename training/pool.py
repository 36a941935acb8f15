"""The learner's past selves, as opponents."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge

from ..core.bounds import Count, Like, between
from ..core.memory import check_memory
from ..core.records import Progress, State, Weights

NEWEST = 10
_REMEMBERED_GAMES = 100  # Against each snapshot, roughly.

# (N,) how often the learner beats each snapshot, the oldest first -> (N,) weights for drawing them.
Choose = Annotated[Callable[[np.ndarray], np.ndarray], Like("@hardest")]


def uniform(win_rates: np.ndarray) -> np.ndarray:
    """Every snapshot alike."""
    return np.ones(len(win_rates))


def newest_or_any(win_rates: np.ndarray) -> np.ndarray:
    """Half the time one of the newest ten (just the newest, until there are more), and otherwise any."""
    newest = NEWEST if len(win_rates) > NEWEST else 1
    return 1 / len(win_rates) + (np.arange(len(win_rates))[::-1] < newest) / newest


def hardest(win_rates: np.ndarray) -> np.ndarray:
    """(1 - win rate)^2 (Vinyals et al. 2019, Nature 575), and a little for each so that none is forgotten."""
    return (1 - win_rates) ** 2 + 0.01


@dataclass(frozen=True)
class Pool:
    """A snapshot at the start and after every `period` updates, of which `size` are kept."""

    period: Count = 20  # Updates between snapshots.
    size: Annotated[int, Ge(2)] = 50  # The first, the newest ten (at most half of all), and a spread between.
    choose: Choose = newest_or_any  # Or @uniform or @hardest.
    # Snapshots that an actor plays side by side. Each costs a network call a step.
    at_once: Annotated[int, between(2, 64)] = 4
    geometric: bool = False  # Spreads them evenly in log(steps), as skill grows, so that weak ones stay.


class Snapshot(NamedTuple):
    steps: int  # When it was taken, which is also its name.
    weights: Weights


class Snapshots:
    """A pool's members, and how the learner has lately fared against each."""

    def __init__(self, pool: Pool, first: Weights, seed: np.random.SeedSequence) -> None:
        check_memory("The pool", pool.size * sum(each.nbytes for each in first), "Pool.size")
        self._pool, self._rng = pool, np.random.default_rng(seed)
        self._lock = threading.Lock()  # A fleet's threads draw while the learner's changes the members.
        self.members = [Snapshot(0, first)]
        # (N, 2): for each member, decaying counts of points (1 a win, 0.5 a draw) and of games.
        self._tally = np.zeros((1, 2))
        self._names = np.zeros(1, np.int64)  # (N,) their steps

    def draw(self) -> Snapshot:
        with self._lock:
            points, games = self._tally.T
            weights = self._pool.choose((points + 1) / (games + 2))
            return self.members[self._rng.choice(len(weights), p=weights / weights.sum())]

    def record(self, name: int, margins: np.ndarray) -> None:
        decay, won = (1 - 1 / _REMEMBERED_GAMES) ** len(margins), np.sum(np.sign(margins) + 1) / 2
        for place in np.flatnonzero(self._names == name):
            self._tally[place] = self._tally[place] * decay + (won, len(margins))

    def grow(self, progress: Progress, weights: Callable[[], Weights]) -> None:
        """Takes a snapshot if one is due. A full pool drops the old one that is nearest its neighbours."""
        if progress.updates % self._pool.period:
            return
        with self._lock:
            self.members.append(Snapshot(progress.steps, weights()))
            self._tally, self._names = (
                np.vstack([self._tally, (0, 0)]),
                np.append(self._names, progress.steps),
            )
            while len(self.members) > self._pool.size:
                old = self._names[: len(self._names) + 1 - min(NEWEST, self._pool.size // 2)]
                place = most_crowded(np.log1p(old) if self._pool.geometric else old)
                del self.members[place]
                self._tally, self._names = np.delete(self._tally, place, 0), np.delete(self._names, place)

    def state(self) -> State:
        return {"members": self.members, "tally": self._tally.tolist(), "rng": self._rng.bit_generator.state}

    def restore(self, state: State) -> None:
        self.members = [Snapshot(*each) for each in state["members"]]
        self._tally, self._names = np.array(state["tally"]), np.array([each.steps for each in self.members])
        self._rng.bit_generator.state = state["rng"]


def most_crowded(times: list[int] | np.ndarray) -> int:
    """The place of the one whose neighbours are nearest each other. It is never the first or the last."""
    return 1 + int(np.argmin(np.subtract(times[2:], times[:-2])))
