"""A user's plain Python class as a Game. docs/plain-games.md describes the class."""

import inspect
import random
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..core.errors import SparringError, check_arguments, check_count, check_type
from ..core.failures import describe_error
from ..core.protocols import Encoding, Fault, Game, Origin
from ..core.records import copied
from ..core.specs import MOST_CATEGORIES, ArraySpec, array_spec
from ..core.user_code import load_class
from .copies import Chance, chance_of, copy_of, probability_of, redrawn_copy, with_fresh_chance
from .object_game import MOST_SEATS, ObjectGame, checked_score_range, most_legal_moves
from .requests import play_request

if TYPE_CHECKING:
    from ..core.stepper import Stepper

METHODS = ("mover", "legal_moves", "play", "observe", "scores", "is_over")
_ATTRIBUTES = {"num_seats": "2", "moves": '["left", "right"]', "hidden_information": "False"}
_PROBED_GAMES, _PROBED_MOVES = 200, 10_000


def load_game(name: str, /, **arguments: Any) -> Game:
    """The game of "file.py:Class": a declared class, a plain one, or a batched Game."""
    loaded = load_class(name, ())
    return game_of_class(loaded if is_whole_class(loaded) else load_class(name, METHODS), arguments)


def is_whole_class(rules: type) -> bool:
    """Whether it is declared or batched. A plain class must have METHODS."""
    return Game in rules.__mro__ or _is_declared(rules)


def _is_declared(rules: type) -> bool:
    from .declared.rules import Rules  # A built-in game's start should not wait for the compiler to load.

    return Rules in rules.__mro__


def game_of_class(rules: type, arguments: Mapping[str, Any], family: str = "python") -> Game:
    name = f"{family}:{rules.__name__}"
    if _is_declared(rules):
        from .declared.game import declared_game

        game = declared_game(rules, arguments, name)
    elif Game in rules.__mro__:
        check_arguments(name, arguments, rules, 0)
        game = rules(**arguments)
    else:
        game = PythonGame(rules, arguments, name)
    game.name, game.rules_origin, game.code = name, Origin(rules, arguments), [rules]
    return game


