"""Plays seeded random games, and names the first rule that a game breaks."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import NotInstalled, RulesError, SparringError
from ..core.failures import describe_error
from ..core.protocols import Env, Game
from ..core.records import Arrays, Outcome, View, copied
from ..core.specs import EncodingSpec
from .match import MOST_GAME_STEPS
from .players import RandomPlayer
from .tables import Tables

MOST_MOVES = 30_000  # A game of several seats that lasts longer counts as endless.
_MOST_SECONDS = 120  # A task of one seat may go on for so long, within a match's limit.
_COMPARED_MOVES = 1000  # Of each game, played by a second instance and by copies too.
_SHOWN_MOVES = 100
_SHARED = "state is shared between copies of the game"
_UNREPEATABLE = "a seed does not reproduce its game"


class BrokenRule(SparringError):
    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule, self.is_learnable = rule, rule == _UNREPEATABLE


class Played(NamedTuple):
    scores: np.ndarray  # (G, S)
    lengths: np.ndarray  # (G,)


def check_game(
    make_env: Callable[[int], Env], seeds: range, seconds: float, *, quick: bool = False, alone: bool = False
) -> Played:
    """Plays a game from each seed, but starts none after `seconds`.

    The `quick` form also leaves a game unfinished after ten times as long, and only warns of a fault,
    such as a leak, with which a game can still be learned. A game that allows only one instance is
    checked `alone`, without a second to compare it with.
    """
    start, games = time.monotonic(), []
    with contextlib.ExitStack() as stack:
        env = stack.enter_context(contextlib.closing(make_env(1)))
        second = None if alone else stack.enter_context(contextlib.closing(make_env(1)))
        deadline = start + 10 * seconds if quick else math.inf
        for seed in seeds:
            try:
                games.append(_play_and_diagnose(env, second, seed, deadline))
            except BrokenRule as error:
                if not (quick and error.is_learnable):
                    raise
                logging.getLogger("sparring").warning("Warning: %s", error.message)
                break
            if len(games) == 1 and not quick:
                start = time.monotonic()  # The first game may have had to compile.
            if time.monotonic() - start > seconds:
                break
    return Played(np.array([score for score, _ in games]), np.array([length for _, length in games]))


def random_play_rate(env: Env, seconds: float) -> float:
    """Steps a second, with the default encoding's observations."""
    env.reset(np.arange(env.num_tables, dtype=np.uint64))
    seating = np.zeros((env.num_tables, env.spec.num_seats), int)
    tables = Tables(env, [RandomPlayer(env.spec.encoding())], seating, np.random.default_rng(0))
    while not len(tables.step().table) and tables.steps < 4 * env.num_tables:
        pass  # Compiles what a step needs.
    before, start = tables.steps, time.perf_counter()
    while tables.steps == before or time.perf_counter() - start < seconds:
        tables.step()
    return (tables.steps - before) / (time.perf_counter() - start)


def _play_and_diagnose(env: Env, second: Env | None, seed: int, deadline: float) -> tuple[np.ndarray, int]:
    game = _CheckedGame(env, second, seed, with_copies=env.game is not None)
    try:
        return game.play(deadline)
    except BrokenRule as error:
        if error.rule != _UNREPEATABLE or env.game is None:
            raise
        for _ in range(3):  # Stray chance may well agree once.
            _CheckedGame(env, second, seed, with_copies=False).play(deadline)
        raise game.broken(_SHARED, "moves in a copy changed what happened later in the original.") from None


