"""The one adapter that makes any Game an Env."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np

from ..core.errors import RulesError, SparringError
from ..core.protocols import Env, Game
from ..core.records import Arrays, Outcome, State, Turns, View, copied
from ..core.specs import EnvSpec
from .chance import extend_lines, next_seeds

_MOST_LOGGED = 4096  # Moves of one game.
_TABLES_FOR_EACH_THREAD = 512
_T = TypeVar("_T")


class GameEnv(Env):
    """A game that reaches `move_limit`, or else the game's own limit, is cut short.

    With `keeps_endings`, the `final` view holds the last position of every game, not only of a cut one.
    Many tables of a game that `releases_lock` are shared among `threads`.
    """

    def __init__(
        self,
        game: Game,
        num_tables: int,
        move_limit: int | None = None,
        keeps_endings: bool = False,
        threads: int = 1,
    ) -> None:
        self._threads = min(threads, num_tables // _TABLES_FOR_EACH_THREAD) if game.releases_lock else 1
        self._pool = ThreadPoolExecutor(self._threads - 1) if self._threads > 1 else None
        self._keeps_endings = keeps_endings
        self.game: Game | None = game
        self.baselines, self.code = game.baselines, game.code
        specs = tuple(each.spec for each in game.encodings)
        self.spec = EnvSpec(game.name, game.num_seats, specs, hidden_information=game.hidden_information)
        self.num_tables = num_tables
        self._rules, self._move_limit = game, move_limit or game.move_limit
        self._encodings = {each.spec.name: each for each in game.encodings}
        self._tables = np.arange(num_tables)
        self.reset(np.zeros(num_tables, np.uint64))

    def reset(self, seeds: np.ndarray) -> None:
        self._seeds, self._moves = seeds, np.zeros(len(seeds), int)
        states = self._traced(self._tables, self._rules.start, seeds)
        self.restore({"seeds": seeds, "states": states, "moves": self._moves, "lines": seeds})

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        encoding = self._encodings[view.encoding]
        states = (self._final_states if final else self._states).take(turns.table)
        rows = self._shared(None if final else turns.table, encoding.observe, states, turns.seat)
        if view.critic_view and encoding.critic_view:
            rows["critic_view"] = encoding.critic_view(states, turns.seat)
        if view.game_state:
            lines = self._final_lines if final else self._lines
            rows |= {"game_state": states, "line": lines[turns.table]}
        return rows

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return self._encodings[view.encoding].to_moves(self._states.take(turns.table), actions)

    def step(self, moves: np.ndarray) -> Outcome:
        if self._rules.logged_moves:
            self._log_moves(moves)
        self._moves += 1
        outcome = self._shared(self._tables, self._rules.play, self._states, moves)
        extend_lines(self._lines, self._tables, np.ascontiguousarray(moves))
        if self._move_limit and (cut := (self._moves >= self._move_limit) & ~outcome.terminated).any():
            outcome = self._cut_short(outcome, cut)
        if self._keeps_endings or outcome.truncated.any():
            self._final_states, self._final_lines = self._states.copy(), self._lines.copy()
        ended = np.flatnonzero(outcome.terminated | outcome.truncated)
        if len(ended):
            self._seeds[ended], self._moves[ended] = self.next_seeds(ended), 0
            self._lines[ended] = self._seeds[ended]
            self._states[ended] = self._traced(ended, self._rules.start, self._seeds[ended])
        self.turns = Turns(self._tables, self._rules.mover(self._states))
        return outcome

    def next_seeds(self, tables: np.ndarray) -> np.ndarray:
        """Whoever deals the games of a log replaces this."""
        return next_seeds(self._seeds[tables])

    def final_movers(self, turns: Turns) -> np.ndarray:
        return self._rules.mover(self._final_states.take(turns.table)) == turns.seat

    def render(self) -> str | np.ndarray:
        return self._rules.render(self._states[0])

    def game_state(self, *, final: bool = False) -> Any:
        return copied((self._final_states if final else self._states)[:1])[0]

    def state(self) -> State | None:
        if self._states.dtype == object:
            return None
        return {"seeds": self._seeds, "states": self._states, "moves": self._moves, "lines": self._lines}

    def restore(self, state: State) -> None:
        if state["states"].dtype != getattr(self, "_states", state["states"]).dtype:
            raise SparringError(f"The stored games do not fit {self.spec.name} as it is now.")
        self._log = np.full((len(state["seeds"]), 1), -1, np.int32)  # Each table's moves; -1 if not known
        self._seeds = state["seeds"].copy()  # (T,) uint64: the seed of each game in progress
        self._moves = state["moves"].copy()  # (T,) made in each
        self._lines = self._final_lines = state["lines"].copy()  # (T,) a hash of each one's seed and moves
        self._states = self._final_states = state["states"].copy()
        self.turns = Turns(self._tables, self._rules.mover(self._states))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None

    def _log_moves(self, moves: np.ndarray) -> None:
        while self._log.shape[1] <= min(self._moves.max(), _MOST_LOGGED - 1):
            self._log = np.concatenate([self._log, np.full_like(self._log, -1)], axis=1)
        self._log[self._tables, self._moves % self._log.shape[1]] = moves

    def _shared(self, tables: np.ndarray | None, function: Callable[..., Any], *rows: np.ndarray) -> Any:
        """Of a function that gives `Arrays` or an `Outcome`."""
        if not self._pool or tables is None or len(tables) < self._threads * _TABLES_FOR_EACH_THREAD:
            return self._traced(tables, function, *rows)
        shares = list(zip(*(np.array_split(each, self._threads) for each in (tables, *rows)), strict=True))
        others = [self._pool.submit(self._traced, own, function, *parts) for own, *parts in shares[1:]]
        try:
            results = [
                self._traced(shares[0][0], function, *shares[0][1:]),
                *(each.result() for each in others),
            ]
        finally:
            wait(others)
        if isinstance(results[0], Outcome):
            return Outcome._make(
                None if each[0] is None else np.concatenate(each) for each in zip(*results, strict=True)
            )
        return {name: np.concatenate([each[name] for each in results]) for name in results[0]}

    def _traced(self, tables: np.ndarray | None, function: Callable[..., _T], *arguments: Any) -> _T:
        """Adds the seed and the moves to a failure of the rules at one of these tables."""
        try:
            return function(*arguments)
        except RulesError as error:
            if tables is None or not (names := self._rules.logged_moves):
                raise
            table = tables[error.row]
            made: list[int] = self._log[table, : self._moves[table]].tolist()
            is_whole = len(made) == self._moves[table] and -1 not in made
            listed = (
                [names[move] for move in made]
                if is_whole
                else [f"{self._moves[table]:,}, which were not kept"]
            )
            raise error.at(int(self._seeds[table]), listed) from error.__cause__

    def _cut_short(self, outcome: Outcome, cut: np.ndarray) -> Outcome:
        score = (outcome.reward if outcome.score is None else outcome.score).copy()
        score[cut] += self._rules.score_at_cut(self._states[cut])
        return outcome._replace(truncated=outcome.truncated | cut, score=score)
