"""One game of a person against a bot. What it shows is only what the person's seat may know."""

import contextlib
import warnings
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ...arena.tables import Tables
from ...core.actions import Discrete
from ...core.errors import SparringError, check_count
from ...core.protocols import Env, Policy
from ...core.records import Decision, Rows, Turns, View
from ...core.specs import EnvSpec
from ...envs.requests import find_move
from ..bot import Question, describe

_MOVES_LISTED = 500  # The newest.
_NUMBERS_SHOWN = 2000


def can_be_played(spec: EnvSpec) -> bool:
    """Whether its moves come from one list. Other games can only be watched."""
    return isinstance(spec.encoding().action, Discrete)


class _Person:
    """Makes the move that it was given. Its memory is the bot's, so that a hint knows the game so far."""

    skips_forced_moves = False

    def __init__(self, view: View, memory_size: int) -> None:
        self.view, self.memory_size, self.next = view, memory_size, Decision(np.zeros(1, np.int32))

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        return self.next


class Sitting:
    """With no `seat`, the bot holds all of them. `reveal` shows what might give hidden cards away."""

    def __init__(
        self,
        make_table: Callable[[], Env],
        spec: EnvSpec,
        bot: Policy,
        seat: int | None,
        seed: np.random.SeedSequence,
        reveal: bool,
    ) -> None:
        if seat is not None:
            check_count("The seat", seat, low=0, high=spec.num_seats - 1)
            if not can_be_played(spec):
                raise SparringError(
                    f"A move in {spec.name} is not one choice from a list, so it can only be watched."
                )
        self.seat, self.scores, self.count = seat, None, 0
        self.moves: deque[dict[str, Any]] = deque(maxlen=_MOVES_LISTED)
        self._bot, self._hides = bot, spec.hidden_information and seat is not None and not reveal
        self._person, self._env = _Person(View(spec.encoding().name), bot.memory_size), make_table()
        self._rng, self._hint_rng = map(
            np.random.default_rng, seed.spawn(2)
        )  # A hint must not change the game.
        self._env.reset(self._rng.integers(2**64, size=1, dtype=np.uint64))
        seating = (np.arange(spec.num_seats) == seat).astype(int)[None]
        self._tables = Tables(self._env, [bot, self._person], seating, self._rng)
        self._rendering: str | np.ndarray = "Your turn is yet to come."
        self._hint: tuple[dict[str, Any], np.ndarray | None] | None = None
        self._look()

    @property
    def is_persons_turn(self) -> bool:
        return self.scores is None and self.seat in self._env.turns.seat.tolist()

    def legal_moves(self) -> dict[str, int]:
        """The person's actions by name, if it is their turn."""
        if not self.is_persons_turn:
            return {}
        view = self._person.view
        actions = np.flatnonzero(self._env.spec.encoding().legal_mask(self._env.observe(view, self._own))[0])
        return dict(zip(map(self._namer(view), actions), actions.tolist(), strict=True))

    def advance(self, move: Any = None) -> None:
        """Makes the person's move if it is their turn, and that of each bot whose turn it is."""
        if self.scores is not None:
            raise SparringError("The game is over.")
        if self.is_persons_turn:
            if move is None:
                raise SparringError("It is your turn: choose a move.")
            action = find_move(move, self.legal_moves(), self.count + 1)
            memory = self._advice()[1] if self._bot.memory_size else None
            self._person.next = Decision(np.array([action], np.int32), memory)
        elif move is not None:
            raise SparringError("It is not your turn.")
        game, before = self._env.game, self._state()
        finished, self._hint = self._tables.step(), None
        turns, made = self._tables.last_moves
        for seat, each in zip(turns.seat.tolist(), made, strict=True):
            is_shown = not self._hides or seat == self.seat or bool(game and game.shows_move(before))
            self.moves.append({"seat": seat, "move": self._move_name(before, each) if is_shown else None})
        self.count += len(made)
        if len(finished.table):
            self.scores = finished.score[0].tolist()
        self._look()

    def hint(self) -> dict[str, Any]:
        """What the bot would answer in the person's place."""
        if not self.is_persons_turn:
            raise SparringError("A hint needs your turn.")
        return {name: value for name, value in self._advice()[0].items() if name != "state"}

    def show(self) -> dict[str, Any]:
        """All of it is JSON, but for a "rendering" that is a picture."""
        game, is_over = self._env.game, self.scores is not None
        return {
            "seat": self.seat,
            "movers": [] if is_over else self._env.turns.seat.tolist(),
            "legal": list(self.legal_moves()),
            "count": self.count,
            "moves": list(self.moves),
            "scores": self.scores,
            "scene": game and game.scene(self._state(), self.seat or 0),
            "rendering": self._rendering,
        }

    def close(self) -> None:
        self._env.close()

    @property
    def _own(self) -> Turns:
        return Turns(np.zeros(1, int), np.array([self.seat]))

    def _state(self) -> Any:
        return self._env.game_state(final=self.scores is not None)

    def _look(self) -> None:
        """A rendering is the mover's, so where things are hidden it is taken only at the person's turn."""
        game, self.is_shown_anew = self._env.game, not self._hides or self.is_persons_turn
        if not self.is_shown_anew:
            return
        if game:
            # Rules need not be able to show a finished game.
            with contextlib.suppress(Exception) if self.scores else contextlib.nullcontext():
                self._rendering = game.render(self._state())
        elif self._hides:  # Its own rendering is for an onlooker, who sees all.
            self._rendering = (
                self._observation() + "\n\nIf the game hides nothing, --reveal shows its own picture."
            )
        elif self.scores is None:
            try:
                with warnings.catch_warnings(action="ignore"):  # Of a game with no render mode.
                    rendering = self._env.render()
            except (SparringError, NotImplementedError):
                rendering = None
            self._rendering = self._observation() if rendering is None else rendering

    def _observation(self) -> str:
        rows = self._env.observe(self._person.view, self._own if self.is_persons_turn else self._env.turns)
        with np.printoptions(threshold=_NUMBERS_SHOWN, precision=3, suppress=True):
            return "\n".join(f"{name}:\n{rows[name][0]}" for name in self._env.spec.encoding().observation)

    def _advice(self) -> tuple[dict[str, Any], np.ndarray | None]:
        if self._hint is None:
            view, rows = self._bot.view, self._tables.observe(self._bot, self._own)
            decision = self._bot.act(rows, self._hint_rng)
            question = Question(rows, self._namer(view))
            self._hint = (
                describe(self._env.spec.encoding(view.encoding), question, decision, 0),
                decision.memory,
            )
        return self._hint

    def _namer(self, view: View) -> Callable[[Any], str]:
        state, env = self._state(), self._env
        return lambda action: self._move_name(
            state, env.to_moves(view, self._own, np.array([action], np.int32))[0]
        )

    def _move_name(self, state: Any, move: np.ndarray) -> str:
        if self._env.game:
            return self._env.game.move_name(state, int(move))
        return str(self._env.spec.encoding().action.to_game(np.asarray(move)[None])[0].round(3).tolist())
