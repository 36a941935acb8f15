"""Turns what happens at the tables into per-seat transitions."""

import numba
import numpy as np

from ..core.records import TERMINAL, Decision, Outcome, Rollout, Rows, State, Turns, take

_NONE = -1


class Recorder:
    """Records the decisions of the seats where `learning` (T, S) is true.

    A seat's newest transition stays open, gathering rewards, until the seat decides again or its game ends.
    What a seat earns before its first decision goes to that decision.
    """

    def __init__(self, learning: np.ndarray, capacity: int) -> None:
        self.version = 0  # Of the weights that are playing.
        self._learning, self._everyone_learns = learning, bool(learning.all())
        self._capacity, self._size = capacity, 0
        self._columns: Rows = {}
        self._open = np.full(learning.shape, _NONE, np.int64)  # (T, S): each seat's open row
        self._unpaid = np.zeros(learning.shape, np.float32)  # (T, S): earned, and not yet in a row

    def record(self, turns: Turns, rows: Rows, decision: Decision, *, final: bool = False) -> None:
        """Closes these seats' open transitions and, unless the rows are `final`, opens new ones."""
        fields = {**rows, **decision.extras, "action": decision.action}
        if not self._everyone_learns:
            kept = np.flatnonzero(self._learning[turns])
            if not len(kept):
                return
            turns, fields = turns.take(kept), take(fields, kept)
        first = self._append(fields, len(turns.table))
        self._columns["version"][first : self._size] = self.version
        _link(*turns, first, final, self._open, self._unpaid, *self._links())

    def pay(self, outcome: Outcome) -> None:
        self._unpaid += outcome.reward
        if outcome.out is not None and self._columns:
            _close(*np.nonzero(outcome.out), self._open, self._unpaid, *self._links())
        if outcome.terminated.any():
            if self._columns:
                _close(*self.waiting(outcome.terminated), self._open, self._unpaid, *self._links())
            self.forget(outcome.terminated)

    def waiting(self, tables: np.ndarray) -> Turns:
        """The seats with an open transition, at the tables where `tables` (T,) is true."""
        return Turns(*np.nonzero((self._open != _NONE) & tables[:, None]))

    def forget(self, tables: np.ndarray) -> None:
        """Lets nothing of these tables' last games reach their next ones."""
        self._open[tables], self._unpaid[tables] = _NONE, 0

    def rollout(self) -> Rollout:
        """All that was recorded since `clear`, as views that the next `clear` overwrites."""
        if not self._columns:
            return Rollout({}, np.zeros(0, np.float32), np.zeros(0, np.int64), np.zeros(0, bool))
        rows = {name: column[: self._size] for name, column in self._columns.items()}
        reward, successor, valid = rows.pop("reward"), rows.pop("successor"), rows.pop("valid")
        return Rollout(rows, reward, successor, valid)

    def clear(self) -> None:
        """Starts a new rollout. The open transitions carry over."""
        self.restore(self.state())

    def state(self) -> State:
        is_open = self._open != _NONE
        return {"is_open": is_open, "rows": take(self._columns, self._open[is_open]), "unpaid": self._unpaid}

    def restore(self, state: State) -> None:
        count = int(state["is_open"].sum())
        self._unpaid[:] = state["unpaid"]
        self._open[:] = _NONE
        self._open[state["is_open"]] = np.arange(count)
        self._size = 0
        if count:
            self._append(state["rows"], count)

    def _links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._columns["reward"], self._columns["successor"], self._columns["valid"]

    def _append(self, fields: Rows, count: int) -> int:
        first, self._size = self._size, self._size + count
        if not self._columns:
            kinds = {"reward": np.float32, "successor": np.int64, "valid": bool, "version": np.int64}
            own = {name: np.zeros(0, kind) for name, kind in kinds.items()}
            self._columns = own | {name: array[:0] for name, array in fields.items()}
        if self._size > len(self._columns["reward"]):
            self._capacity = self._capacity if self._size <= self._capacity else 2 * self._size
            for name, old in self._columns.items():
                self._columns[name] = np.empty((self._capacity, *old.shape[1:]), old.dtype)
                self._columns[name][:first] = old[:first]
        for name, array in fields.items():
            self._columns[name][first : self._size] = array
        return first


@numba.njit(cache=True)
def _link(
    tables: np.ndarray,
    seats: np.ndarray,
    first_row: int,
    final: bool,
    open_rows: np.ndarray,
    unpaid: np.ndarray,
    reward: np.ndarray,
    successor: np.ndarray,
    valid: np.ndarray,
) -> None:
    for index in range(len(tables)):
        seat, row = (tables[index], seats[index]), first_row + index
        reward[row], successor[row], valid[row] = 0, TERMINAL, False
        previous = open_rows[seat]
        if previous != _NONE:
            reward[previous], successor[previous], valid[previous] = unpaid[seat], row, True
            unpaid[seat] = 0
        open_rows[seat] = _NONE if final else row


@numba.njit(cache=True)
def _close(
    tables: np.ndarray,
    seats: np.ndarray,
    open_rows: np.ndarray,
    unpaid: np.ndarray,
    reward: np.ndarray,
    successor: np.ndarray,
    valid: np.ndarray,
) -> None:
    for index in range(len(tables)):
        seat = tables[index], seats[index]
        row = open_rows[seat]
        if row != _NONE:
            reward[row], successor[row], valid[row] = unpaid[seat], TERMINAL, True
            open_rows[seat], unpaid[seat] = _NONE, 0
