"""OpenSpiel's games. Chance plays out of sight, and simultaneous moves are made in turn, unseen."""

import functools
import importlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from ..core.errors import SparringError, unknown
from ..core.protocols import Encoding
from ..core.quiet import held_stderr
from ..core.specs import ArraySpec
from ..core.stepper import Stepper
from ..core.user_code import import_module
from .object_game import ObjectGame
from .openspiel_stepper import OpenSpielStepper, settle
from .requests import find_move, read_moves
from .steppers import ObjectStepper

MOST_HISTORIES = 1_000_000  # In a game that is solved exactly.
_PROBED_DEALS = 32
_spiel: Any = pyspiel  # It ships no types.
_TYPE = _spiel.GameType


class OpenSpielGame(ObjectGame):
    """`name` may hold parameters, as in "goofspiel(num_cards=4)". "module:name" first imports a module."""

    def __init__(self, name: str, /, **arguments: Any) -> None:
        self.name = f"openspiel:{name}"
        if module := re.match(r"([\w.]+):", name):
            self.code, name = [import_module(module[1])], name[module.end() :]
        self.rules = rules = _load(name, arguments)
        kind = rules.get_type()
        if kind.dynamics != _TYPE.Dynamics.SEQUENTIAL:
            raise SparringError(f"{self.name} is a mean-field game, which has no seats to play at.")
        if not (kind.provides_observation_tensor or kind.provides_information_state_tensor):
            raise SparringError(f"{self.name} has no observation or information-state tensor to learn from.")
        self.num_seats = rules.num_players()
        self.hides_cards = kind.information != _TYPE.Information.PERFECT_INFORMATION  # Or anything else.
        self.hidden_information = self.num_seats > 1 and self.hides_cards
        if kind.reward_model == _TYPE.RewardModel.TERMINAL:
            self.score_range = rules.min_utility(), rules.max_utility()
        self.shows_history = kind.provides_information_state_tensor and (
            self.hidden_information or not kind.provides_observation_tensor
        )
        shape = [] if self.shows_history else rules.observation_tensor_shape()
        self._board = tuple(shape[1:]) if len(shape) == 3 and shape[0] else ()
        self.seat_features = np.eye(self.num_seats).repeat(np.prod(self._board, dtype=int), axis=1).tolist()
        self._parameters = rules.get_parameters() | {"name": kind.short_name}
        # Such a game draws from a generator of its own, which starts alike in every run and worker.
        self._takes_seed = (
            kind.chance_mode == _TYPE.ChanceMode.SAMPLED_STOCHASTIC
            and _with_seed(self._parameters, 0) != _with_seed(self._parameters, 1)
            and "rng_seed" not in f"{name}{arguments}"
        )
        self.describe(rules.num_distinct_actions(), None, self.hidden_information)

    def position(self, seed: int) -> "_Position":
        rules = self.rules
        if self._takes_seed:
            parameters = _with_seed(self._parameters, seed % 2**30)
            rules = _spiel.load_game(parameters.pop("name"), parameters)
        position = _Position(self, rules.new_initial_state(), seed, [0] * self.num_seats)
        for _ in range(1000):  # Chance alone may end a game, which then is not worth a table.
            if not position.settle():
                return position
            position.state = rules.new_initial_state()
        raise SparringError(f"{self.name} ends before anyone has moved.")

    def has_chance(self) -> bool:
        return self.rules.get_type().chance_mode != _TYPE.ChanceMode.DETERMINISTIC

    def check_redeal(self) -> None:
        if self.rules.get_type().chance_mode == _TYPE.ChanceMode.SAMPLED_STOCHASTIC:
            raise SparringError(
                f"{self.name} draws chance from a generator of its own, which cannot be reseeded."
            )
        if not self.hides_cards:
            return
        problem = (
            f"{self.name} hides information, and cannot be dealt anew: OpenSpiel's resample_from_infostate"
        )
        try:
            with held_stderr(shown_on_failure=False):
                peeks = any(_resampling_peeks(self.position(seed).state) for seed in range(_PROBED_DEALS))
        except _spiel.SpielError:
            raise SparringError(f"{problem} is not written for it.") from None
        if peeks:
            raise SparringError(f"{problem} depends on its hidden cards.")

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        for position, seat, seed in zip(states.tolist(), seats.tolist(), seeds.tolist(), strict=True):
            position.seed = seed
            if self.hides_cards:
                position.state = _resampled(position.state, seat, seed)

    def stepper(self, encoding: Encoding) -> Stepper:
        return (ObjectStepper if self.hides_cards or self.shows_history else OpenSpielStepper)(self, encoding)

    def observation_spec(self, shape: tuple[int, ...]) -> ArraySpec:
        if not self._board:
            return ArraySpec(shape, "float32")
        return ArraySpec((shape[0] // int(np.prod(self._board)), *self._board), "float32", "channels_first")

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        """The moves include what chance did, as OpenSpiel spells it."""
        if self.hidden_information:
            return super().read_request(request)
        state = self.rules.new_initial_state()
        for number, given in enumerate(read_moves(request), start=1):
            legal = {state.action_to_string(action): action for action in state.legal_actions()}
            state.apply_action(find_move(given, legal, number))
        if not state.is_player_node():
            raise SparringError("The game is over." if state.is_terminal() else "Chance is to move next.")
        return self._array([state])

    def decision_points(self) -> dict[str, Any] | None:
        """A position for each information state, or None if the game cannot be solved exactly."""
        kind = self.rules.get_type()
        if (
            not kind.provides_information_state_string
            or kind.chance_mode == _TYPE.ChanceMode.SAMPLED_STOCHASTIC
        ):
            return None
        points, pending = {}, [self.rules.new_initial_state()]
        for _ in range(MOST_HISTORIES):
            if not pending:
                return dict(zip(points, self._array(list(points.values())), strict=True))
            state = pending.pop()
            if len(pending) > 10_000 or state.move_number() > 100:  # Far too wide or deep: give up early.
                break
            if state.is_player_node():
                points.setdefault(state.information_state_string(), state)
            pending += [state.child(action) for action in state.legal_actions()]
        return None

    def exploitability(self, probabilities: Mapping[str, np.ndarray]) -> float:
        """The mean over seats of what a best response gains on a policy, given for each decision point."""
        table = {name: [*enumerate(row.tolist())] for name, row in probabilities.items()}
        return _spiel.nash_conv(self.rules, table) / self.num_seats

    def _observations(self, positions: list[Any], seats: np.ndarray) -> np.ndarray:
        """An observer writes to an array, which is several times as quick as a list."""
        if self.hides_cards or self.shows_history:
            return super()._observations(positions, seats)
        shown: Any = make_observation(self.rules)
        tensors = np.empty((len(positions), shown.tensor.size), np.float32)
        for row, (position, seat) in enumerate(zip(positions, seats.tolist(), strict=True)):
            shown.set_from(position.state, seat)
            tensors[row] = shown.tensor
        return np.concatenate([tensors, np.array(self.seat_features, np.float32)[seats]], axis=1)

    def _array(self, states: Sequence[Any]) -> np.ndarray:
        positions = (_Position(self, state, 0, state.returns()) for state in states)
        return np.fromiter(positions, object, len(states))


class _Position:
    __slots__ = ("_game", "drew", "paid", "seed", "state")

    def __init__(self, game: OpenSpielGame, state: Any, seed: int, paid: Sequence[float]) -> None:
        self._game, self.state, self.seed, self.paid = game, state, seed, paid
        self.drew: bool | None = None

    def settle(self) -> bool:
        """Lets chance move, and returns whether the game is over."""
        self.seed = settle(self.state, self.seed)
        return self.state.is_terminal()

    def mover(self) -> int:
        return self.state.current_player()

    def legal_moves(self) -> list[int]:
        return self.state.legal_actions()

    def play(self, move: int) -> bool:
        self.state.apply_action(move)
        self.drew = None if self._game.hides_cards else self.state.is_chance_node()
        return self.settle()

    def scores(self) -> list[float]:
        return self.state.returns()

    def observe(self, seat: int) -> list[float]:
        if self._game.shows_history:
            return self.state.information_state_tensor(seat)
        return self.state.observation_tensor(seat) + self._game.seat_features[seat]

    def critic_view(self, seat: int) -> list[float]:
        seats = self._game.num_seats
        return [x for offset in range(1, seats) for x in self.observe((seat + offset) % seats)]

    def move_name(self, move: int) -> str:
        return self.state.action_to_string(move)

    def render(self) -> str:
        kind = self._game.rules.get_type()
        is_patience = self._game.num_seats == 1 and self._game.has_chance()  # Its state may show a hole card.
        if is_patience and kind.provides_observation_string:
            return self.state.observation_string(0)
        if not self._game.hidden_information:
            return str(self.state)
        if kind.provides_information_state_string:
            return self.state.information_state_string()
        return self.state.observation_string() if kind.provides_observation_string else "(no text form)"

    def redrawn(self, seed: int) -> Self:
        return type(self)(self._game, self.state.clone(), seed or self.seed, self.paid)

    def copy(self) -> Self:
        return type(self)(self._game, self.state.clone(), self.seed, self.paid)


def _resampled(state: Any, seat: int, seed: int) -> Any:
    return state.resample_from_infostate(seat, _spiel.UniformProbabilitySampler(seed % 2**31, 0.0, 1.0))


def _resampling_peeks(state: Any) -> bool:
    """Whether a seed that repeats its deal gives another once the hidden cards have changed."""
    seat = state.current_player()
    first, again, other = (
        str(_resampled(each, seat, 0)) for each in (state, state, _resampled(state, seat, 1))
    )
    return first == again != other


def _with_seed(parameters: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """Sets `rng_seed` in a game that has one, and in any game that it wraps."""
    own = {"rng_seed": seed} if _has_seed(parameters.get("name")) else {}
    inner = {key: _with_seed(value, seed) for key, value in parameters.items() if isinstance(value, Mapping)}
    return {**parameters, **inner, **own}


@functools.cache
def _has_seed(name: str | None) -> bool:
    kinds = _spiel.registered_games()
    return any(each.short_name == name and "rng_seed" in each.parameter_specification for each in kinds)


def _load(name: str, arguments: Mapping[str, Any]) -> Any:
    short = name.partition("(")[0]
    if not {short, *re.findall(r"(\w+)\(", name)} <= set(_spiel.registered_names()):
        with held_stderr(shown_on_failure=False):
            importlib.import_module("open_spiel.python.games")  # It registers those written in Python.
    if short not in _spiel.registered_names():
        raise unknown("OpenSpiel game", short, _spiel.registered_names())
    try:
        with held_stderr(shown_on_failure=False):  # OpenSpiel prints each error as well as raising it.
            parameters = _spiel.game_parameters_from_string(name) | dict(arguments)
            rules = _spiel.load_game(parameters.pop("name"), parameters)
            if rules.get_type().provides_observation_tensor:
                rules.observation_tensor_shape()  # A game may claim a tensor that it lacks.
    except (_spiel.SpielError, TypeError, ValueError, IndexError) as error:
        raise SparringError(f"OpenSpiel cannot load {name}: {str(error).splitlines()[0]}") from None
    is_simultaneous = rules.get_type().dynamics == _TYPE.Dynamics.SIMULTANEOUS
    return _spiel.convert_to_turn_based(rules) if is_simultaneous else rules
