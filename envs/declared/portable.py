"""A declared game's state as plain arrays, and its encoder as sums over them, for apps that have no Python.

A field is an int32 array of its own shape. A zone has one more axis, for its cards from the bottom up.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core.records import Arrays
from .cells import CARD, FIRST, KNOWN_SHIFT, SIZE, TURN, VIEWERS, about, bounds
from .encoder import PLACE, TALLY, UNKNOWN
from .encoder import SIZE as READ_SIZE
from .fields import Seat
from .game import DeclaredGame
from .schema import Place, Schema, Slot

EMPTY, UNSEEN = -1, -2  # In a zone's array.
PREFIX = "field_"  # Of an input's name.


class Sums(NamedTuple):
    """Each value is a weighted sum of sources, which differs by the viewer. Each entry spells one value.

    The sources are, end to end: every field's cells; the same, counted from the viewer as seats are; the
    viewer's own number, which is 0; and for each deck, each pile's size, each pile's count of each known
    card, the count of each card that is unknown, and a flag for each card at each of its `places`.
    """

    places: list[
        list[tuple[int, int]]
    ]  # For each deck: a pile, and a place in it (from the top, if negative).
    sources: np.ndarray  # (S, N) int32: the terms of all values, one value's after the other's
    weights: np.ndarray  # (S, N) int32
    ends: np.ndarray  # (S, V + 1) int32: where each value's terms start, and then their end
    starts: np.ndarray  # (S, V) int32
    value: np.ndarray  # (E,) int32: that each entry spells
    low: np.ndarray  # (E,) int32: an entry fills up as its value goes from here
    high: np.ndarray  # (E,) int32: to here,
    is_flag: np.ndarray  # (E,) bool: and a flag goes out again after that.


def decks_of(schema: Schema) -> list[list[Place]]:
    return [[each for each in schema.places.values() if each.plan is stock.plan] for stock in schema.decks]


def capacity(place: Place) -> int:
    return int(about(place.plan, place.first, SIZE))


def sums_of(game: DeclaredGame) -> Sums:
    assert game.sight
    schema, encoder = game.schema, game.sight.encoder
    starts, start_ends, fields, field_ends, piles, pile_ends, tables, spellings, knots = encoder.tables
    cells = [cell for slot in schema.slots.values() for cell in range(slot.first, slot.first + slot.size)]
    source_of, decks = {cell: at for at, cell in enumerate(cells)}, {}
    first = 2 * len(cells) + 1
    for zones in decks_of(schema):
        plan, count, faces = zones[0].plan, zones[-1].piles.stop, len(zones[0].deck)
        own = piles[(piles[:, 1] == plan[FIRST]) & (piles[:, 4] == PLACE)]
        places = sorted({(pile, at) for pile, at in own[:, [3, 7]].tolist()})
        decks[int(plan[FIRST])] = first, count, faces, places
        first += count + (count + 1 + len(places)) * faces

    def terms(seat: int) -> Iterator[tuple[int, int, int]]:
        """(value, source, weight)"""
        for value, cell, _, is_seat in fields[field_ends[seat] : field_ends[seat + 1]].tolist():
            yield value, 2 * len(cells) if cell == TURN else source_of[cell] + len(cells) * is_seat, 1
        for value, deck, _, pile, how, which, table, at in piles[
            pile_ends[seat] : pile_ends[seat + 1]
        ].tolist():
            first, count, faces, places = decks[deck]
            if how == READ_SIZE:
                yield value, first + pile, 1
                continue
            row = (
                count + 1 + places.index((pile, at)) if how == PLACE else count if which == UNKNOWN else pile
            )
            for card, number in enumerate(tables[table : table + faces].tolist()):
                if number >= 0 if how == TALLY else number:
                    source = first + count + row * faces + card
                    yield (value + number, source, 1) if how == TALLY else (value, source, number)

    seats, values = range(schema.num_seats), len(spellings)
    # The unknown cards are read off each hidden pile, and here are one source. So each term counts once.
    by_seat = [np.array(sorted(set(terms(seat))), np.int32).reshape(-1, 3) for seat in seats]
    padded = np.zeros((len(seats), max(map(len, by_seat)) + 1, 3), np.int32)
    constants = np.zeros((len(seats), values), np.int32)
    for seat, own in enumerate(by_seat):
        padded[seat, : len(own)] = own
        np.add.at(constants[seat], *starts[start_ends[seat] : start_ends[seat + 1]].T)
        np.add.at(constants[seat], *fields[field_ends[seat] : field_ends[seat + 1]][:, [0, 2]].T)
    ends = np.array([own[:, 0].searchsorted(np.arange(values + 1)) for own in by_seat], np.int32)

    spelt, widths = (
        np.zeros((4, encoder.size), np.int32),
        [block.columns.shape[-1] for block in encoder.blocks for _ in range(block.columns[..., 0].size)],
    )
    for value, ((column, knot, count, _), width) in enumerate(zip(spellings.tolist(), widths, strict=True)):
        own = knots[knot : knot + count] if count else np.arange(width + 1)
        spelt[:, column : column + width] = [value] * width, own[:-1], own[1:], [not count] * width
    places = [each[3] for each in decks.values()]
    value, low, high, is_flag = spelt
    return Sums(places, padded[..., 1], padded[..., 2], ends, constants, value, low, high, is_flag != 0)


def arrays_of(schema: Schema, cells: np.ndarray, seats: np.ndarray) -> Arrays:
    """What each of (R,) seats knows of (R, C) cells. A field that it does not see is 0."""
    arrays = {"seat": seats.astype(np.int32)}
    for name, slot in schema.slots.items():
        is_seen = np.array(slot.viewers) >> seats[:, None] & 1
        own = cells[:, slot.first : slot.first + slot.size].reshape(len(cells), len(slot.viewers), -1)
        arrays[PREFIX + name] = (own * is_seen[..., None]).reshape(-1, *slot.shape).astype(np.int32)
    for name, place in schema.places.items():
        cards = np.full((len(cells), len(place.piles), capacity(place)), EMPTY, np.int32)
        for (row, at), _ in np.ndenumerate(cards[..., 0]):
            held = cells[row, slice(*bounds(cells[row], place.plan, place.first + at))]
            cards[row, at, : len(held)] = np.where(held >> KNOWN_SHIFT + seats[row] & 1, held & CARD, UNSEEN)
        arrays[PREFIX + name] = cards.reshape(len(cells), *place.shape, -1)
    return arrays


def description(game: DeclaredGame, cells: np.ndarray) -> dict[str, Any]:
    """As JSON: all that it takes to read a state and its moves. (R, C) `cells` are real positions."""
    schema, sets = game.schema, game.schema.moves.sets
    zones = [
        {
            "name": place.name,
            "shape": place.shape,
            "deck": number,
            "size": capacity(place),
            "isOrdered": place.declared.ordered,
            "viewers": [int(about(place.plan, pile, VIEWERS)) for pile in place.piles],
        }
        for number, places in enumerate(decks_of(schema))
        for place in places
    ]
    return {
        "seats": schema.num_seats,
        "fields": [_field(slot) for slot in schema.slots.values()],
        "zones": zones,
        "decks": [{"names": stock.deck.names, "copies": stock.deck.copies} for stock in schema.decks],
        "moves": schema.moves.names,
        "actions": game.actions.tolist() if (game.actions != game.actions[0]).any() else None,
        "sets": sets and sets.zone,
        "mover": _mover_rule(schema, cells),
    }


def _field(slot: Slot) -> dict[str, Any]:
    return {
        "name": slot.name,
        "kind": slot.kind,
        "shape": slot.shape,
        "least": slot.least,
        "most": slot.most,
        "names": slot.cell.values and slot.cell.values.names,
        "viewers": slot.viewers,
        "isOwned": slot.declared.per is not None,
    }


def _mover_rule(schema: Schema, cells: np.ndarray) -> dict[str, Any] | None:
    """A public field that told the mover in all these positions: its number, or how many entries are set."""
    movers = cells[:, TURN]
    for slot in sorted(schema.slots.values(), key=lambda each: (each.size, not isinstance(each.cell, Seat))):
        own = cells[:, slot.first : slot.first + slot.size]
        number = own[:, 0] if slot.size == 1 else (own > slot.least).sum(axis=1)
        offsets = np.unique((movers - number) % schema.num_seats)
        is_public = math.prod(each == schema.everyone for each in slot.viewers)
        if is_public and len(offsets) == 1 and len(np.unique(movers)) == schema.num_seats:
            return {"field": slot.name, "offset": int(offsets[0])}
    return None
