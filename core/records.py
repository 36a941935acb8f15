"""The records that pass between games, players and learners.

Shapes name T tables, S seats, R rows, A actions, K scored moves and M floats of memory. A row is one seat of
one table that is to act.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

# Named arrays with one entry for each row. A model's inputs have the names that an export takes.
Arrays = dict[str, np.ndarray]
_A = TypeVar("_A", bound=Arrays)


class _Field:
    """An entry of `Rows` as an attribute. One that is absent raises `KeyError`."""

    def __init__(self, key: str = "") -> None:
        self._key = key

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = self._key or name

    def __get__(self, rows: "Rows", owner: type | None = None) -> np.ndarray:
        return rows[self._key]

    def __set__(self, rows: "Rows", array: np.ndarray) -> None:
        rows[self._key] = array


class Rows(Arrays):
    """What a policy is shown, and what is recorded of it.

    It is also a dict, since each encoding names the parts of its observation: "observation", or
    "observation_<key>".
    """

    legal_mask = _Field()  # (R, A) bool, if the game has masks
    memory = _Field("state")  # (R, M) float32, for a policy with memory
    critic_view = _Field()  # (R, ...), if the view asks for it

    # The position, if the view asks for it. It is never recorded.
    game_state = _Field()  # (R,) the Game's own states
    line = _Field()  # (R,) uint64: a hash of the game's seed and moves
    ply = _Field()  # (R,) int: the moves so far
    seat = _Field()  # (R,) int
    table = _Field()  # (R,) int. A rollout has it too.
    allowed_mask = _Field()  # (R, A) bool, to search only some of the legal moves

    # In a rollout. See `Decision` for these,
    action = _Field()
    value = _Field()
    log_probability = _Field()
    probabilities = _Field()
    seat_values = _Field()
    key = _Field()
    # and the recorder adds these.
    seat_rewards = _Field()  # (R, S) float32: what each seat, from this one on, earned until its next row
    version = _Field()  # (R,) int64: the number of updates behind the weights that chose the action


POSITION = ("game_state", "line", "ply", "table", "seat")

# What an object needs to go on after a restart: nested dicts of arrays and JSON values.
State = dict[str, Any]

Weights = list[np.ndarray]  # A copy of a model's variables.

Totals = dict[str, tuple[float, int]]  # By name: the sum of some numbers, and how many they were.

TERMINAL = -1  # In `Rollout.successor`: nothing follows.


def take(rows: _A, index: np.ndarray) -> _A:
    return type(rows)({name: array.take(index, axis=0) for name, array in rows.items()})


def summed(parts: Iterable[Totals]) -> Totals:
    totals: Totals = {}
    for part in parts:
        for name, (total, count) in part.items():
            before = totals.get(name, (0.0, 0))
            totals[name] = before[0] + total, before[1] + count
    return totals


def copied(states: np.ndarray) -> np.ndarray:
    """A Game's states, sharing nothing with the given ones. They are records, or objects with `copy`."""
    if states.dtype != object:
        return states.copy()
    return np.fromiter((state.copy() for state in states), object, len(states))


class Turns(NamedTuple):
    """Who is to act. A table has several rows when its seats move at once."""

    table: np.ndarray  # (R,) int
    seat: np.ndarray  # (R,) int

    def take(self, index: np.ndarray) -> "Turns":
        return Turns(self.table[index], self.seat[index])


class Outcome(NamedTuple):
    """What one step did at each table."""

    reward: np.ndarray  # (T, S) float32, for every seat, whoever moved
    terminated: np.ndarray  # (T,) bool: the game ended by its rules
    truncated: np.ndarray  # (T,) bool: it was cut short, so its future still has a value
    score: np.ndarray | None = None  # (T, S): points in the game's own units, if the reward is something else
    goes_on: np.ndarray | None = None  # (T,) bool: terminated only for learning, as at a lost life
    out: np.ndarray | None = None  # (T, S) bool: the game has ended by its rules for these seats alone
    # (T,) bool: the move drew chance. None: any may have, if the game has any.
    drew: np.ndarray | None = None

    @property
    def ended(self) -> np.ndarray:
        """(T,) bool: a new game begins."""
        return (self.terminated if self.goes_on is None else self.terminated & ~self.goes_on) | self.truncated


class View(NamedTuple):
    """What a policy asks to be shown."""

    encoding: str
    critic_view: bool = False
    game_state: bool = False  # And the rest of POSITION.


class Output(NamedTuple):
    """What a model says of R rows."""

    # (R, K) float32 logits or Q-values, and ILLEGAL for an illegal move. Several heads lie end to end.
    # For continuous actions: each Gaussian's mean.
    scores: np.ndarray
    # (R, V) float32 expected returns, from the mover's seat on. V is 1, or the number of seats.
    values: np.ndarray | None = None
    memory: np.ndarray | None = None  # (R, M) float32, for the seat's next row
    moves: np.ndarray | None = None  # (R, K) int32: each column's action. None: column k is action k.
    scale: np.ndarray | None = None  # (R, K) float32: each Gaussian's standard deviation
    best: np.ndarray | None = None  # (R, ...) the best action. None: the top score of each head.


class Decision(NamedTuple):
    """A policy's answer for R rows."""

    action: np.ndarray  # (R, ...)
    memory: np.ndarray | None = None  # (R, M) float32
    value: np.ndarray | None = None  # (R,) float32: the mover's expected return
    log_probability: np.ndarray | None = None  # (R,) float32, of the action
    probabilities: np.ndarray | None = None  # (R, A), up to a factor
    seat_values: np.ndarray | None = None  # (R, S) float32, from the mover's seat on
    q_values: np.ndarray | None = None  # (R, A) float32
    mean: np.ndarray | None = None  # (R, ...) of each Gaussian, in the game's own form
    scale: np.ndarray | None = None  # (R, ...) its standard deviation
    key: np.ndarray | None = None  # (R,) int64, random: by it a replay knows a row that comes again
    move_values: np.ndarray | None = None  # (R, A) float32: a search's, or NaN for a move that it did not try
    line: np.ndarray | None = None  # (R,) lists: the names of the moves that a search expects
    # More to record, for a learner of positions. Its rows are linked table by table, whoever moves, and their
    # "seat_rewards" start at seat 0.
    position: Arrays | None = None


class Rollout(NamedTuple):
    """Recorded transitions in order of time, each linked to the same seat's next decision.

    A transition runs from a seat's decision to its next one. The links chain them into per-seat sequences.
    """

    rows: Rows
    reward: np.ndarray  # (R,) float32: all that the seat earned until its next decision
    successor: np.ndarray  # (R,) int64: that decision's row, always a later one, or TERMINAL
    valid: np.ndarray  # (R,) bool: False for rows that only bootstrap: still open, or at a truncation


@dataclass
class Progress:
    """How far a run has come. Schedules read it."""

    steps: int = 0
    episodes: int = 0
    updates: int = 0
    seconds: float = 0.0
    fraction: float = 0.0  # Of the budget, from 0 to 1.
