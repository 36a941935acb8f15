"""What seeded random games show of a declared game, and its declaration does not."""

import inspect
from types import CodeType, FunctionType
from typing import NamedTuple

import numpy as np

from .cells import FIRST, IS_FRESH, KNOWN_SHIFT, PILES, TOTAL, TURN, VIEWERS, about
from .engine import Engine
from .fields import EVERYONE, NOBODY
from .schema import Schema

_TABLES, _STEPS = 8, 256  # An observation's layout depends on these, so they must never change.


class Survey(NamedTuple):
    largest: dict[str, int]  # By zone: the most cards that a pile held when a seat was to move.
    half_known: set[str]  # The zones where a seat may know a card, though it does not see the pile.
    hidden_information: bool
    chance_at_start: bool
    chance_later: bool
    usual_moves: float  # The mean number of legal ones.


def surveyed(engine: Engine) -> Survey:
    schema = engine.schema
    states = np.stack([each.copy() for _, each in engine.walk(_TABLES, _STEPS)])  # (steps, tables, C)
    flat, largest, half_known = states.reshape(-1, states.shape[2]), {}, set()
    declared = [each.declared for each in (*schema.slots.values(), *schema.places.values())]
    is_hidden = "play_all" in schema.methods or any(
        each.seen_by not in (EVERYONE, NOBODY) for each in declared
    )
    shows = _mentions(schema, {"show", "show_all"})
    for name, place in schema.places.items():
        plan = place.plan
        ends = np.pad(flat[:, plan[FIRST] :][:, : plan[PILES]], [(0, 0), (1, 0)])
        knowers = flat[:, plan[FIRST] + plan[PILES] :][:, : plan[TOTAL]] >> KNOWN_SHIFT
        largest[name], at = int(np.diff(ends)[:, place.piles].max()), np.arange(plan[TOTAL])
        for pile in place.piles:
            own = knowers[(ends[:, pile, None] <= at) & (at < ends[:, pile + 1, None])]
            is_hidden |= bool(((own != 0) & (own != schema.everyone)).any())
            if (own != about(plan, pile, VIEWERS)).any() or (shows and len(own)):
                half_known.add(name)
    is_fresh, chance = states[1:, :, IS_FRESH] != 0, states[:, :, :TURN]
    later = bool(((chance[1:] != chance[:-1]).any(axis=2) & ~is_fresh).any()) or "chance" in schema.methods
    at_start = bool((states[0, :, TURN:] != states[0, 0, TURN:]).any())
    usual = float(engine.legal(flat[::7].copy()).sum(axis=1).mean())
    return Survey(largest, half_known, is_hidden and schema.num_seats > 1, at_start, later, usual)


def _mentions(schema: Schema, names: set[str]) -> bool:
    """Whether the class's methods, or the functions that they name, use one of these attributes."""
    own = [each for base in schema.rules.__mro__ for each in vars(base).values()]
    pending, seen = [each for each in own if isinstance(each, FunctionType)], set()
    while pending:
        function = inspect.unwrap(pending.pop())
        if function in seen or function.__module__.startswith(__package__ or ""):
            continue
        seen.add(function)
        used = _names_in(function.__code__)
        if used & names:
            return True
        pending += [each for name in used if isinstance(each := function.__globals__.get(name), FunctionType)]
    return False


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(
        *(_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    )
