"""Plays the learner's games, and hands over what happened."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arena.openings import Openings
from ..arena.recorder import Recorder
from ..arena.tables import Tables
from ..core.protocols import Env, Policy
from ..core.records import Rollout, State


class LineUp(NamedTuple):
    players: Sequence[Policy]
    seats: Sequence[int]  # Each seat's index in `players`.
    learning: Sequence[bool]  # For each seat.
    rotates: bool = False  # By one seat from each table to the next.


class Experience(NamedTuple):
    rollout: Rollout
    steps: int
    scores: np.ndarray  # (G, L): each finished game's score at each learning seat
    lengths: np.ndarray  # (G,)


class Actor:
    """An actor in the learner's own process."""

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
        seats = env.spec.num_seats
        place = (np.arange(seats) - np.arange(env.num_tables)[:, None] * line_up.rotates) % seats  # (T, S)
        self._learning = np.array(line_up.learning)[place]
        self.is_self_play = env.spec.num_seats > 1 and len(line_up.players) == 1
        self._rng = np.random.default_rng(seed)
        self._recorder = Recorder(self._learning, env.num_tables * (rollout_length + seats), whole_games)
        self._openings = (
            Openings(np.zeros(env.num_tables, np.uint64), 0, opening_moves) if opening_moves else None
        )
        seating = np.array(line_up.seats)[place]
        self._tables = Tables(env, line_up.players, seating, self._rng, self._recorder, self._openings)
        self._deal()

    def collect(self, version: int) -> Experience:
        """Plays one rollout. Its arrays are overwritten by the next."""
        self._recorder.clear()
        self._recorder.version = version
        steps_before = self._tables.steps
        finished = [self._tables.step() for _ in range(self._rollout_length)]
        games = sum(len(each.table) for each in finished)
        while games < self._rollout_games:
            finished.append(self._tables.step())
            games += len(finished[-1].table)
        scores = np.concatenate([each.score[self._learning[each.table]] for each in finished])
        return Experience(
            self._recorder.rollout(),
            self._tables.steps - steps_before,
            scores.reshape(games, self._learning[0].sum()),
            np.concatenate([each.length for each in finished]),
        )

    def state(self) -> State:
        state: State = {"rng": self._rng.bit_generator.state}
        if (games := self._env.state()) is not None:
            state |= {"games": games, "tables": self._tables.state(), "recorder": self._recorder.state()}
        return state

    def restore(self, state: State, *, games_in_progress: bool) -> None:
        """Goes on from `state`. Games that were not stored, or are not wanted, start anew."""
        self._rng.bit_generator.state = state["rng"]
        if games_in_progress and "games" in state and self._env.state() is not None:
            self._env.restore(state["games"])
            self._tables.restore(state["tables"])
            self._recorder.restore(state["recorder"])
        else:
            self._deal()

    def _deal(self) -> None:
        seeds = self._rng.integers(2**64, size=self._env.num_tables, dtype=np.uint64)
        self._env.reset(seeds)
        if self._openings:
            self._openings.seeds[:] = ~seeds
