"""Turns what happens at the tables into per-seat transitions."""

from typing import Any

import numpy as np

from ..core.compiling import njit
from ..core.records import POSITION, TERMINAL, Arrays, Decision, Outcome, Rollout, Rows, State, Turns, take

_NONE = -1
_RECORDED = ("action", "value", "log_probability", "probabilities", "seat_values", "key")  # Of a Decision.


class Recorder:
    """Records the decisions of the seats where `learning` (T, S) is true.

    A seat's newest transition stays open, gathering rewards, until the seat decides again or its game ends.
    What a seat earns before its first decision goes to that decision. With `whole_games`, no transition is
    valid until its game has ended.
    """

    def __init__(self, learning: np.ndarray, capacity: int, whole_games: bool = False) -> None:
        self._whole_games = whole_games
        self.version = 0  # Of the weights that are playing.
        self._learning, self._everyone_learns = learning, bool(learning.all())
        self._capacity, self._size = capacity, 0
        self._columns: Arrays = {}
        self._open = np.full(learning.shape, _NONE, np.int64)  # (T, S): each seat's open row
        self._pending_reward = np.zeros(learning.shape, np.float32)  # (T, S): earned, and not yet in a row
        self._earned = np.zeros(learning.shape)  # (T, S): in the game so far
        self._game_start = np.zeros(len(learning), np.int64)  # (T,): earlier rows are of earlier games

    def record(self, turns: Turns, rows: Rows, decision: Decision, *, final: bool = False) -> None:
        """Closes these seats' open transitions and, unless the rows are `final`, opens new ones."""
        inputs = {name: array for name, array in rows.items() if name not in POSITION}
        outputs = {name: array for name in _RECORDED if (array := getattr(decision, name)) is not None}
        fields = {**inputs, **outputs, **(decision.position or {}), "table": turns.table}
        if not self._everyone_learns:
            kept = np.flatnonzero(self._learning[turns])
            if not len(kept):
                return
            turns, fields = turns.take(kept), take(fields, kept)
        if decision.position:
            turns = Turns(turns.table, np.zeros_like(turns.seat))
        first = self._append(fields, len(turns.table))
        self._columns["version"][first : self._size] = self.version
        _link(*turns, first, final, *self._links())

    def add_rewards(self, outcome: Outcome) -> None:
        self._pending_reward += outcome.reward
        self._earned += outcome.reward
        if outcome.out is not None and self._columns:
            _close(*np.nonzero(outcome.out), *self._links())
        if np.count_nonzero(outcome.terminated):
            if self._columns:
                _close(*self.open_seats(outcome.terminated), *self._links())
            self.forget(outcome.terminated)

    def open_seats(self, tables: np.ndarray) -> Turns:
        """The seats with an open transition, at the tables where `tables` (T,) is true."""
        return Turns(*np.nonzero((self._open != _NONE) & tables[:, None]))

    def forget(self, tables: np.ndarray) -> None:
        """Lets nothing of these tables' last games reach their next ones."""
        self._open[tables], self._game_start[tables] = _NONE, self._size
        self._pending_reward[tables] = self._earned[tables] = 0

    def rollout(self) -> Rollout:
        """All that was recorded since `clear`, as views that the next `clear` overwrites."""
        if not self._columns:
            return Rollout(Rows(), np.zeros(0, np.float32), np.zeros(0, np.int64), np.zeros(0, bool))
        rows = Rows({name: column[: self._size] for name, column in self._columns.items()})
        reward, successor, valid = rows.pop("reward"), rows.pop("successor"), rows.pop("valid")
        return Rollout(rows, reward, successor, valid & ~self._in_progress() if self._whole_games else valid)

    def clear(self) -> None:
        """Starts a new rollout. What is not valid yet, but will be, carries over."""
        self.restore(self.state())

    def state(self) -> State:
        is_open = self._open != _NONE
        kept = np.flatnonzero(self._in_progress()) if self._whole_games else np.sort(self._open[is_open])
        rows = take(self._columns, kept)
        if rows:
            rows["successor"] = np.where(
                rows["successor"] == TERMINAL, TERMINAL, kept.searchsorted(rows["successor"])
            )
        open_rows = np.where(is_open, kept.searchsorted(self._open), _NONE)
        return {"open": open_rows, "rows": rows, "unpaid": self._pending_reward, "earned": self._earned}

    def restore(self, state: State) -> None:
        self._open[:], self._pending_reward[:], self._earned[:] = (
            state["open"],
            state["unpaid"],
            state["earned"],
        )
        self._size = self._game_start[:] = 0
        if count := len(state["rows"].get("table", ())):
            self._append(state["rows"], count)

    def _in_progress(self) -> np.ndarray:
        """(R,) whether each row's game is still being played."""
        tables = self._columns["table"][: self._size] if self._columns else np.zeros(0, int)
        return np.arange(self._size) >= self._game_start[tables]

    def _links(self) -> tuple[np.ndarray, ...]:
        columns = (self._columns[name] for name in ("reward", "seat_rewards", "successor", "valid"))
        return self._open, self._pending_reward, self._earned, *columns

    def _append(self, fields: Arrays, count: int) -> int:
        first, self._size = self._size, self._size + count
        if not self._columns:
            kinds = {"reward": np.float32, "successor": np.int64, "valid": bool, "version": np.int64}
            own: Arrays = {name: np.zeros(0, kind) for name, kind in kinds.items()}
            own["seat_rewards"] = np.zeros((0, self._learning.shape[1]), np.float32)
            self._columns = own | {name: array[:0] for name, array in fields.items()}
        if self._size > len(self._columns["reward"]):
            self._capacity = self._capacity if self._size <= self._capacity else 2 * self._size
            for name, old in self._columns.items():
                self._columns[name] = np.empty((self._capacity, *old.shape[1:]), old.dtype)
                self._columns[name][:first] = old[:first]
        for name, array in fields.items():
            self._columns[name][first : self._size] = array
        return first


