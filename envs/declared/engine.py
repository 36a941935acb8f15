"""Runs a declared game's kernels over (R, C) int32 states: compiled where the rules allow, else in Python."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...core.errors import RulesError, SparringError
from ...core.masks import random_legal
from ...core.pointers import address_of
from ..chance import next_seeds, random_bits
from . import calls, deals, driver
from .cells import OVER, TURN
from .compiler.answers import compile_player, compile_rules
from .compiler.syntax import Refusal
from .failures import explained, impatiently
from .plain import PlainRules, as_callback, take_raised
from .schema import Schema

PLAIN_SWITCH = "SPARRING_PLAIN"  # The environment variable that keeps rules from being compiled.
_COMPARED_TABLES, _COMPARED_STEPS, _COMPARED_SECONDS = 4, 100, 1.0
_DIFFERS = "Compiled, it gives other results. Look for a number past 64 bits, or a set or dict of items."


def may_compile() -> bool:
    return os.environ.get(PLAIN_SWITCH, "0").strip() in ("", "0")


class Engine:
    """`refusal` says why the rules run in Python, and is None once they are compiled."""

    def __init__(self, schema: Schema, address: int | None = None) -> None:
        self.schema, self.plain = schema, PlainRules(schema)
        self.plain.engine = self
        self.unturned = np.tile(np.arange(len(schema.moves), dtype=np.int32), (schema.num_seats, 1))
        self.in_python = self._context(address_of(self.plain.callback))
        self.context = self.in_python if address is None else self._context(address)
        self.seconds = 0.0  # Spent in the rules.
        self.refusal: str | None = f"{PLAIN_SWITCH} is set."

    def compile(self) -> None:
        try:
            address = compile_rules(self.schema, self.plain.shapes, self._compare_with_python)
            self.context, self.refusal = self._context(address), None
        except Refusal as refusal:
            self.refusal = str(refusal)

    def start(self, seeds: np.ndarray) -> np.ndarray:
        states = np.empty((len(seeds), len(self.schema.start)), np.int32)
        self._run(driver.start, [states, np.ascontiguousarray(seeds, np.uint64)], self.schema.start)
        return states

    def play(self, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """Gives the (R, S) rewards."""
        reward = np.empty((len(states), self.schema.num_seats), np.float32)
        self._run(driver.play, [states, np.ascontiguousarray(moves, np.int32), reward])
        return reward

    def legal(self, states: np.ndarray, actions: np.ndarray | None = None) -> np.ndarray:
        """The (R, A) mask. `actions` (S, A) gives each seat's action for each move."""
        mask = np.zeros((len(states), len(self.schema.moves)), bool)
        self._run(driver.mark_legal, [states, mask], self.unturned if actions is None else actions)
        return mask

    def numbers(self, question: int, states: np.ndarray, seats: np.ndarray) -> np.ndarray:
        out = np.empty((len(states), *self.plain.shapes[question]), np.float32)
        flat = out.reshape(len(out), int(np.prod(out.shape[1:])))
        self._run(driver.numbers, [states, np.ascontiguousarray(seats, np.int64), flat], question)
        return out

    def move_features(self, states: np.ndarray, mask: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """(R, K, F), for each row's legal actions. `moves` (S, A) gives each seat's move for each action."""
        size = int(np.prod(self.plain.shapes[calls.MOVE_FEATURES]))
        out = np.zeros((len(states), self.schema.most_legal_moves, size), np.float32)
        self._run(driver.move_features, [states, mask, out], moves)
        return out

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        rows = [states, np.ascontiguousarray(seats, np.int64), np.ascontiguousarray(seeds, np.uint64)]
        self._run(deals.redeal, rows)

    def read_shapes(self) -> None:
        """Asks each method that gives numbers once, in Python."""
        for _, states in self.walk(1, 1):
            seat, move = int(states[0, TURN]), int(self.legal(states).argmax())
            for question, name in calls.NUMBERS.items():
                if name in self.schema.methods:
                    game = self.plain.over(states[0].copy())
                    try:
                        given = self.plain.numbers(game, question, move if "move" in name else seat)
                    except Exception as error:
                        raise explained(self.schema, error, states[0], 0).at(0, []) from error
                    self.plain.shapes[question] = given.shape

    def walk(self, tables: int, steps: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Seeded random games: before each step, the (R,) moves to be made and the states."""
        seeds, draws = np.arange(tables, dtype=np.uint64), np.arange(tables, dtype=np.uint64)
        played, rows = [[] for _ in seeds], np.arange(tables)
        try:
            states = self.start(seeds)
            for step in range(steps):
                draws, rows = next_seeds(draws), np.arange(tables)
                moves = random_legal(self.legal(states), (draws >> np.uint64(11)) / 2.0**53)
                yield moves, states
                if step == steps - 1:
                    return
                for own, move in zip(played, moves, strict=True):
                    own.append(self.schema.moves.names[move])
                self.play(states, moves)
                rows = np.flatnonzero(states[:, TURN] == OVER)
                for row in rows:
                    seeds[row], played[row] = int(seeds[row]) + tables, []
                states[rows] = self.start(seeds[rows])
        except RulesError as error:
            raise error.at(int(seeds[rows[error.row]]), played[rows[error.row]]) from error.__cause__

    def chooser(self, player: Any) -> Callable[[np.ndarray], np.ndarray]:
        """A function from states to the (R,) moves of `player.choose`."""

        def in_python(question: int, cells: int, argument: int, out: int) -> int:
            game = self.plain.at(cells)
            move = player.choose(game.copy())
            try:
                return self.plain.position(game, move)
            except ValueError:
                raise SparringError(f"{type(player).__name__} chose {move!r}, which is no move.") from None

        def chosen(context: np.ndarray, states: np.ndarray, address: int) -> tuple[np.ndarray, int, int]:
            moves = np.empty(len(states), np.int32)
            return moves, *driver.choose(context, states, moves, address)

        def compare(address: int) -> None:
            deadline = time.monotonic() + _COMPARED_SECONDS
            for _, states in self.walk(1, _COMPARED_STEPS):
                ours, theirs = chosen(self.context, states, address), chosen(self.in_python, states, plain)
                if take_raised() is None and ours[0] != theirs[0]:
                    raise Refusal(_DIFFERS)
                if time.monotonic() > deadline:
                    return

        def choose(states: np.ndarray) -> np.ndarray:
            plain = address_of(callback)  # By naming it, this function keeps it alive.
            moves, row, code = chosen(self.context, states, compiled)
            if code and compiled != plain:
                with impatiently():
                    code = chosen(self.in_python, states[row : row + 1], plain)[2]
                if not code:
                    moves, row, code = chosen(self.in_python, states, plain)
            if code:
                raise self.error(code, states[row], row)
            return moves

        compiled = plain = address_of(callback := as_callback(in_python))
        if self.refusal is None:
            try:
                compiled = compile_player(self.schema, player, compare)
            except Refusal as refusal:
                message = "%s runs as plain Python. %s"
                logging.getLogger("sparring").warning(message, type(player).__name__, refusal)
        return choose

    def answers(self, states: np.ndarray, moves: np.ndarray) -> list[np.ndarray]:
        """All that the rules say of these states, to compare two engines by."""
        seats, mask, after, dealt = states[:, TURN], self.legal(states), states.copy(), states.copy()
        answers = [mask, self.play(after, moves), after]
        for question in self.plain.shapes:
            if question == calls.MOVE_FEATURES:
                answers.append(self.move_features(states, mask, self.unturned))
            else:
                answers.append(self.numbers(question, states, seats))
        self.redeal(dealt, seats, np.arange(len(states)))
        return [*answers, dealt]

    def twin(self, address: int | None = None) -> "Engine":
        """In Python, or with other compiled rules."""
        twin = Engine(self.schema, address)
        twin.plain.shapes = self.plain.shapes
        return twin

    def _compare_with_python(self, address: int) -> None:
        compiled, deadline = self.twin(address), time.monotonic() + _COMPARED_SECONDS
        try:
            for moves, states in self.walk(_COMPARED_TABLES, _COMPARED_STEPS):
                if not agree(self.answers(states, moves), compiled.answers(states, moves)):
                    raise Refusal(_DIFFERS)
                if compiled.context is compiled.in_python:
                    raise Refusal(compiled.refusal or _DIFFERS)
                if time.monotonic() > deadline:
                    return
        except RulesError:
            return  # Python raises it too, and it will be met again with its seed and moves.

    def _run(self, kernel: Any, rows: list[np.ndarray], *shared: Any) -> None:
        """Compiled code says only that it failed. Python, asked the same, says where and why."""
        first, context, start = 0, self.context, time.perf_counter()
        row, code = kernel(context, *rows, *shared)
        self.seconds += time.perf_counter() - start
        if code == calls.RAISED and context is not self.in_python:
            with impatiently():
                code = kernel(self.in_python, *(each[row : row + 1] for each in rows), *shared)[1]
            if not code:
                self.context, first = self.in_python, row + 1
                self.refusal = "Compiled, it fails in a position where Python does not."
                logging.getLogger("sparring").warning(
                    "%s goes on in Python. %s", self.schema.name, self.refusal
                )
                row, code = kernel(self.context, *(each[first:] for each in rows), *shared)
        if code:
            raise self.error(code, rows[0][first + row], first + row)

    def error(self, code: int, cells: np.ndarray, row: int) -> BaseException:
        raised = take_raised()
        if raised and not isinstance(raised, Exception):
            return raised
        error = explained(self.schema, raised or code, cells, row)
        error.__cause__ = raised
        return error

    def redealt(self, game: Any, seat: int) -> Any:
        if not 0 <= seat < self.schema.num_seats:
            raise IndexError(f"There is no seat {seat}.")
        twin = game.copy()
        for cell in range(4):
            twin._cells[cell] = random_bits(game._cells) >> 1 | 1
        if code := deals.deal_anew(self.in_python, self.plain.array_of(twin), int(seat)):
            raise take_raised() or self.error(code, self.plain.array_of(game), 0)
        return twin

    def _context(self, address: int) -> np.ndarray:
        """As `calls.py` describes it."""
        schema, plans = self.schema, [stock.plan for stock in self.schema.decks]
        sizes = [schema.num_seats, len(schema.start), len(schema.moves), len(plans)]
        flags = ["redeal" in schema.methods, "play_all" in schema.methods]
        firsts = calls.PLANS + len(plans) + np.cumsum([0, *map(len, plans)])[:-1]
        header = [address, deals.deal_anew_in_c().address, *sizes, *flags]
        return np.concatenate([header, firsts, *plans]).astype(np.int64)


def agree(ours: list[np.ndarray], theirs: list[np.ndarray]) -> bool:
    return all(
        np.allclose(a, b, rtol=1e-5, atol=1e-6) if a.dtype.kind == "f" else np.array_equal(a, b)
        for a, b in zip(ours, theirs, strict=True)
    )
