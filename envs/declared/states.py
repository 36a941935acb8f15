"""What a seat knows of a state, as JSON by the fields' own names, and as text."""

import math
from typing import Any

import numpy as np

from . import views
from .cells import CARD, KNOWN_SHIFT, VIEWERS, about, bounds
from .fields import EVERYONE, NOBODY, Grid, Seat
from .kinds import Item
from .schema import Place, Schema, Slot


def request_of(schema: Schema, cells: np.ndarray, seat: int) -> dict[str, Any]:
    return {"state": written(schema, cells, seat)} | ({"seat": seat} if "play_all" in schema.methods else {})


def written(schema: Schema, cells: np.ndarray, seat: int | None) -> dict[str, Any]:
    """With no `seat`, all of it. A field that the seat does not see is left out, or null for that owner."""
    state = {name: _zone(cells.data, place, seat) for name, place in schema.places.items()}
    for name, slot in schema.slots.items():
        seen = [seat is None or bool(viewers >> seat & 1) for viewers in slot.viewers]
        if any(seen):
            values = _nested([_json(cells.data, slot, at) for at in range(slot.size)], slot.shape)
            is_owned = slot.declared.per is not None
            state[name] = (
                [v if s else None for v, s in zip(values, seen, strict=True)] if is_owned else values
            )
    return state


def rendered(schema: Schema, cells: np.ndarray, seat: int) -> str:
    lines = [f"You are seat {seat}."] * (schema.num_seats > 1)
    for name, value in written(schema, cells, seat).items():
        item = schema.slots.get(name) or schema.places[name]
        per = item.declared.per
        if isinstance(item, Slot) and per and not item.declared.axes and item.declared.seen_by == EVERYONE:
            lines.append(f"{name} by {per}:{','.join(_field_text(item, each) for each in value)}")
            continue
        owned = (
            [(f"{name} of {per} {owner}", each) for owner, each in enumerate(value)]
            if per
            else [(name, value)]
        )
        for title, each in owned:
            if isinstance(item, Place):
                piles = each if item.declared.piles else [each]
                lines += [f"{title}: {' | '.join(map(_pile_text, piles))}"] * any(piles)
            elif each is not None or not per:
                lines.append(f"{title}:{_field_text(item, each)}")
    return "\n".join(lines)


def _json(cells: Any, slot: Slot, at: int) -> Any:
    value = views.read(cells, slot, slot.first + at)
    return value.name if isinstance(value, Item) else value


def _zone(cells: Any, place: Place, seat: int | None) -> Any:
    """A pile that the seat does not see is its size or, if it knows some cards, a list with nulls."""
    piles = []
    for pile in place.piles:
        held = cells[slice(*bounds(cells, place.plan, pile))].tolist()
        known = [seat is None or each >> KNOWN_SHIFT + seat & 1 for each in held]
        names = [
            place.deck.names[each & CARD] if own else None for each, own in zip(held, known, strict=True)
        ]
        if not place.declared.ordered:  # Where a known card lies in a sorted pile would tell of the others.
            names.sort(key=lambda name: name is None)
        is_seen = seat is None or about(place.plan, pile, VIEWERS) >> seat & 1
        piles.append(names if is_seen or any(known) else len(names))
    return _nested(piles, place.shape)


def _nested(flat: list[Any], shape: tuple[int, ...]) -> Any:
    if not shape:
        return flat[0]
    step = math.prod(shape[1:])
    return [_nested(flat[at : at + step], shape[1:]) for at in range(0, len(flat), step)]


def _pile_text(pile: Any) -> str:
    return f"{pile} unseen" if isinstance(pile, int) else " ".join(name or "?" for name in pile) or "-"


def _field_text(slot: Slot, value: Any) -> str:
    """A table, if it has two axes."""

    def word(each: Any) -> str:
        if isinstance(each, list):
            return f"[{' '.join(map(word, each))}]"
        if isinstance(each, bool):
            return ("x" if each else ".") if slot.declared.axes else "yes" if each else "no"
        return "." if each is None or (isinstance(slot.cell, Seat) and each == NOBODY) else str(each)

    axes = [kind for _, kind in slot.declared.axes]
    if len(axes) < 2:
        named = axes and axes[0].is_named
        words = (
            [f"{name} {word(each)}," for name, each in zip(axes[0].names, value, strict=True)]
            if named
            else []
        )
        return " " + (" ".join(words).rstrip(",") or (" ".join(map(word, value)) if axes else word(value)))
    rows = [[name, *map(word, row)] for name, row in zip(axes[0].names, value, strict=True)]
    if isinstance(slot.declared, Grid) or axes[1].is_named:
        rows.insert(0, ["", *axes[1].names])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("\n  " + " ".join(map(str.rjust, row, widths)) for row in rows)
