"""The records that pass between games, players and learners.

Shapes name T tables, S seats, R rows and A actions. A row is one seat of one table that is to act.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

# Named arrays with one entry for each row. A policy's inputs have the names that an export takes:
# "observation", "legal_mask" and "state" (its memory), and on request "critic_view".
Arrays = dict[str, np.ndarray]

# What comes on request for search and scripted players, and is never recorded: the state, a uint64 hash of
# the game's seed and moves, how many moves those are, and where the row sits.
POSITION = ("game_state", "line", "ply", "table", "seat")

# What an object needs to go on after a restart: nested dicts of arrays and JSON values.
State = dict[str, Any]

Weights = list[np.ndarray]  # All that an agent's players need.

TERMINAL = -1  # In `Rollout.successor`: nothing follows.


def take(rows: Arrays, index: np.ndarray) -> Arrays:
    return {name: array.take(index, axis=0) for name, array in rows.items()}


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


class View(NamedTuple):
    """What a policy asks to be shown."""

    encoding: str
    critic_view: bool = False
    game_state: bool = False  # And the rest of POSITION.


class Decision(NamedTuple):
    """A policy's answer for R rows."""

    action: np.ndarray  # (R, ...)
    # Any of "value", "log_probability", "probabilities" (R, A) up to a factor, and "seat_values" (R, S).
    extras: Arrays
    memory: np.ndarray | None = None  # (R, memory_size) float32


class Rollout(NamedTuple):
    """Recorded transitions in order of time, each linked to the same seat's next decision.

    A transition runs from a seat's decision to its next one. The links chain them into per-seat sequences.
    """

    # The policy's inputs and extras, "action", the "version" of the weights that chose it, its "table", and
    # "seat_rewards" (R, S): what each seat, from this one on, earned between this decision and the next.
    rows: Arrays
    reward: np.ndarray  # (R,) float32: all that the seat earned until its next decision
    successor: np.ndarray  # (R,) int64: that decision's row, always a later one, or TERMINAL
    valid: np.ndarray  # (R,) bool: False for rows that only lend their value (still open, or after a cut)


@dataclass
class Progress:
    """How far a run has come. Schedules read it."""

    steps: int = 0
    episodes: int = 0
    updates: int = 0
    seconds: float = 0.0
    fraction: float = 0.0  # Of the budget, from 0 to 1.
