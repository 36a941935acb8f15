"""Plays the learner's games, and hands over what happened."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..arena.openings import Openings
from ..arena.recorder import Recorder
from ..arena.tables import Finished, Tables
from ..core.protocols import Env, Policy
from ..core.records import Rollout, Rows, State, Totals, summed
from .opponents import Opponents

FROM_POOL = -1  # In `LineUp.seats`.
_OVERTIME = 2  # Seconds in which a rollout may still be finished.


class LineUp(NamedTuple):
    players: Sequence[Policy]  # The learner comes first.
    seats: Sequence[int]  # Each seat's index in `players`, or FROM_POOL.
    learning: Sequence[bool]  # For each seat.
    rotates: bool = False  # By one seat from each table to the next.
    opponents: Opponents | None = None


class Experience(NamedTuple):
    """A rollout, and the G games that ended in it."""

    rollout: Rollout
    steps: int
    scores: np.ndarray  # (G, L) at each learning seat
    rewards: np.ndarray  # (G, L) what it learned from instead
    lengths: np.ndarray  # (G,)
    margins: np.ndarray  # (G,) the learner's lead on the pool's seats, or else all others; NaN if none wins
    opponents: np.ndarray  # (G,) the name of the pool's snapshot, or -1
    metrics: dict[str, float]
    info: Totals  # What the games reported.


class Actors(Protocol):
    """Where experience comes from: an `Actor` in this process, or a `Fleet` of them elsewhere."""

    def collect(self, version: int, seconds_left: Callable[[], float] = ...) -> Experience:
        """Experience for one update, or less if time runs out. The explorer's weights are of this version."""
        ...

    def state(self, *, games_in_progress: bool = True) -> State: ...

    def restore(self, state: State, *, games_in_progress: bool) -> None: ...

    def close(self) -> None: ...


