"""What the play page needs to draw a declared game for one seat."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.errors import SparringError, unknown
from ...core.layout import Part
from .engine import Engine
from .failures import explained
from .fields import EVERYONE, Grid
from .moves import LABEL
from .schema import Place, Schema, Slot
from .states import written

_OPTIONS = ("labels", "spaces", "order")


def scene_of(
    engine: Engine,
    schema: Schema,
    cells: np.ndarray,
    seat: int,
    moves: Mapping[str, int],
    parts: Mapping[str, Part],
) -> dict[str, Any]:
    """`moves` are the seat's legal ones, by name."""
    state, drawing = written(schema, cells, seat), _drawing(engine, schema, cells)
    shown = [name for name in state if drawing.get(name, {}) is not None]
    shown.sort(key=lambda name: [*drawing].index(name) if name in drawing else -1)
    forms = [list(form.parts) for form in schema.moves.forms]
    declared = {name for form in forms for name in form}
    # A card's suit and rank are no choices of their own. A square's row and column are.
    own = {name: part for name, part in parts.items() if {name, name.rpartition("_")[0]} & declared}
    return {
        "kind": "declared",
        "seats": schema.num_seats,
        "teams": schema.teams,
        "fields": [_field(schema.slots[name], state[name]) for name in shown if name in schema.slots],
        "zones": [_zone(schema.places[name], state[name]) for name in shown if name in schema.places],
        "forms": forms,
        "parts": {name: _parts(schema, own, move) for name, move in moves.items()},
        "sets": schema.hand and schema.hand.name,
        "drawing": {name: options for name, options in drawing.items() if options},
        "hasOwnRendering": "render" in schema.methods,
    }


def _parts(schema: Schema, parts: Mapping[str, Part], move: int) -> list[tuple[str, str]] | None:
    """In the order declared. None for a set of cards."""
    if move < len(schema.moves.places):
        return None
    ends = len(schema.moves.places) + np.cumsum([len(form.rows) for form in schema.moves.forms])
    order = schema.moves.forms[ends.searchsorted(move, "right")].parts
    return [
        (name, part.labels[part.index[move]])
        for declared in sorted(order, key=LABEL.__ne__)
        for name, part in parts.items()
        if part.index[move] >= 0 and declared == (name if name in order else name.rpartition("_")[0])
    ]


def _zone(place: Place, value: Any) -> dict[str, Any]:
    zone = place.declared
    return {
        "name": place.name,
        "per": zone.per,
        "hasPiles": bool(zone.piles),
        "isHand": bool(zone.per) and zone.seen_by != EVERYONE and not zone.piles,
        "isHeap": not (zone.ordered or zone.size or zone.per),  # Such as the cards that have gone.
        "value": value,
    }


def _field(slot: Slot, value: Any) -> dict[str, Any]:
    return {
        "name": slot.name,
        "kind": slot.kind,
        "per": slot.declared.per,
        "isGrid": isinstance(slot.declared, Grid),
        "axes": [{"name": name, "labels": axis.names} for name, axis in slot.declared.axes],
        "value": value,
    }


def _drawing(engine: Engine, schema: Schema, cells: np.ndarray) -> dict[str, Any]:
    """The class's own wishes. Its method sees a new game, so that nothing hidden can get into them."""
    if not callable(getattr(schema.rules, "drawing", None)):
        return {}
    try:
        drawing = json.loads(json.dumps(engine.plain.over(schema.start.copy()).drawing()))
    except Exception as error:
        raise explained(schema, error, cells, 0) from error
    if not (isinstance(drawing, dict) and all(isinstance(each, dict | None) for each in drawing.values())):
        raise SparringError(f'{schema.where("drawing")}: give a dict like {{"lid": None, "line": {{...}}}}.')
    axes = [name for slot in schema.slots.values() for name, _ in slot.declared.axes]
    known = [*schema.slots, *schema.places, *axes, *schema.moves.parts]
    for name, options in drawing.items():
        if name not in known:
            raise unknown("field, axis or part in drawing()", name, known)
        for option, value in (options or {}).items():
            if option not in _OPTIONS:
                raise unknown("option in drawing()", option, _OPTIONS)
            if not isinstance(value, list):
                raise SparringError(f"{schema.where('drawing')}: the {option} of {name} must be a list.")
    return drawing
