"""Reads a {"state": ...} request: the inverse of `states.written`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...core.errors import RulesError, SparringError, check_count, unknown
from ..requests import loosely
from . import views
from .cells import CARD, FIRST, KNOWN_SHIFT, ORDERED, PILES, SIZE, TURN, VIEWERS, about
from .engine import Engine
from .fields import CHANCE, EVERYONE, NOBODY, Flag, Seat
from .kinds import Kind
from .schema import Place, Schema, Slot

Pile = list[int | None]  # None is a card that the mover does not know.


def read_state(engine: Engine, request: Mapping[str, Any]) -> np.ndarray:
    """The (1, C) cells of a state that agrees with the request. What it leaves open is dealt."""
    schema, state = engine.schema, request.get("state")
    if not isinstance(state, Mapping):
        raise SparringError(
            f'A request needs "state": an object with {", ".join([*schema.places, *schema.slots])}.'
        )
    for name in state:
        if name not in schema.slots and name not in schema.places:
            raise unknown("field", name, [*schema.places, *schema.slots])
    cells = schema.start.copy()
    cells[:4] = 1
    given = {name: _read_field(cells, slot, state) for name, slot in schema.slots.items()}
    decks = [_read_deck(schema, stock, state) for stock in schema.decks]
    for stock, piles in zip(schema.decks, decks, strict=True):
        _lay_out(cells, stock, piles, 0)
    cells[TURN] = seat = _mover(engine, cells, request)
    for name, slot in schema.slots.items():
        _check_sight(slot, given[name], seat)
    for stock, piles in zip(schema.decks, decks, strict=True):
        _lay_out(cells, stock, piles, 1 << seat)
        for pile, cards in enumerate(piles):
            if None in cards and about(stock.plan, pile, VIEWERS) >> seat & 1:
                name = schema.pile_name(stock.plan, pile)
                raise SparringError(f"Seat {seat} is to move, and sees {name}: list all its cards.")
    try:
        engine.redeal(cells[None], np.array([seat]), np.zeros(1, np.uint64))
        engine.legal(cells[None])
    except RulesError as error:
        raise _impossible(error) from None
    return cells[None]


def _impossible(error: Exception) -> SparringError:
    """Without the state, whose unseen part is made up."""
    return SparringError("The rules cannot go on from this state. " + str(error).partition("\nState: ")[0])


def _mover(engine: Engine, cells: np.ndarray, request: Mapping[str, Any]) -> int:
    game, last = engine.plain.over(cells), engine.schema.num_seats - 1
    try:
        mover = None if game.is_over() else engine.plain.checked_mover(game.mover())
    except Exception as error:
        raise _impossible(error) from None
    if mover in (None, CHANCE):
        raise SparringError("The game is over." if mover is None else "Chance is to move in this state.")
    if mover == EVERYONE:
        check_count('Everyone moves now, so the request\'s "seat"', request.get("seat"), low=0, high=last)
    elif request.get("seat", mover) != mover:
        raise SparringError(
            f'Seat {mover} is to move in this state, and "seat" says {request["seat"]!r:.40}.'
        )
    return request["seat"] if mover == EVERYONE else mover


def _leaves(name: str, value: Any, shape: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    if not shape:
        yield name, value
        return
    if not isinstance(value, list | tuple) or len(value) != shape[0]:
        raise SparringError(f"{name} must be a list of {shape[0]}, not {value!r:.60}.")
    for index, each in enumerate(value):
        yield from _leaves(f"{name}[{index}]", each, shape[1:])


def _read_field(cells: np.ndarray, slot: Slot, state: Mapping[str, Any]) -> list[bool | None]:
    """Whether each owner's value is given. None: it is null, which may mean empty or unseen."""
    if slot.name not in state:
        if slot.declared.seen_by == EVERYONE:
            raise SparringError(f"The state lacks the field {slot.name}.")
        return [False] * len(slot.viewers)
    owners = slot.shape[:1] if slot.declared.per else ()
    shape, given = slot.shape[len(owners) :], []
    may_be_null = not shape and slot.least < 0 and (slot.cell.values or isinstance(slot.cell, Seat))
    for owner, (name, value) in enumerate(_leaves(slot.name, state[slot.name], owners)):
        given.append(value is not None or (None if may_be_null else False))
        if value is not None or may_be_null:
            for at, (entry, each) in enumerate(_leaves(name, value, shape)):
                first = slot.first + owner * slot.size // len(slot.viewers)
                try:
                    views.write(cells, slot, first + at, _value(entry, slot, each))
                except (TypeError, ValueError) as error:
                    raise SparringError(str(error)[:300]) from None
    return given


