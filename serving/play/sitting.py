"""One game of a person against a bot. What it shows is only what the person's seat may know."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arena.tables import Tables
from ...core.actions import Discrete
from ...core.errors import SparringError, check_count
from ...core.protocols import Env, Policy
from ...core.records import Decision, Rows, Turns, View
from ...core.specs import EnvSpec
from ...envs.requests import find_move
from ..bot import Question, describe
from .renderings import rendering_of

_MOVES_LISTED = 500  # The newest.


def can_be_played(spec: EnvSpec) -> bool:
    """Whether its moves come from one list. Other games can only be watched."""
    return isinstance(spec.encoding().action, Discrete)


class _Person:
    """Makes the move that it was given. Its memory is the advisor's, so that a hint knows the game so far."""

    skips_forced_moves = False

    def __init__(self, view: View, memory_size: int) -> None:
        self.view, self.memory_size, self.next = view, memory_size, Decision(np.zeros(1, np.int32))

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        return self.next


class _Step(NamedTuple):
    moves: np.ndarray  # (R,): of the seats that moved at once
    logged: list[Any]  # The same, as a log has them.
    is_persons: bool
    may_have_drawn: bool


class Sitting:
    """With no `seat`, the bot holds all of them. `reveal` shows what might give hidden cards away.

    Hints come from the `advisor`, or else from the bot.
    """

    def __init__(
        self,
        make_table: Callable[[], Env],
        spec: EnvSpec,
        bot: Policy,
        seat: int | None,
        seed: np.random.SeedSequence,
        reveal: bool,
        advisor: Policy | None = None,
    ) -> None:
        if seat is not None:
            check_count("The seat", seat, low=0, high=spec.num_seats - 1)
            if not can_be_played(spec):
                raise SparringError(
                    f"A move in {spec.name} is not one choice from a list, so it can only be watched."
                )
        self.seat, self._bot, self._advisor, self._env = seat, bot, advisor or bot, make_table()
        self._hides = spec.hidden_information and seat is not None and not reveal
        self._person = _Person(View(spec.encoding().name), self._advisor.memory_size)
        self._rng, self._hint_rng = map(np.random.default_rng, seed.spawn(2))  # A hint changes no game.
        self.replay(int(self._rng.integers(2**64, size=1, dtype=np.uint64)[0]), [])

    def replay(self, seed: int, history: Sequence[Any]) -> None:
        """Becomes the game that has this `seed` and `history`. Its moves are trusted."""
        self.seed, self.scores, self.count, self._steps = seed, None, 0, list[_Step]()
        self.moves: deque[dict[str, Any]] = deque(maxlen=_MOVES_LISTED)
        seats, move_type = self._env.spec.num_seats, self._env.spec.encoding().action.zeros(0).dtype
        self._trail: deque[dict[str, Any]] = deque(maxlen=seats + 1 if seats > 1 else 1)
        self._env.reset(np.array([seed], np.uint64))
        seating = (np.arange(seats) == self.seat).astype(int)[None]
        self._tables = Tables(self._env, [self._bot, self._person], seating, self._rng)
        self._rendering: str | np.ndarray = "Your turn is yet to come."
        self._hint: tuple[dict[str, Any], np.ndarray | None] | None = None
        self._look()
        for moves in history:
            self._step(next(iter(self.legal_moves().values()), None), np.array(moves, move_type))

    @property
    def history(self) -> list[Any]:
        """Like `seed`, it is not for the person's eyes."""
        return [step.moves.tolist() for step in self._steps]

    @property
    def logged_moves(self) -> list[Any]:
        """Nor are these, unless `may_show_log`."""
        return [move for step in self._steps for move in step.logged]

    @property
    def may_show_log(self) -> bool:
        """Its seed tells of every card and die."""
        game = self._env.game
        is_plain = game and not (game.hidden_information or game.has_chance())
        return self.scores is not None or self.seat is None or bool(is_plain)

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
        if self.is_persons_turn and move is None:
            raise SparringError("It is your turn: choose a move.")
        if move is not None and not self.is_persons_turn:
            raise SparringError("It is not your turn.")
        self._step(None if move is None else find_move(move, self.legal_moves(), self.count + 1))

    def take_back(self, anyway: bool = False) -> None:
        """To just before the person's last move."""
        if (last := self._last_own_step()) is None:
            raise SparringError("You have made no move to take back.")
        if not anyway and self._has_shown_since(last):
            raise SparringError("A hidden card or a die may have been shown since your move.")
        self.replay(self.seed, self.history[:last])

    def hint(self) -> dict[str, Any]:
        """What the advisor would answer in the person's place."""
        if not self.is_persons_turn:
            raise SparringError("A hint needs your turn.")
        return {name: value for name, value in self._advice()[0].items() if name != "state"}

    def show(self) -> dict[str, Any]:
        """All of it is JSON, but for a "rendering" that is a picture."""
        last = self._last_own_step()
        return {
            "seat": self.seat,
            "movers": [] if self.scores is not None else self._env.turns.seat.tolist(),
            "legal": list(self.legal_moves()),
            "count": self.count,
            "moves": list(self.moves),
            "scores": self.scores,
            "scene": self._scene,
            "trail": list(self._trail),  # The last few moves, each with the scene that it was made in.
            "rendering": self._rendering,
            "isOld": not self.is_shown_anew,
            "back": None if last is None else "shown" if self._has_shown_since(last) else "free",
            "hasLog": self.may_show_log,
        }

    def close(self) -> None:
        self._env.close()

    def _step(self, action: int | None, moves: np.ndarray | None = None) -> None:
        """`moves` are made in place of the players' choices."""
        if action is not None:
            memory = self._advice()[1] if self._advisor.memory_size else None
            self._person.next = Decision(np.array([action], np.int32), memory)
        game, before = self._env.game, self._state()
        finished, self._hint = self._tables.step(moves), None
        (turns, made), drew = self._tables.last_moves, self._tables.last_drew
        names = [self._move_name(before, each) for each in made]
        for seat, name in zip(turns.seat.tolist(), names, strict=True):
            is_shown = not self._hides or seat == self.seat or bool(game and game.shows_move(before))
            self.moves.append({"seat": seat, "move": name if is_shown else None})
        if self._scene:
            self._trail.append({**self.moves[-1], "scene": self._scene})
        logged = names if game else self._env.spec.encoding().action.to_game(made).tolist()
        self._steps.append(_Step(made.copy(), logged, action is not None, drew is None or bool(drew[0])))
        self.count += len(made)
        if len(finished.table):
            self.scores = finished.score[0].tolist()
        self._look()

    def _last_own_step(self) -> int | None:
        return next((at for at in reversed(range(len(self._steps))) if self._steps[at].is_persons), None)

    def _has_shown_since(self, step: int) -> bool:
        game = self._env.game
        if not game or game.hidden_information:
            return True
        return game.has_chance() and any(each.may_have_drawn for each in self._steps[step:])

    @property
    def _own(self) -> Turns:
        return Turns(np.zeros(1, int), np.array([self.seat]))

    def _state(self) -> Any:
        return self._env.game_state(final=self.scores is not None)

    def _look(self) -> None:
        """A rendering is the mover's, so where things are hidden it is taken only at the person's turn."""
        env, self.is_shown_anew = self._env, not self._hides or self.is_persons_turn
        self._scene = env.game.scene(self._state(), self.seat or 0) if env.game else None
        if self.is_shown_anew:
            turns = self._own if self.is_persons_turn else env.turns
            rendering = rendering_of(env, turns, self._hides, self.scores is not None)
            self.is_shown_anew = rendering is not None
            self._rendering = self._rendering if rendering is None else rendering

    def _advice(self) -> tuple[dict[str, Any], np.ndarray | None]:
        if self._hint is None:
            view, rows = self._advisor.view, self._tables.observe(self._advisor, self._own)
            decision = self._advisor.act(rows, self._hint_rng)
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