class Actor:
    def __init__(
        self,
        env: Env,
        line_up: LineUp,
        rollout_length: int,
        seed: np.random.SeedSequence,
        rollout_games: int = 0,
        whole_games: bool = False,
        opening_moves: int = 0,
    ) -> None:
        self._env, self._rollout_length, self._rollout_games = env, rollout_length, rollout_games
        seats, tables = env.spec.num_seats, env.num_tables
        place = (np.arange(seats) - np.arange(tables)[:, None] * line_up.rotates) % seats  # (T, S)
        self._learning, self._seating = np.array(line_up.learning)[place], np.array(line_up.seats)[place]
        self._own, self._from_pool = self._seating == 0, self._seating == FROM_POOL
        self._opponents, self._fixed_players = line_up.opponents, len(line_up.players)
        self._rng = np.random.default_rng(seed)
        self._recorder = Recorder(self._learning, tables * (rollout_length + seats), whole_games)
        self._openings = Openings(np.zeros(tables, np.uint64), 0, opening_moves) if opening_moves else None
        players = [*line_up.players, *(self._opponents.policies if self._opponents else [])]
        self._tables = Tables(env, players, self._seating, self._rng, self._recorder, self._openings)
        self._idle_since: float | None = None
        env.take_info()  # What came before, as from a check, is not of this run.
        self._deal()

    def collect(self, version: int, seconds_left: Callable[[], float] = lambda: math.inf) -> Experience:
        """Plays one rollout. Its arrays are overwritten by the next."""
        start, steps_before, self._tables.seconds_choosing = time.monotonic(), self._tables.steps, 0.0
        self._recorder.clear()
        self._recorder.version = version
        if self._opponents:
            self._opponents.refresh()
            self._seat_opponents(self._opponents, np.flatnonzero(self._opponents.by_table < 0))
        ended, names, games, cut_at = [], [], 0, math.inf
        while len(ended) < self._rollout_length or games < self._rollout_games:
            ended.append(finished := self._tables.step())
            games += len(finished.table)
            if self._opponents and len(finished.table):
                names.append(self._opponents.names(finished.table))
                self._seat_opponents(self._opponents, finished.table)
            if seconds_left() <= 0:
                cut_at = min(cut_at, time.monotonic() + _OVERTIME)
                if time.monotonic() > cut_at:
                    break

        with_games = [each for each in ended if len(each.table)] or ended[:1]
        finished = Finished._make(np.concatenate(field) for field in zip(*with_games, strict=True))
        learning, shape = self._learning[finished.table], (games, self._learning[0].sum())
        waited, self._idle_since = start - (self._idle_since or start), time.monotonic()
        seconds = {"loop": self._idle_since - start, "forward": self._tables.seconds_choosing, "wait": waited}
        return Experience(
            self._recorder.rollout(),
            self._tables.steps - steps_before,
            finished.score[learning].reshape(shape),
            finished.reward[learning].reshape(shape),
            finished.length,
            self._margins(finished),
            np.concatenate(names) if names else np.full(games, -1),
            {f"time/{name}": value / len(ended) for name, value in seconds.items()},
            self._env.take_info(),
        )

    def state(self, *, games_in_progress: bool = True) -> State:
        state: State = {"rng": self._rng.bit_generator.state}
        if games_in_progress and (games := self._env.state()) is not None:
            state |= {"games": games, "tables": self._tables.state(), "recorder": self._recorder.state()}
            state |= {"opponents": self._opponents.state()} if self._opponents else {}
        return state

    def restore(self, state: State, *, games_in_progress: bool) -> None:
        """Goes on from `state`. Games that were not stored, or are not wanted, start anew."""
        self._rng.bit_generator.state = state["rng"]
        if games_in_progress and "games" in state and self._env.state() is not None:
            self._env.restore(state["games"])
            self._tables.restore(state["tables"])
            self._recorder.restore(state["recorder"])
            if self._opponents:
                self._opponents.restore(state["opponents"])
        else:
            self._deal()

    def restart(self) -> None:
        """Drops the games in progress, after someone else has played at its env."""
        self._tables.abandon_games()
        self._env.take_info()
        self._deal()

    def close(self) -> None:
        """The env is its maker's to close."""

    def _deal(self) -> None:
        seeds = self._rng.integers(2**64, size=self._env.num_tables, dtype=np.uint64)
        self._env.reset(seeds)
        if self._openings:
            self._openings.seeds[:] = ~seeds

    def _seat_opponents(self, opponents: Opponents, tables: np.ndarray) -> None:
        opponents.seat(tables)
        np.copyto(self._seating, self._fixed_players + opponents.by_table[:, None], where=self._from_pool)

    def _margins(self, finished: Finished) -> np.ndarray:
        if not len(finished.table):
            return np.zeros(0)
        own, wins_above = self._own[finished.table], self._env.spec.wins_above
        rival = np.nan if wins_above is None else wins_above
        if not self._own.all():
            rival = finished.score.mean(
                axis=1, where=self._from_pool[finished.table] if self._opponents else ~own
            )
        return finished.score.mean(axis=1, where=own) - rival


def merged(parts: Sequence[Experience]) -> Experience:
    """Several actors' experience as one. Their tables' numbers then overlap."""
    rollouts = [each.rollout for each in parts if each.rollout.rows] or [parts[0].rollout]
    firsts = np.cumsum([0, *(len(each.valid) for each in rollouts)])
    rollout = Rollout(
        Rows({name: np.concatenate([each.rows[name] for each in rollouts]) for name in rollouts[0].rows}),
        np.concatenate([each.reward for each in rollouts]),
        np.concatenate(
            [
                each.successor + first * (each.successor >= 0)
                for each, first in zip(rollouts, firsts, strict=False)
            ]
        ),
        np.concatenate([each.valid for each in rollouts]),
    )
    _, steps, *by_game, metrics, infos = zip(*parts, strict=True)
    means = {name: float(np.mean([each[name] for each in metrics])) for name in metrics[0]}
    return Experience._make([rollout, sum(steps), *map(np.concatenate, by_game), means, summed(infos)])
