"""A declared class as a Game."""

import functools
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...core.actions import Discrete
from ...core.errors import SparringError
from ...core.layout import FULL, Layout
from ...core.protocols import Encoding, Fault, Game, Symmetry
from ...core.records import Arrays, Outcome
from ...core.specs import MOVE_FEATURES, ArraySpec, EncodingSpec, array_spec, as_inputs
from ...core.stepper import Stepper
from ..requests import play_request
from . import calls
from .actions import card_moves, move_parts, moves_of_actions
from .audit import audit
from .cells import OVER, TURN
from .encoder import FLAT, MOST_ENTRIES
from .engine import Engine, may_compile
from .failures import explained
from .fields import EVERYONE, NOBODY, Bag
from .reading import read_state
from .scenes import scene_of
from .schema import Schema
from .sight import Sight
from .states import rendered
from .stepper import DeclaredStepper
from .survey import surveyed
from .symmetry import turns_of


def declared_game(rules: type, arguments: Mapping[str, Any], name: str) -> "DeclaredGame":
    """A game has no state of its own, so all who ask for the same one share it."""
    try:
        json.dumps(arguments)
    except (TypeError, ValueError):  # Then their text may not tell them apart.
        return DeclaredGame(rules, arguments, name, may_compile())
    return _shared(rules, _Arguments(arguments), name, may_compile())


