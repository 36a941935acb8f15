"""Any Env, with its tables spread over worker processes."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.errors import SparringError
from ..core.protocols import Env
from ..core.records import Arrays, Outcome, Totals, Turns, View, summed, take
from ..core.workers import Workers
from .object_game import ObjectGame


class _Report(NamedTuple):
    outcome: Outcome | None
    turns: Turns
    rows: dict[View, Arrays]  # For all of `turns`.


class _Shard:
    """A worker's tables. It sends every view in use along with each step, to save round trips."""

    def __init__(self, make_env: Callable[[int], Env], tables: int) -> None:
        self._env = make_env(tables)
        self.close = self._env.close
        self.render = self._env.render
        self.take_info = self._env.take_info

    def reset(self, seeds: np.ndarray) -> _Report:
        self._env.reset(seeds)
        return _Report(None, self._env.turns, {})

    def observe(self, view: View, turns: Turns, final: bool) -> Arrays | None:
        return self._env.observe(view, turns, final=final) if len(turns.table) else None

    def final_movers(self, turns: Turns) -> np.ndarray:
        return self._env.final_movers(turns) if len(turns.table) else np.zeros(0, bool)

    def step(self, actions: np.ndarray, view_of_row: np.ndarray, views: Sequence[View]) -> _Report:
        for index, view in enumerate(views):
            if len(rows := np.flatnonzero(view_of_row == index)):
                actions[rows] = self._env.to_moves(view, self._env.turns.take(rows), actions[rows])
        outcome, turns = self._env.step(actions), self._env.turns
        return _Report(outcome, turns, {view: self._env.observe(view, turns) for view in views})


class ParallelEnv(Env):
    """The games in progress are not stored: a resumed run starts new ones."""

    def __init__(self, make_env: Callable[[int], Env], num_tables: int, workers: int) -> None:
        sample = make_env(1)
        sample.close()
        self.spec, self.game, self.baselines, self.num_tables = (
            sample.spec,
            sample.game,
            sample.baselines,
            num_tables,
        )
        self.code = sample.code
        # Each shard's first table, and then the end.
        self._firsts = np.linspace(0, num_tables, workers + 1).astype(int)
        self._workers = Workers([partial(_Shard, make_env, int(size)) for size in np.diff(self._firsts)])
        self._views: list[View] = []
        self._view_of_seat = np.zeros((num_tables, self.spec.num_seats), np.int64)
        self._row_of_seat = np.zeros_like(self._view_of_seat)
        self._rows: dict[View, Arrays] = {}
        self.turns = Turns(np.zeros(0, np.int64), np.zeros(0, np.int64))

    def reset(self, seeds: np.ndarray) -> None:
        self._take_in(
            self._workers.call("reset", [(seeds[first:end],) for first, end in pairwise(self._firsts)])
        )

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        if view.game_state and isinstance(self.game, ObjectGame):
            raise SparringError(
                f"Search needs the positions of {self.spec.name} in its own process: bind Run.workers = 0."
            )
        if view in self._rows and not final:
            return take(self._rows[view], self._row_of_seat[turns])
        shards = self._split(turns)
        parts = [(view, Turns(turns.table[rows] - first, turns.seat[rows]), final) for first, rows in shards]
        rows = _join([part for part in self._workers.call("observe", parts) if part])
        return take(rows, np.argsort(np.concatenate([rows for _, rows in shards])))

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        """Only notes each row's encoding: the workers hold the states, so they translate as they step."""
        if view not in self._views:
            self._views.append(view)
        self._view_of_seat[turns] = self._views.index(view)
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        view_of_row = self._view_of_seat[self.turns]
        parts = [(moves[rows], view_of_row[rows], self._views) for _, rows in self._split(self.turns)]
        reports = self._workers.call("step", parts)
        self._take_in(reports)
        outcomes = [report.outcome for report in reports]
        outcomes = [each._replace(score=each.reward) if each.score is None else each for each in outcomes]
        fields = zip(*outcomes, strict=True)
        return Outcome._make(None if field[0] is None else np.concatenate(field) for field in fields)

    def final_movers(self, turns: Turns) -> np.ndarray:
        shards = self._split(turns)
        parts = [(Turns(turns.table[rows] - first, turns.seat[rows]),) for first, rows in shards]
        movers = np.concatenate(self._workers.call("final_movers", parts))
        return movers[np.argsort(np.concatenate([rows for _, rows in shards]))]

    def take_info(self) -> Totals:
        return summed(self._workers.call("take_info", [()] * (len(self._firsts) - 1)))

    def render(self) -> str | np.ndarray:
        return self._workers.call("render", [()] * (len(self._firsts) - 1))[0]

    def close(self) -> None:
        self._workers.close()

    def _split(self, turns: Turns) -> list[tuple[int, np.ndarray]]:
        """Each shard's first table, and its rows of `turns`."""
        tables = turns.table
        return [
            (first, np.flatnonzero((first <= tables) & (tables < end)))
            for first, end in pairwise(self._firsts)
        ]

    def _take_in(self, reports: list[_Report]) -> None:
        tables = [report.turns.table + first for report, first in zip(reports, self._firsts, strict=False)]
        self.turns = Turns(np.concatenate(tables), np.concatenate([report.turns.seat for report in reports]))
        self._row_of_seat[self.turns] = np.arange(len(self.turns.table))
        self._rows = {view: _join([report.rows[view] for report in reports]) for view in reports[0].rows}


def _join(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
