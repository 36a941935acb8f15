"""A declared game's moves as a network's actions. A seat in a move is counted from the mover's."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...core.layout import CARD, COLUMN, ROW, Block, CardMoves, Part
from .fields import Grid
from .kinds import Kind
from .schema import Schema
from .sight import is_by_seat

_SQUARES = ("square", "cell")  # A part so named numbers a grid's cells, row by row.


def grid_shape(schema: Schema) -> tuple[int, ...] | None:
    return next((slot.shape[-2:] for slot in schema.slots.values() if isinstance(slot.declared, Grid)), None)


def move_parts(schema: Schema) -> dict[str, Part]:
    """With a row and a column in place of each square."""
    parts, grid = {}, grid_shape(schema)
    for name, part in _parts(schema.moves).items():
        is_square = grid and part.labels == tuple(map(str, range(grid[0] * grid[1])))
        if grid and is_square and (name.endswith(_SQUARES) or name.startswith("entry_")):
            for axis, size, index in zip((ROW, COLUMN), grid, np.divmod(part.index, grid[1]), strict=True):
                parts[f"{name}_{axis}"] = Part(
                    tuple(map(str, range(size))), np.where(part.index < 0, -1, index)
                )
        else:
            parts[name] = part
    return parts


def rearranged(parts: Mapping[str, Part], changed: Mapping[str, np.ndarray]) -> np.ndarray | None:
    """(A,): what each move becomes when some of its parts change. None if one becomes no move."""
    before = np.stack([part.index for part in parts.values()], axis=1).tolist()
    after = np.stack([changed.get(name, part.index) for name, part in parts.items()], axis=1).tolist()
    places = {tuple(row): place for place, row in enumerate(before)}
    found = [
        at if old == new else places.get(tuple(new), -1)
        for at, (old, new) in enumerate(zip(before, after, strict=True))
    ]
    return None if -1 in found else np.array(found, np.int32)


def moves_of_actions(schema: Schema) -> np.ndarray:
    """(S, A): the move that each seat makes by each action."""
    parts, seats = _parts(schema.moves), schema.num_seats
    turned = {name: part.index for name, part in parts.items() if is_by_seat(name, part.labels, seats)}
    tables = [
        rearranged(
            parts, {name: np.where(index < 0, -1, (index + seat) % seats) for name, index in turned.items()}
        )
        for seat in range(seats * bool(turned))
    ]
    if tables and all(each is not None for each in tables):
        return np.array(tables, np.int32)
    return np.tile(np.arange(len(schema.moves), dtype=np.int32), (seats, 1))


def card_moves(
    schema: Schema, blocks: Sequence[Block], compared: Mapping[str, list[str]]
) -> CardMoves | None:
    moves, named = schema.moves, {block.name: block for block in blocks}
    for stock in schema.decks:
        deck, places = stock.deck, {name: place for place, name in enumerate(stock.deck.names)}
        part = next((each for each in moves.parts.values() if places.keys() >= {*each.kind.names}), None)
        hand = (
            schema.hand
            if schema.hand and schema.hand.plan is stock.plan and schema.hand.name in named
            else None
        )
        if not (hand or (part and not schema.hand)):
            continue
        card = (
            np.array([*map(places.get, part.kind.names), -1])[part.index] if part else np.full(len(moves), -1)
        )
        sets = np.full((len(moves), max(map(len, moves.places), default=0)), -1)
        for action, own in enumerate(moves.places):
            sets[action, : len(own)] = own[::-1]
        parts = {CARD: Part(deck.names, np.arange(len(deck))), **_parts(deck)}
        others = [named[name] for name in compared[stock.name]]
        return CardMoves(parts, card, sets if hand else None, hand and named[hand.name], others)
    return None


def _parts(kind: Kind) -> dict[str, Part]:
    return {name: Part(part.kind.names, part.index) for name, part in kind.parts.items()}