class PythonGame(ObjectGame):
    def __init__(self, plain_class: type, arguments: Mapping[str, Any], name: str) -> None:
        self._class, self._arguments, self.name = plain_class, arguments, name
        if not inspect.signature(self._class).parameters:
            raise SparringError(f"{self.name} needs __init__(self, rng), even if it has no use for rng.")
        check_arguments(self.name, arguments, self._class, 1)
        self._uses_chance: tuple[bool, bool] | None = None
        try:
            self._read_attributes(self._class(Chance(0), **arguments))
            has_critic_view = hasattr(self._class, "critic_view")
            self.describe(len(self.moves), [*map(str, self.moves)], has_critic_view, self._described_moves)
        except SparringError:
            raise
        except Exception as error:
            raise SparringError(
                f"{self.name} raises in its first position:\n{describe_error(error)}"
            ) from None

    def position(self, seed: int) -> "_Position":
        rules = self._class(Chance(seed), **self._arguments)
        if rules.num_seats != self.num_seats:
            raise SparringError(
                f"{self.name}: num_seats is {self.num_seats} in one deal and {rules.num_seats} in another. "
                "A bot plays one number of seats: take it as an argument, and bind that as game.NAME."
            )
        return _Position(self, rules, [0] * self.num_seats)

    def observation_spec(self, shape: tuple[int, ...]) -> ArraySpec:
        return array_spec(shape, "float32", self._channels_first)

    def has_chance(self) -> bool:
        """A shuffled start may hide what is to come from all seats alike, unless the class says otherwise."""
        at_start, later = self._probe_chance()
        return later or (at_start and not getattr(self._class, "start_is_visible", False))

    def check_redeal(self) -> None:
        if hasattr(self._class, "redeal"):
            return
        advice = "Add redeal(self, seat, rng), which deals anew, in place, all that a seat cannot see"
        if self.hidden_information:
            raise SparringError(f"{self.name} hides information, and cannot be dealt anew. {advice}.")
        if self._probe_chance()[0] and not getattr(self._class, "start_is_visible", False):
            raise SparringError(
                f"{self.name} starts at random, and may hide what is to come. {advice} or, if its start "
                "hides nothing, `start_is_visible = True`."
            )

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        for state, seat, seed in zip(states.tolist(), seats.tolist(), seeds.tolist(), strict=True):
            rules, rng = state.rules, Chance(seed)
            state.rules = with_fresh_chance(rules, rng)
            if hasattr(self._class, "redeal"):
                try:
                    state.rules.redeal(seat, rng)
                except Exception as error:
                    raise SparringError(f"{self.name}: redeal() raises:\n{describe_error(error)}") from error
            elif state.rules is rules:  # All its chance is in its own attributes.
                state.drew = False

    def stepper(self, encoding: Encoding) -> "Stepper":
        from .steppers import ObjectStepper

        return ObjectStepper(self, encoding, callable(getattr(self._class, "is_forcing", None)))

    def chooser(self, player: Any) -> Callable[[np.ndarray], np.ndarray]:
        def number(move: Any) -> int:
            if move not in self.moves:
                raise SparringError(f"{type(player).__name__} chose {move!r}, which is no move.")
            return self.numbers[move]

        return lambda states: np.array(
            [number(player.choose(each.copy().rules)) for each in states], np.int32
        )

    def audit(self, states: np.ndarray, rng: np.random.Generator) -> Fault | None:
        if not hasattr(self._class, "redeal"):
            return None
        seats, dealt = self.mover(states), copied(states)
        self.redeal(dealt, seats, rng.bit_generator.random_raw(1))
        before, after = (self.encodings[0].observe(each, seats) for each in (states, dealt))
        if changed := [name for name in before if not np.array_equal(before[name], after[name])]:
            advice = "Either redeal() changes what the seat sees, or that shows what it should not."
            return Fault(
                "something hidden leaks", f"a new deal for seat {seats[0]} changes its {changed[0]}. {advice}"
            )
        return None

    def shows_move(self, state: Any) -> bool:
        return self._moves_are_public

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        states = self.start(np.zeros(1, np.uint64))
        if hasattr(self._class, "read_request"):
            try:
                states[0].rules.read_request(request)
            except (Exception, SystemExit) as error:
                raise SparringError(f"{self.name} refuses the request: {error!r}") from None
            if states[0].rules.is_over() or not states[0].legal_moves():
                raise SparringError("The game is over.")
            states[0].paid = list(states[0].scores())  # Points from before this position are not to come.
            return states
        if self.hidden_information or any(self._probe_chance()):
            return super().read_request(request)
        return play_request(self, states, request)

    def _read_attributes(self, sample: Any) -> None:
        for attribute, example in _ATTRIBUTES.items():
            if not hasattr(sample, attribute):
                raise SparringError(f"{self.name} needs an attribute such as `{attribute} = {example}`.")
        check_count(f"{self.name}.num_seats", sample.num_seats, high=MOST_SEATS)
        check_type(f"{self.name}.hidden_information", sample.hidden_information, bool, "False")
        # A set's order may differ in the next process, and a bot would then mean other moves.
        check_type(f"{self.name}.moves", sample.moves, Sequence, _ATTRIBUTES["moves"])
        self.num_seats, self.hidden_information = int(sample.num_seats), sample.hidden_information
        self._moves_are_public = getattr(sample, "moves_are_public", not self.hidden_information)
        check_type(f"{self.name}.moves_are_public", self._moves_are_public, bool, "True")
        self._channels_first = getattr(sample, "channels_first", None)
        self.score_range = checked_score_range(self.name, getattr(sample, "score_range", None))
        if len(sample.moves) > MOST_CATEGORIES:
            raise SparringError(f"{self.name}.moves may hold at most {MOST_CATEGORIES:,} moves.")
        self.moves = list(sample.moves)
        most = most_legal_moves(self.name, getattr(sample, "most_legal_moves", None), len(self.moves))
        self._described_moves = most if callable(getattr(sample, "move_features", None)) else 0
        self.numbers = {move: number for number, move in enumerate(self.moves)}
        if not len(self.moves) == len(self.numbers) == len({*map(str, self.moves)}):
            raise SparringError(f"{self.name}.moves holds two moves that are equal, or are spelt alike.")

    def _probe_chance(self) -> tuple[bool, bool]:
        """Whether random games draw from their `rng` at the start, and later."""
        if self._uses_chance is None:
            choices, moves_left, at_start, later = random.Random(0), _PROBED_MOVES, False, False
            for seed in range(_PROBED_GAMES):
                rules = self._class(rng := Chance(seed), **self._arguments)
                first_draws = rng.draws
                while moves_left and not rules.is_over():
                    rules.play(choices.choice(list(rules.legal_moves())))
                    moves_left -= 1
                at_start, later = at_start or first_draws > 0, later or rng.draws > first_draws
            self._uses_chance = at_start, later
        return self._uses_chance


class _Position:
    __slots__ = ("_game", "drew", "paid", "rules")

    def __init__(self, game: PythonGame, rules: Any, paid: Sequence[float], drew: bool | None = None) -> None:
        self._game, self.rules, self.paid, self.drew = game, rules, paid, drew

    def mover(self) -> int:
        return self.rules.mover()

    def legal_moves(self) -> list[int]:
        numbers, legal = self._game.numbers, list(self.rules.legal_moves())
        try:
            return [numbers[move] for move in legal]
        except (KeyError, TypeError):
            strange = next(move for move in legal if move not in self._game.moves)
            raise SparringError(
                f"{self._game.name}: legal_moves() gives {strange!r}, which is not in `moves`."
            ) from None

    def play(self, move: int) -> bool:
        before = self.drew is None or chance_of(self.rules)  # Only a search's copies are watched.
        self.rules.play(self._game.moves[move])
        self.drew = None if self.drew is None else chance_of(self.rules) != before
        return self.rules.is_over()

    def scores(self) -> Sequence[float]:
        return self.rules.scores()

    def observe(self, seat: int) -> Any:
        return self.rules.observe(seat)

    def critic_view(self, seat: int) -> Any:
        return self.rules.critic_view(seat)

    def move_features(self, move: int) -> Any:
        return self.rules.move_features(self._game.moves[move])

    def is_forcing(self, move: int) -> bool:
        return self.rules.is_forcing(self._game.moves[move])

    def move_name(self, move: int) -> str:
        return str(self._game.moves[move])

    def render(self) -> str | np.ndarray:
        seat = self.mover()
        if hasattr(self.rules, "render"):
            return self.rules.render(seat)
        return f"Seat {seat} sees {np.asarray(self.observe(seat))}"

    def redrawn(self, seed: int) -> Self:
        """For one whose draws are watched."""
        return type(self)(self._game, redrawn_copy(self.rules, seed), self.paid, self.drew)

    def probability(self) -> float:
        return probability_of(self.rules)

    def copy(self) -> Self:
        return type(self)(self._game, copy_of(self.rules), self.paid, self.drew)