class _CheckedGame:
    def __init__(self, env: Env, second: Env | None, seed: int, with_copies: bool) -> None:
        self._env, self._second, self._seed, self._with_copies = env, second, seed, with_copies
        self._spec = env.spec.encoding()
        self._view = View(self._spec.name, critic_view=True)
        self._moves: list[str] = []

    def play(self, deadline: float) -> tuple[np.ndarray, int]:
        """The game's (S,) scores and its length."""
        env, rng, score = self._env, np.random.default_rng(self._seed), np.zeros(self._env.spec.num_seats)
        with self._blaming("starting a game raises"):
            env.reset(np.array([self._seed], np.uint64))
            if self._second:
                self._second.reset(np.array([self._seed], np.uint64))
        most, start = MOST_MOVES if len(score) > 1 else MOST_GAME_STEPS, time.monotonic()
        while time.monotonic() < deadline:
            with self._blaming("showing a position raises"):
                rows = self._checked_rows()
                actions = self._spec.action.random(self._spec.legal_mask(rows), rng)
                moves = env.to_moves(self._view, env.turns, actions)
                names = self._names(moves)
                if env.game and len(self._moves) < _COMPARED_MOVES:
                    self._audit(env.game)
            outcome = self._step(rows, moves, names)
            points = outcome.reward if outcome.score is None else outcome.score
            if not (np.isfinite(outcome.reward).all() and np.isfinite(points).all()):
                raise self.broken(
                    "a score is not finite", f"the last move paid {outcome.reward[0].tolist()}."
                )
            score += points[0]
            if outcome.ended[0]:
                break
            is_late = len(self._moves) >= MOST_MOVES and time.monotonic() - start > _MOST_SECONDS
            if len(self._moves) >= most or is_late:
                advice = "End it by a rule, or bind game.move_limit."
                raise self.broken(
                    "the game is endless", f"it has not ended after {len(self._moves):,} moves. {advice}"
                )
        return score, len(self._moves)

    def broken(self, rule: str, detail: str, every_move: bool = False) -> BrokenRule:
        moves = self._moves if every_move else self._moves[:_SHOWN_MOVES]
        more = len(self._moves) - len(moves)
        listed = ", ".join(moves) + (f", and {more:,} more" if more > 0 else "") if moves else "none"
        return BrokenRule(
            rule, f"In {self._env.spec.name}, {rule}: {detail}\nSeed: {self._seed}\nMoves: {listed}"
        )

    def _audit(self, game: Game) -> None:
        states = self._states()
        states[0] = self._env.game_state()  # As it was before anything looked at it.
        if fault := game.audit(states, np.random.default_rng([self._seed, len(self._moves)])):
            error = self.broken(*fault, every_move=True)
            error.is_learnable = True
            raise error

    def _step(self, rows: Arrays, moves: np.ndarray, names: list[str]) -> Outcome:
        env, second, game = self._env, self._second, self._env.game
        compared, expected = len(self._moves) < _COMPARED_MOVES, None
        if compared and second:
            self._require_same(rows, second)
        self._moves += names
        with self._blaming("a legal move raises"):
            if compared and game and self._with_copies:
                states = self._states()
                with self._blaming("the game cannot be copied"):
                    states = copied(states)
                game.play(states, moves)
                self._require_untouched(rows, "a copy")
            if compared and second:
                expected = second.step(moves.copy())
                self._require_untouched(rows, "another game")
            outcome = env.step(moves)
        if expected and not all(
            np.array_equal(ours, theirs, equal_nan=True)
            for ours, theirs in zip(outcome[:3], expected[:3], strict=True)
        ):
            raise self._unrepeatable()
        return outcome

    def _checked_rows(self) -> Arrays:
        """Checks every encoding, and gives the default one's rows."""
        by_encoding = []
        for spec in self._env.spec.encodings:
            by_encoding.append(self._env.observe(View(spec.name, critic_view=True), self._env.turns))
            self._check_rows(spec, by_encoding[-1])
        if self._env.game and len(self._moves) < _SHOWN_MOVES:
            self._env.render()
        return by_encoding[0]

    def _check_rows(self, spec: EncodingSpec, rows: Arrays) -> None:
        expected = spec.inputs | ({"critic_view": spec.critic_view} if spec.critic_view else {})
        for name, part in expected.items():
            array = rows[name]
            if array.shape[1:] != part.shape:
                raise self.broken("a shape changes", f"{name} was {part.shape} and is now {array.shape[1:]}.")
            if array.dtype != part.dtype:
                raise self.broken("a type is wrong", f"{name} should be {part.dtype}, not {array.dtype}.")
            if array.dtype.kind == "f" and not np.isfinite(array).all():
                place = np.argwhere(~np.isfinite(array))[0]
                raise self.broken("a value is not finite", f"{name}{place[1:].tolist()} is {array[*place]}.")
        if spec.masked and not (counts := spec.action.count_legal(rows["legal_mask"])).all():
            seat = self._env.turns.seat[counts.argmin()]
            raise self.broken("there is no legal move", f"the game is not over, yet seat {seat} cannot move.")

    def _names(self, moves: np.ndarray) -> list[str]:
        if game := self._env.game:
            return [game.move_name(self._states()[0], moves[0])]
        return [str(move) for move in self._spec.action.to_game(moves).tolist()]

    def _states(self) -> np.ndarray:
        return self._env.observe(View(self._spec.name, game_state=True), self._env.turns)["game_state"]

    def _shows(self, rows: Arrays, env: Env) -> bool:
        if not np.array_equal(env.turns.seat, self._env.turns.seat):
            return False
        return all(
            np.array_equal(rows[name], now) for name, now in env.observe(self._view, env.turns).items()
        )

    def _require_same(self, rows: Arrays, second: Env) -> None:
        with self._blaming("showing a position raises"):
            if not (self._shows(rows, second) and self._shows(rows, self._env)):
                raise self._unrepeatable()

    def _require_untouched(self, rows: Arrays, other: str) -> None:
        if not self._shows(rows, self._env):
            advice = "Keep all that changes in the instance, not in the class or module, and copy it deeply."
            raise self.broken(_SHARED, f"the last move, made in {other}, changed this one. {advice}")

    def _unrepeatable(self) -> BrokenRule:
        advice = "Draw all chance from the game's own seeded source, and keep nothing between games."
        return self.broken(_UNREPEATABLE, f"two games with this seed and these moves differ. {advice}")

    @contextlib.contextmanager
    def _blaming(self, rule: str) -> Iterator[Any]:
        try:
            yield
        except (BrokenRule, NotInstalled):
            raise
        except RulesError as error:
            detail = error.message.removeprefix(f"{self._env.spec.name}:").partition("\nSeed: ")[0]
            raise self.broken("the rules fail", detail.lstrip(" "), every_move=True) from None
        except SparringError as error:
            detail = error.message.removeprefix(f"{self._env.spec.name}: ")
            raise self.broken("a result is not as it must be", detail) from None
        except (Exception, SystemExit) as error:
            raise self.broken(rule, "\n" + describe_error(error)) from None
