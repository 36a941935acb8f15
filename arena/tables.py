"""The table loop. Training and evaluation differ only in the line-up and in whether a recorder listens."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import SparringError, warn_once
from ..core.failures import describe_error
from ..core.protocols import Env, Policy
from ..core.records import Outcome, Rows, State, Turns, take
from .openings import Openings
from .players import RandomPlayer
from .recorder import Recorder

_ALL = slice(None)


class EndlessGame(SparringError):
    pass


class Finished(NamedTuple):
    """The G games that one step ended."""

    table: np.ndarray  # (G,) int
    score: np.ndarray  # (G, S) float64, in the game's own units
    reward: np.ndarray  # (G, S) float64
    length: np.ndarray  # (G,) int: steps


class Tables:
    """Makes `players` play at the tables of `env`. `seating` (T, S) gives each seat's index in `players`.

    The moves of `openings` are made for the players, unseen and unrecorded.
    """

    def __init__(
        self,
        env: Env,
        players: Sequence[Policy],
        seating: np.ndarray,
        rng: np.random.Generator,
        recorder: Recorder | None = None,
        openings: Openings | None = None,
    ) -> None:
        self._env, self._seating = env, seating
        self._players = [*players, RandomPlayer(env.spec.encoding())]
        self._rng, self._recorder, self._openings = rng, recorder, openings
        self._move_spec = env.spec.encoding().action
        self._actions = {each.name: each.action for each in env.spec.encodings}
        memory_size = max(player.memory_size for player in players)
        self._memory = np.zeros((*seating.shape, memory_size), np.float32)
        self._score, self._reward = np.zeros(seating.shape), np.zeros(seating.shape)
        self._length = np.zeros(env.num_tables, np.int64)
        self._none_finished = Finished(
            np.zeros(0, np.intp), self._score[:0], self._reward[:0], self._length[:0]
        )
        self.steps, self.seconds_choosing = 0, 0.0
        self.idle = np.zeros(env.num_tables, bool)  # Tables whose games no longer count: they play at random.
        # Who made them, and the moves.
        self.last_moves = env.turns.take(np.arange(0)), self._move_spec.zeros(0)
        self.last_drew: np.ndarray | None = None  # As `Outcome.drew`.

    def step(self, moves: np.ndarray | None = None) -> Finished:
        """Makes every seat that is to act move once. `moves` are made in place of the players' own."""
        turns = self._env.turns
        try:
            if moves is None:
                moves = self._moves(turns)
            elif self._memory.size:  # A player that remembers must still see the position.
                self._moves(turns)
            outcome = self._env.step(moves)
        except SystemExit as error:  # With a status of 0, it would pass for a finished run.
            raise SparringError(f"A game or a player exited:\n{describe_error(error)}") from error
        if not np.isfinite(outcome.reward).all():
            self._report_non_finite(
                "the reward",
                outcome.reward.squeeze(1) if self._env.spec.num_seats == 1 else outcome.reward,
                self._length + 1,
            )
        self.steps, self.last_moves, self.last_drew = self.steps + len(moves), (turns, moves), outcome.drew
        self._length += np.bincount(turns.table, minlength=len(self._length))
        if self._recorder:
            self._recorder.add_rewards(outcome)
            if np.count_nonzero(outcome.truncated):
                self._record_final_rows(self._recorder, outcome.truncated & ~outcome.terminated)
        return self._tally(outcome)

    def refuse_games_longer_than(self, steps: int) -> None:
        if self._length.max() > steps:
            raise EndlessGame(
                f"A game of {self._env.spec.name} has not ended after {steps:,} steps, "
                "so it cannot be scored. Give it a time limit with game.move_limit."
            )

    def abandon_games(self) -> None:
        """Forgets the games in progress. The env must then be reset."""
        self._score[:] = self._reward[:] = self._length[:] = self._memory[:] = 0
        if self._recorder:
            self._recorder.forget(np.ones(len(self._length), bool))

    def state(self) -> State:
        openings = {"openings": self._openings.seeds} if self._openings else {}
        so_far = {"score": self._score, "reward": self._reward, "length": self._length}
        return {"memory": self._memory, **so_far, **openings}

    def restore(self, state: State) -> None:
        self._memory[:], self._score[:], self._length[:] = state["memory"], state["score"], state["length"]
        self._reward[:] = state["reward"]
        if self._openings:
            self._openings.seeds[:] = state["openings"]

    def _moves(self, turns: Turns) -> np.ndarray:
        moves = self._move_spec.zeros(len(turns.table))
        for player, owned in self._movers(turns, moves):
            own_turns = turns if owned is _ALL else turns.take(owned)
            moves[owned] = self._env.to_moves(player.view, own_turns, self._choose(player, own_turns))
        return moves

    def _movers(self, turns: Turns, moves: np.ndarray) -> list[tuple[Policy, Any]]:
        """Each player with its rows of `turns`. Opening moves are nobody's, and are written to `moves`."""
        is_any_idle = np.count_nonzero(self.idle)
        if len(self._players) == 2 and len(moves) and not (self._openings or is_any_idle):
            return [(self._players[0], _ALL)]
        owners, plies = self._seating[turns], self._length[turns.table]
        if self._openings and len(opening := np.flatnonzero(self._openings.cover(turns, plies))):
            moves[opening] = self._openings.moves(self._env, turns.take(opening), plies[opening])
            owners[opening] = -1
        if is_any_idle:
            owners[self.idle[turns.table] & (owners >= 0)] = len(self._players) - 1
        return self._by_player(owners)

    def _by_player(self, owners: np.ndarray) -> list[tuple[Policy, np.ndarray]]:
        groups = [(player, (owners == index).nonzero()[0]) for index, player in enumerate(self._players)]
        return [(player, owned) for player, owned in groups if len(owned)]

    def _choose(self, player: Policy, turns: Turns) -> np.ndarray:
        rows = self.observe(player, turns)
        if "legal_mask" not in rows:
            return self._ask(player, turns, rows)
        action_spec = self._actions[player.view.encoding]
        counts = action_spec.count_legal(rows.legal_mask)
        if not counts.all():
            table, seat = turns.table[counts.argmin()], turns.seat[counts.argmin()]
            raise SparringError(
                f"{self._env.spec.name} gives seat {seat} no legal action at step {self._length[table]} "
                "of a game that is not over."
            )
        if not player.skips_forced_moves:
            return self._ask(player, turns, rows)
        actions = action_spec.first_legal(rows.legal_mask)
        free = np.flatnonzero(counts > 1)
        if len(free):
            actions[free] = self._ask(player, turns.take(free), take(rows, free))
        return actions

    def observe(self, player: Policy, turns: Turns, *, final: bool = False) -> Rows:
        """The rows that `player` would be shown for these seats."""
        rows = Rows(self._env.observe(player.view, turns, final=final))
        for name, array in rows.items():
            if array.dtype.kind == "f" and not np.isfinite(array).all():
                self._report_non_finite(name, array, self._length[turns.table])
        if player.view.game_state:
            rows.ply, rows.table, rows.seat = self._length[turns.table], turns.table, turns.seat
        if player.memory_size:
            rows.memory = self._memory[turns.table, turns.seat, : player.memory_size]
        return rows

    def _ask(self, player: Policy, turns: Turns, rows: Rows) -> np.ndarray:
        start, decision = time.monotonic(), player.act(rows, self._rng)
        self.seconds_choosing += time.monotonic() - start
        if player.memory_size:
            self._memory[turns.table, turns.seat, : player.memory_size] = decision.memory
        if self._recorder:
            self._recorder.record(turns, rows, decision)
        return decision.action

    def _report_non_finite(self, name: str, array: np.ndarray, steps: np.ndarray) -> None:
        row, *entry = np.argwhere(~np.isfinite(array))[0].tolist()
        warn_once(
            (self._env.spec.name, name, "finite"),
            f"In {self._env.spec.name}, at step {steps[row]}, {name}{entry or ''} is {array[row, *entry]}, "
            "which is not finite. An update that learns from it is undone.",
        )

    def _record_final_rows(self, recorder: Recorder, cut: np.ndarray) -> None:
        """A truncated game bootstraps. A value assumes that its seat is to move, so only such a seat gets a
        last row. Each other seat bootstraps from its last decision, which is not learned from."""
        seats = recorder.open_seats(cut)
        movers = seats.take(np.flatnonzero(self._env.final_movers(seats))) if len(seats.table) else seats
        for player, owned in self._by_player(self._seating[movers]):
            turns = movers.take(owned)
            rows = self.observe(player, turns, final=True)
            recorder.record(turns, rows, player.act(rows, self._rng), final=True)
        recorder.forget(cut)

    def _tally(self, outcome: Outcome) -> Finished:
        self._score += outcome.reward if outcome.score is None else outcome.score
        self._reward += outcome.reward
        ended = outcome.ended.nonzero()[0]
        if not len(ended):
            return self._none_finished
        finished = Finished(ended, self._score[ended], self._reward[ended], self._length[ended])
        self._score[ended] = self._reward[ended] = self._length[ended] = self._memory[ended] = 0
        if self._openings:
            self._openings.start_anew(ended)
        return finished