def _value(name: str, slot: Slot, value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():  # As some JSON writers give every number.
        value = int(value)
    if value is None and isinstance(slot.cell, Seat):
        return NOBODY
    if isinstance(value, bool) and type(slot.cell) is not Flag:
        raise SparringError(f"{name} is not a flag, and cannot be {str(value).lower()}.")
    if (kind := slot.cell.values) and kind.is_named and value is not None:
        return kind.at(_position(name, kind, value))
    return value


def _position(name: str, kind: Kind, value: Any) -> int:
    """Spaces and letter case are ignored, unless only they tell names apart."""
    if isinstance(value, str):
        if value in kind.names:
            return kind.position(value)
        alike = [at for at, each in enumerate(kind.names) if loosely(each) == loosely(value)]
        if len(alike) == 1:
            return alike[0]
    raise SparringError(f"In {name}: {unknown('name', str(value)[:40], kind.names[:60]).message}")


def _check_sight(slot: Slot, given: list[bool | None], seat: int) -> None:
    for owner, (viewers, is_given) in enumerate(zip(slot.viewers, given, strict=True)):
        name = slot.name + f"[{owner}]" * bool(slot.declared.per)
        if viewers >> seat & 1 and is_given is False:
            raise SparringError(f"The state lacks the field {name}, which seat {seat} sees.")
        if is_given and not viewers >> seat & 1:
            raise SparringError(f"Seat {seat} is to move, and does not see {name}: give null.")


def _read_deck(schema: Schema, stock: Place, state: Mapping[str, Any]) -> list[Pile]:
    deck, piles, where = stock.deck, [], {}
    for place in (each for each in schema.places.values() if each.plan is stock.plan):
        if place.name not in state:
            raise SparringError(
                f"The state lacks the zone {place.name}. Of one that is unseen, give the size."
            )
        for name, value in _leaves(place.name, state[place.name], place.shape):
            most = int(about(stock.plan, len(piles), SIZE))
            if not isinstance(value, list | tuple):
                check_count(f"{name} is a list of cards, or else its size, which", value, low=0, high=most)
                value = [None] * value
            if len(value) > most:
                raise SparringError(f"{name} holds at most {most} cards, not {len(value):,}.")
            piles.append([None if each is None else _position(name, deck, each) for each in value])
            for card in (each for each in piles[-1] if each is not None):
                if len(names := where.setdefault(card, [])) == deck.copies[card]:
                    places = " and in ".join(dict.fromkeys([*names, name]))
                    raise SparringError(
                        f"The deck has {len(names)} of {deck.names[card]}, but more are in {places}."
                    )
                names.append(name)
    if (total := sum(map(len, piles))) != sum(deck.copies):
        sizes = [(schema.pile_name(stock.plan, pile), len(each)) for pile, each in enumerate(piles)]
        listed = ", ".join(f"{name} {size}" for name, size in sizes)
        raise SparringError(f"The deck has {sum(deck.copies)} cards, but its zones hold {total}: {listed}.")
    return piles


def _lay_out(cells: np.ndarray, stock: Place, piles: list[Pile], knower: int) -> None:
    """The unknown cards go in the deck's order."""
    plan, left = stock.plan, np.array(stock.deck.copies)
    np.subtract.at(left, [card for pile in piles for card in pile if card is not None], 1)
    unknown_cards, laid = iter(np.arange(len(left)).repeat(left).tolist()), []
    for pile, cards in enumerate(piles):
        viewers = int(about(plan, pile, VIEWERS))
        own = [
            next(unknown_cards) | viewers << KNOWN_SHIFT
            if card is None
            else card | (viewers | knower) << KNOWN_SHIFT
            for card in cards
        ]
        laid += own if about(plan, pile, ORDERED) else sorted(own, key=lambda cell: cell & CARD)
        cells[plan[FIRST] + pile] = len(laid)
    cells[plan[FIRST] + plan[PILES] :][: len(laid)] = laid