@njit(cache=True)
def _link(
    tables: np.ndarray,
    seats: np.ndarray,
    first_row: int,
    final: bool,
    open_rows: np.ndarray,
    pending_reward: np.ndarray,
    earned: np.ndarray,
    reward: np.ndarray,
    seat_rewards: np.ndarray,
    successor: np.ndarray,
    valid: np.ndarray,
) -> None:
    for index in range(len(tables)):
        seat, row = (tables[index], seats[index]), first_row + index
        reward[row], successor[row], valid[row] = 0, TERMINAL, False
        seat_rewards[row] = 0
        _add_earned(seat_rewards, row, earned, seat, -1)
        previous = open_rows[seat]
        if previous != _NONE:
            _add_earned(seat_rewards, previous, earned, seat, 1)
            reward[previous], successor[previous], valid[previous] = pending_reward[seat], row, True
            pending_reward[seat] = 0
        open_rows[seat] = _NONE if final else row


@njit(cache=True)
def _close(
    tables: np.ndarray,
    seats: np.ndarray,
    open_rows: np.ndarray,
    pending_reward: np.ndarray,
    earned: np.ndarray,
    reward: np.ndarray,
    seat_rewards: np.ndarray,
    successor: np.ndarray,
    valid: np.ndarray,
) -> None:
    for index in range(len(tables)):
        seat = tables[index], seats[index]
        row = open_rows[seat]
        if row != _NONE:
            _add_earned(seat_rewards, row, earned, seat, 1)
            reward[row], successor[row], valid[row] = pending_reward[seat], TERMINAL, True
            open_rows[seat], pending_reward[seat] = _NONE, 0


@njit(cache=True, inline="always")
def _add_earned(
    seat_rewards: np.ndarray, row: Any, earned: np.ndarray, seat: tuple[int, int], sign: int
) -> None:
    for offset in range(earned.shape[1]):
        seat_rewards[row, offset] += sign * earned[seat[0], (seat[1] + offset) % earned.shape[1]]
