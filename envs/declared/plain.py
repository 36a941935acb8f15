"""Runs declared rules as the Python that they are."""

import ctypes
import threading
from collections.abc import Callable
from functools import wraps
from numbers import Integral
from types import FunctionType
from typing import Any

import numpy as np

from ...core.errors import unknown
from . import calls, views
from .cells import HEADER, OVER, TURN, rank_of_set
from .driver import room_for_moves
from .fields import CHANCE, EVERYONE, NOBODY
from .frozen import not_declared
from .kinds import Item
from .moves import BINOMIALS
from .schema import Place, Schema, Slot

_RAISED = threading.local()


def take_raised() -> BaseException | None:
    """What the rules raised in this thread, if `calls.RAISED` came from Python."""
    return vars(_RAISED).pop("error", None)


def as_callback(answer: Callable[[int, int, int, int], int | None]) -> Any:
    """A C function for the kernels. An exception cannot cross it, and waits for `take_raised`."""

    def ask(question: int, cells: int, argument: int, out: int, context: int) -> int:
        try:
            return answer(question, cells, argument, out) or 0
        except BaseException as error:
            _RAISED.error = error
            return calls.RAISED

    return calls.CALLBACK(ask)


class PlainRules:
    """Makes instances of the user's class over states. `shapes` has the shape of each of `calls.NUMBERS`."""

    engine: Any  # It sets this itself.

    def __init__(self, schema: Schema) -> None:
        self.schema, self.shapes = schema, {calls.SCORES: (schema.num_seats,)}
        self._class, self._memory = self._bound_class(), ctypes.c_int32 * len(schema.start)
        self.callback = as_callback(self._answer)

    def over(self, cells: np.ndarray) -> Any:
        """It reads and writes these (C,) cells."""
        game = object.__new__(self._class)
        vars(game)["_cells"] = cells.data
        return game

    def at(self, address: int) -> Any:
        memory: Any = self._memory.from_address(address)
        return self.over(np.frombuffer(memory, np.int32))

    def array_of(self, game: Any) -> np.ndarray:
        return np.asarray(game._cells)

    def to_move(self, game: Any) -> int:
        return mover if (mover := game.mover()) >= 0 else game._cells[TURN]

    def position(self, game: Any, move: Any, seat: int | None = None) -> int:
        """Of a move in any form that the rules may give."""
        schema, moves = self.schema, self.schema.moves
        is_cards = isinstance(move, tuple) and all(
            isinstance(each, Item) and each._kind is self._deck for each in move
        )
        if not (schema.hand and moves.sets and (is_cards or isinstance(move, list | views.Pile))):
            return moves.position(move)
        pile = schema.hand.first + (self.to_move(game) if seat is None else seat)
        cards = [*map(schema.hand.deck.position, move)]
        rank = rank_of_set(
            game._cells, schema.hand.plan.data, pile, cards, BINOMIALS.ravel(), moves.sets.among
        )
        if rank < 0 or len(cards) not in moves.sets.sizes:
            raise ValueError(
                f"{list(move)} is no move: CardSets has {list(moves.sets.sizes)} of the first "
                f"{moves.sets.among} cards in {schema.pile_name(schema.hand.plan, pile)}."
            )
        return schema.set_firsts[len(cards)] + int(rank)

    def numbers(self, game: Any, question: int, argument: int) -> np.ndarray:
        name = calls.NUMBERS[question]
        arguments = {calls.SCORES: (), calls.MOVE_FEATURES: None}.get(question, (argument,))
        given = getattr(game, name)(*([self.schema.moves.at(argument)] if arguments is None else arguments))
        try:
            array = np.atleast_1d(given)
        except ValueError:
            array = np.array(None)
        expected = self.shapes.get(question, array.shape)
        if array.dtype.kind not in "biuf" or array.shape != expected or not np.isfinite(array).all():
            shape = f", of the shape {expected}" * (question in self.shapes)
            raise MethodError(name, f"must give finite numbers{shape}, not {given!r:.200}")
        return array

    @property
    def _deck(self) -> Any:
        return self.schema.hand and self.schema.hand.deck

    def _answer(self, question: int, cells: int, argument: int, out: int) -> int | None:
        game, schema = self.at(cells), self.schema
        if question == calls.STATUS:
            return OVER if game.is_over() else self.checked_mover(game.mover())
        if question == calls.LEGAL:
            legal = game.legal_moves() if argument < 0 else game.legal_moves_of(argument)
            if len(legal) > room_for_moves(len(schema.moves)):
                raise MethodError("legal_moves", f"lists {len(legal):,} moves, of {len(schema.moves):,}")
            return _write(out, [*map(schema.moves.position, legal)], np.int32)
        if question == calls.IS_FORCING:
            return int(bool(game.is_forcing(schema.moves.at(argument))))
        if question in calls.NUMBERS:
            _write(out, self.numbers(game, question, argument), np.float64)
        elif question == calls.COULD_HOLD:
            assert schema.constrained
            _write(out, [bool(game.could_hold(argument, card)) for card in schema.constrained.deck], np.uint8)
        elif question == calls.PLAY:
            game.play(schema.moves.at(argument))
        elif question == calls.PLAY_ALL:
            waiting = game._cells[HEADER : HEADER + schema.num_seats]
            game.play_all([NOBODY if each < 0 else schema.moves.at(each) for each in waiting])
        elif question == calls.REDEAL:
            game.redeal(argument, game.rng)
        elif (name := "start" if question == calls.START else "chance") in schema.methods:
            getattr(game, name)(game.rng)
        return None

    def checked_mover(self, mover: Any) -> int:
        if isinstance(mover, Integral):
            if 0 <= int(mover) < self.schema.num_seats:
                return int(mover)
            if needed := {CHANCE: "chance", EVERYONE: "play_all"}.get(int(mover)):
                if needed in self.schema.methods:
                    return int(mover)
                raise MethodError("mover", f"gives a mover that needs the method {needed}()")
        last = self.schema.num_seats - 1
        raise MethodError("mover", f"must give a seat from 0 to {last}, CHANCE or EVERYONE, not {mover!r}")

    def _bound_class(self) -> type:
        schema = self.schema
        fields = {name: _field(slot) for name, slot in schema.slots.items()}
        fields |= {name: _zone(schema, place) for name, place in schema.places.items()}

        def get(game: Any, name: str) -> Any:
            known = [*fields, *schema.constants, *(each for each in dir(schema.rules) if each[0] != "_")]
            raise AttributeError(unknown("field", name, known).message)

        def put(game: Any, name: str, value: Any) -> None:
            if name not in fields:
                hint = unknown("field", name, fields).message.partition(". ")[2]
                raise AttributeError(f"{not_declared(name)} {hint * hint.startswith('Did')}".strip())
            fields[name].__set__(game, value)

        constants = {
            name: staticmethod(each) if isinstance(each, FunctionType) else each
            for name, each in schema.constants.items()
        }
        listers = {name: self._listing(name) for name in {"legal_moves", "legal_moves_of"} & schema.methods}
        own = {
            "__getattr__": get,
            "__setattr__": put,
            "__copy__": lambda game: game.copy(),
            "__deepcopy__": lambda game, memo: game.copy(),
            "_plain": self,
            "rng": property(lambda game: views.Chance(game._cells)),
        }
        return type(schema.rules.__name__, (schema.rules,), constants | fields | listers | own)

    def _listing(self, name: str) -> Callable[..., list[Any]]:
        """Whoever asks for the legal moves gets them as `play` would."""
        method = getattr(self.schema.rules, name)

        @wraps(method)
        def listing(game: Any, *seat: int) -> list[Any]:
            given = method(game, *seat)
            if not hasattr(given, "__iter__") or isinstance(given, str | Item):
                raise MethodError(name, f"must give a list of moves, not {given!r}")
            listed = list(given)
            try:
                return [self.schema.moves.at(self.position(game, move, *seat)) for move in listed]
            except ValueError as error:
                raise MethodError(name, f"gives a move that is not in `moves`: {error}".rstrip(".")) from None

        return listing


class MethodError(ValueError):
    """What a method gave is wrong, so no line of its own is in the traceback."""

    def __init__(self, method: str, problem: str) -> None:
        super().__init__(f"{method}() {problem}.")
        self.method = method


def _write(address: int, values: Any, dtype: type) -> int:
    array = np.ascontiguousarray(values, dtype)
    ctypes.memmove(address, array.ctypes.data, array.nbytes)
    return len(array)


def _field(slot: Slot) -> property:
    def get(game: Any) -> Any:
        if slot.shape:
            return views.Array(game._cells, slot, slot.first, slot.shape)
        return views.read(game._cells, slot, slot.first)

    return property(get, lambda game, value: views.assign(game._cells, slot, slot.first, slot.shape, value))


def _zone(schema: Schema, place: Place) -> property:
    def get(game: Any) -> Any:
        if place.shape:
            return views.Piles(game._cells, schema, place, place.first, place.shape)
        return views.Pile(game._cells, schema, place, place.first)

    def put(game: Any, value: Any) -> None:
        raise TypeError(views.only_moved(place.name))

    return property(get, put)
