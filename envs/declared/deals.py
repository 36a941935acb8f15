"""Deals anew what a seat does not know. The result depends on nothing that is hidden from that seat."""

import functools
from typing import Any

import numpy as np
from numba import cfunc, types
from numba.np.numpy_support import carray

from ...core.compiling import njit
from ..chance import random_below, seed_chance
from ..dealing import arrange
from . import calls
from .calls import ASK, SEATS, call
from .cells import (
    CARD,
    FACES,
    HEADER,
    HOLDER,
    KNOWN_SHIFT,
    PILES,
    TOTAL,
    TURN,
    VIEWERS,
    about,
    bounds,
    sort,
)
from .driver import Failure, room_for_moves
from .fields import EVERYONE, NOBODY


@njit(cache=True, nogil=True)
def redeal(context: np.ndarray, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> Failure:
    """Gives (R, C) states fresh chance, and a new deal for their (R,) seats."""
    for row in range(len(states)):
        seed_chance(states[row], seeds[row])
        code = deal_anew(context, states[row], seats[row])
        if code:
            return row, code
    return -1, 0


@njit(cache=True, nogil=True)
def deal_anew(context: np.ndarray, cells: np.ndarray, seat: int) -> int:
    for deck in range(context[calls.DECKS]):
        code = _deal_cards(context, cells, context[context[calls.PLANS + deck] :], seat)
        if code:
            return code
    listed = np.empty(room_for_moves(context[calls.MOVES]), np.int32)
    if context[calls.HAS_REDEAL] and call(context[ASK], calls.REDEAL, cells, seat, listed, context):
        return calls.RAISED
    if context[calls.AT_ONCE] and call(context[ASK], calls.STATUS, cells, 0, listed, context) == EVERYONE:
        for other in range(cells[TURN]):  # They have chosen, unseen.
            count = call(context[ASK], calls.LEGAL, cells, other, listed, context)
            if count < 0:
                return count
            if other != seat:
                cells[HEADER + other] = listed[random_below(cells, count)] if count else NOBODY
    return 0


@functools.cache
def deal_anew_in_c() -> Any:
    """For compiled rules and players to call."""
    signature = types.int64(types.CPointer(types.int64), types.CPointer(types.int32), types.int64)
    return cfunc(signature, cache=True)(_from_pointers)


def _from_pointers(context: Any, cells: Any, seat: int) -> int:
    return deal_anew(carray(context, 1 << 30), carray(cells, context[calls.CELLS]), seat)


@njit(cache=True, nogil=True)
def _deal_cards(context: np.ndarray, cells: np.ndarray, plan: np.ndarray, seat: int) -> int:
    """A bin is the unknown places of one seat that `could_hold` restricts. The last bin is all the rest."""
    seats, unknown = context[SEATS], np.zeros(plan[FACES], np.int64)
    room, allowed = np.zeros(seats + 1, np.int64), np.ones((seats + 1, plan[FACES]), np.uint8)
    for pile in range(plan[PILES]):
        for cell in range(*bounds(cells, plan, pile)):
            if not cells[cell] >> KNOWN_SHIFT + seat & 1:
                unknown[cells[cell] & CARD] += 1
                room[about(plan, pile, HOLDER)] += 1
    for other in range(seats):
        if room[other] and call(context[ASK], calls.COULD_HOLD, cells, other, allowed[other], context):
            return calls.RAISED
        is_free = True
        for card in range(len(unknown)):
            is_free = is_free and (allowed[other, card] != 0 or unknown[card] == 0)
        if is_free:
            room[seats], room[other] = room[seats] + room[other], 0
    cards, count = np.empty(plan[TOTAL], np.int64), 0
    for card in range(len(unknown)):
        for _ in range(unknown[card]):
            cards[count], count = card, count + 1
    code = arrange(cells, cards[:count], room, allowed)
    if code:
        return code

    taken, total = np.empty(seats + 1, np.int64), 0  # Each bin's next card.
    for each in range(seats + 1):
        taken[each], total = total, total + room[each]
    for pile in range(plan[PILES]):
        holder, (low, high) = about(plan, pile, HOLDER), bounds(cells, plan, pile)
        own = holder if holder >= 0 and room[holder] else seats
        for cell in range(low, high):
            if not cells[cell] >> KNOWN_SHIFT + seat & 1:
                cells[cell] = cards[taken[own]] | about(plan, pile, VIEWERS) << KNOWN_SHIFT
                taken[own] += 1
        sort(cells, plan, pile)
    return 0
