"""Deals anew what a seat does not know. The result depends on nothing that is hidden from that seat.

Every deal that `could_hold` allows is equally likely. If a few plain shuffles do not fit, each card is placed
in proportion to the deals that can follow. Those are counted by dynamic programming.
"""

import functools
from typing import Any

import numpy as np
from numba import cfunc, types
from numba.np.numpy_support import carray

from ...core.compiling import njit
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
    random_below,
    random_share,
    sort,
)
from .driver import Failure, room_for_moves, seed_chance
from .fields import EVERYONE, NOBODY

MOST_COUNTS = 4_000_000  # Entries in the table of counts: about the product of the hands' sizes.
_SHUFFLES, _SHUFFLES_IF_TOO_MANY = 4, 20_000  # Plain shuffles are tried first.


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
    code = _arrange(cells, cards[:count], room, allowed)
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


@njit(cache=True, nogil=True)
def _arrange(cells: np.ndarray, cards: np.ndarray, room: np.ndarray, allowed: np.ndarray) -> int:
    """Puts the cards in order, bin after bin."""
    strides, size = np.empty(len(room), np.int64), 1
    for each in range(len(room)):
        strides[each], size = size, min(size * (room[each] + 1), MOST_COUNTS + 1)
    for _ in range(_SHUFFLES if size <= MOST_COUNTS else _SHUFFLES_IF_TOO_MANY):
        if _shuffle_fits(cells, cards, room, allowed):
            return 0
    if size > MOST_COUNTS:
        return calls.TOO_MANY_DEALS
    ways = _count_deals(cards, room, allowed, strides, size)
    if not ways[-1]:
        return calls.NO_DEAL
    order, left, state, ends = cards.copy(), room.copy(), size - 1, np.cumsum(room)
    for index in range(len(cards) - 1, -1, -1):
        draw, chosen = random_share(cells) * ways[state], 0
        for each in range(len(room)):
            if left[each] and allowed[each, order[index]] and ways[state - strides[each]] and draw >= 0:
                draw, chosen = draw - ways[state - strides[each]], each
        cards[ends[chosen] - left[chosen]] = order[index]
        left[chosen], state = left[chosen] - 1, state - strides[chosen]
    first = 0
    for end in ends:
        for index in range(first, end):
            other = first + random_below(cells, index - first + 1)
            cards[index], cards[other] = cards[other], cards[index]
        first = end
    return 0


@njit(cache=True, nogil=True)
def _shuffle_fits(cells: np.ndarray, cards: np.ndarray, room: np.ndarray, allowed: np.ndarray) -> bool:
    index = 0
    for each in range(len(room)):
        for _ in range(room[each]):
            other = index + random_below(cells, len(cards) - index)
            cards[index], cards[other] = cards[other], cards[index]
            if not allowed[each, cards[index]]:
                return False
            index += 1
    return True


@njit(cache=True, nogil=True)
def _count_deals(
    cards: np.ndarray, room: np.ndarray, allowed: np.ndarray, strides: np.ndarray, size: int
) -> np.ndarray:
    """For each count of cards in each bin: the ways to deal that many of the first cards so."""
    ways, held, dealt = np.zeros(size), np.zeros(len(room), np.int64), 0
    ways[0] = 1
    for state in range(1, size):
        for each in range(len(room)):  # An odometer.
            if held[each] < room[each]:
                held[each], dealt = held[each] + 1, dealt + 1
                break
            held[each], dealt = 0, dealt - held[each]
        for each in range(len(room)):
            if held[each] and allowed[each, cards[dealt - 1]]:
                ways[state] += ways[state - strides[each]]
    return ways