class _Arguments(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(repr(self))


@functools.lru_cache(maxsize=16)
def _shared(rules: type, arguments: _Arguments, name: str, compiled: bool) -> "DeclaredGame":
    return DeclaredGame(rules, arguments, name, compiled)


class DeclaredGame(Game):
    def __init__(self, rules: type, arguments: Mapping[str, Any], name: str, compiled: bool = True) -> None:
        self.schema = schema = Schema(rules, arguments, name)
        self.name, self.num_seats, self.score_range = name, schema.num_seats, schema.score_range
        self.engine, self.logged_moves = Engine(schema), schema.moves.names
        self.engine.read_shapes()
        if compiled:
            self.engine.compile()
        self.releases_lock = self.engine.refusal is None
        self.survey = surveyed(self.engine)
        self.hidden_information = self.survey.hidden_information
        # Stored tables are of no use once the cells mean something else, and their type then says so.
        self._dtype = np.dtype([(f"cells_{schema.digest}", np.int32, len(schema.start))])
        self.moves = moves_of_actions(schema)  # (S, A), and `actions` is its inverse.
        self.actions = self.moves.argsort(axis=1).astype(np.int32)
        self._parts = parts = move_parts(schema)
        self.turns = turns_of(schema, parts)
        self.sight = None if "observe" in schema.methods else Sight(schema, self.survey)
        has_secrets = self.hidden_information and "critic_view" not in schema.methods
        self._secrets = Sight(schema, self.survey, critic=True).encoder if has_secrets else None
        self.encodings = [self._encoding(parts)]

    def cells(self, states: Any) -> np.ndarray:
        """The (R, C) view of R states, or the (C,) view of one."""
        return states[self._dtype.names[0]]  # type: ignore[index]

    def states(self, cells: np.ndarray) -> np.ndarray:
        return cells.view(self._dtype)[:, 0]

    def has_chance(self) -> bool:
        """A shuffled stock is chance too."""
        return self.survey.chance_later or self._has_unseen_chance

    @functools.cached_property
    def _has_unseen_chance(self) -> bool:
        unseen = [each for each in self.schema.places.values() if each.declared.seen_by != EVERYONE]
        is_unseen = self.schema.hidden_slots or any(self.survey.largest[each.name] for each in unseen)
        return bool(is_unseen and (self.survey.chance_at_start or self.survey.chance_later))

    def start(self, seeds: np.ndarray) -> np.ndarray:
        return self.states(self.engine.start(seeds))

    def mover(self, states: np.ndarray) -> np.ndarray:
        return np.maximum(self.cells(states)[:, TURN], 0, dtype=np.int64)

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        cells = self.cells(states)
        chance, reward = cells[:, 0].copy(), self.engine.play(cells, moves)
        drew = None if self._has_unseen_chance else cells[:, 0] != chance
        return Outcome(reward, cells[:, TURN] == OVER, np.zeros(len(cells), bool), drew=drew)

    def check_redeal(self) -> None:
        for slot in self.schema.hidden_slots * ("redeal" not in self.schema.methods):
            if not (isinstance(slot.declared, Bag) and slot.declared.seen_by == NOBODY):
                raise SparringError(
                    f"{self.name} cannot be dealt anew: {slot.name} is hidden, and is not cards. Add "
                    "redeal(self, seat, rng), which draws anew what that seat does not see of it."
                )

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        self.engine.redeal(self.cells(states), seats, seeds)

    def stepper(self, encoding: Encoding) -> Stepper | None:
        if "play_all" in self.schema.methods:
            return None
        encoder = self.sight.encoder if self.sight else None
        return DeclaredStepper(self.engine, encoding.spec, encoder, self.moves, self._has_unseen_chance)

    def chooser(self, player: Any) -> Callable[[np.ndarray], np.ndarray]:
        choose = self.engine.chooser(player)
        return lambda states: self.actions[self.mover(states), choose(self.cells(states))]

    def audit(self, states: np.ndarray, rng: np.random.Generator) -> Fault | None:
        return audit(self.engine, self._in_python, self.turns, self.cells(states), rng)

    @functools.cached_property
    def _in_python(self) -> Engine:
        return self.engine.twin()

    def move_name(self, state: Any, move: int) -> str:
        """A set of cards is named by its cards."""
        moves, hand = self.schema.moves, self.schema.hand
        if hand and move < len(moves.places):
            game = self.engine.plain.over(self.cells(state).copy())
            return " ".join(map(str, getattr(game, hand.name)[game.to_move()].pick(moves.at(move))))
        return moves.names[move]

    def render(self, state: Any) -> str | np.ndarray:
        cells = self.cells(state).copy()
        seat = max(int(cells[TURN]), 0)
        if "render" not in self.schema.methods:
            return rendered(self.schema, cells, seat)
        try:
            return self.engine.plain.over(cells).render(seat)
        except Exception as error:
            raise explained(self.schema, error, cells, 0) from error

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        cells = self.cells(state).copy()
        moves = []
        if cells[TURN] == seat:
            moves = self.moves[seat, self.engine.legal(cells[None], self.actions)[0]].tolist()
        named = {self.move_name(state, move): move for move in sorted(moves)}
        return scene_of(self.engine, self.schema, cells, seat, named, self._parts)

    def shows_move(self, state: Any) -> bool:
        if (
            "play_all" in self.schema.methods
            and self.engine.plain.over(self.cells(state).copy()).mover() == EVERYONE
        ):
            return False
        return self.schema.constants.get("moves_are_public", not self.hidden_information)

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        if "state" not in request and "read_request" in self.schema.methods:
            return self._read_own_form(request)
        is_plain = not (self.hidden_information or self.survey.chance_at_start or self.survey.chance_later)
        if "state" not in request and "moves" in request and is_plain:
            return play_request(self, self.start(np.zeros(1, np.uint64)), request)
        return self.states(read_state(self.engine, request))

    def _read_own_form(self, request: Mapping[str, Any]) -> np.ndarray:
        """The class's method turns it into a state, by the fields' names."""
        game = self.engine.plain.over(self.engine.start(np.zeros(1, np.uint64))[0])
        try:
            state = game.read_request(request)
            own = game.to_request() if state is None else {**request, "state": state}
        except Exception as error:
            raise SparringError(f"{self.name} refuses the request: {error!r}") from None
        return self.states(read_state(self.engine, own))

    def _encoding(self, parts: Mapping[str, Any]) -> Encoding:
        schema, shapes, specs, layout = self.schema, self.engine.plain.shapes, {}, None
        if self.sight:
            for part, shape in self.sight.encoder.shapes.items():
                specs[part] = _derived(shape, "flat" if part == FLAT else "channels_last")
        else:
            specs[FLAT] = array_spec(shapes[calls.OBSERVE], "float32", schema.constants.get("channels_first"))
        if calls.FEATURES in shapes:
            specs["features"] = array_spec(
                shapes[calls.FEATURES], "float32", schema.constants.get("channels_first")
            )
        if calls.MOVE_FEATURES in shapes:
            shape = schema.most_legal_moves, math.prod(shapes[calls.MOVE_FEATURES])
            specs[MOVE_FEATURES] = ArraySpec(shape, "float32", "moves")
        for part, spec in specs.items():
            if math.prod(spec.shape) > MOST_ENTRIES:
                raise SparringError(
                    f"{self.name}: its {part} are {spec.shape}, and the limit is {MOST_ENTRIES:,} entries."
                )
        observation = as_inputs(specs)
        self.input_names = dict(zip(specs, observation, strict=True))
        view = (
            ArraySpec((math.prod(shapes[calls.CRITIC_VIEW]),), "float32")
            if calls.CRITIC_VIEW in shapes
            else None
        )
        if self._secrets and self._secrets.size:
            view = _derived((self._secrets.size,), "flat")
        is_turned = (self.moves != self.moves[0]).any(axis=0)
        names = [
            name + " (from the mover)" * bool(own)
            for name, own in zip(schema.moves.names, is_turned, strict=True)
        ]
        symmetries = []
        if self.sight:
            blocks = [each._replace(part=self.input_names[each.part]) for each in self.sight.encoder.blocks]
            secrets = [
                each._replace(part="critic_view") for each in (self._secrets.blocks if self._secrets else [])
            ]
            layout = Layout(
                blocks + secrets,
                parts,
                names,
                card_moves(schema, blocks, self.sight.compared),
                self.survey.usual_moves,
            )
            if len(specs) == len(self.sight.encoder.shapes):  # Nothing says how a user's features turn.
                symmetries = [
                    Symmetry({name: turn.entries(blocks, name) for name in observation}, turn.moves)
                    for turn in self.turns
                ]
        spec = EncodingSpec("default", 1, observation, Discrete(len(names)), True, view, layout)
        return Encoding(
            spec, self._observe, view and self._critic_view, self._to_moves, names, symmetries, self._legal
        )

    def _observe(self, states: np.ndarray, seats: np.ndarray) -> Arrays:
        cells, engine = self.cells(states), self.engine
        mask = engine.legal(cells, self.actions)
        parts = (
            self.sight.encoder(cells, seats)
            if self.sight
            else {FLAT: engine.numbers(calls.OBSERVE, cells, seats)}
        )
        if "features" in self.input_names:
            parts["features"] = engine.numbers(calls.FEATURES, cells, seats)
        if MOVE_FEATURES in self.input_names:
            parts[MOVE_FEATURES] = engine.move_features(cells, mask, self.moves)
        return {name: parts[part] for part, name in self.input_names.items()} | {"legal_mask": mask}

    def _legal(self, states: np.ndarray) -> np.ndarray:
        return self.engine.legal(self.cells(states), self.actions)

    def _critic_view(self, states: np.ndarray, seats: np.ndarray) -> np.ndarray:
        if self._secrets:
            return self._secrets(self.cells(states), seats)[FLAT]
        return self.engine.numbers(calls.CRITIC_VIEW, self.cells(states), seats).reshape(len(states), -1)

    def _to_moves(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return self.moves[self.mover(states), actions]


def _derived(shape: tuple[int, ...], layout: str) -> ArraySpec:
    return ArraySpec(shape, "uint8", layout, FULL, is_scaled=True)
