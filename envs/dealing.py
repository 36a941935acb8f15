"""Deals cards into bins that each allow only some of them. Every such deal is equally likely.

If a few plain shuffles do not fit, each card is placed in proportion to the deals that can follow. Those are
counted by dynamic programming.
"""

import numpy as np

from ..core.compiling import njit
from .chance import random_below, random_share, seed_chance

NO_DEAL, TOO_MANY_DEALS = -103, -104
MOST_COUNTS = 4_000_000  # Entries in the table of counts: about the product of the hands' sizes.
_SHUFFLES, _SHUFFLES_IF_TOO_MANY = 4, 20_000


@njit(cache=True, nogil=True)
def deal_bits(seed: np.uint64, unseen: int, room: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For sets of cards as bits: the `unseen` cards, bin after bin, or none if no deal fits."""
    cells, flags = np.empty(4, np.int32), np.empty((len(room), 63), np.uint8)
    seed_chance(cells, seed)
    cards = np.array([card for card in range(63) if unseen >> card & 1], np.int64)
    for each, card in np.ndindex(flags.shape):
        flags[each, card] = allowed[each] >> card & 1
    return cards[:0] if room.sum() != len(cards) or arrange(cells, cards, room, flags) else cards


@njit(cache=True, inline="always")
def as_bits(cards: np.ndarray) -> int:
    bits = 0
    for card in cards:
        bits |= 1 << card
    return bits


@njit(cache=True, nogil=True)
def arrange(cells: np.ndarray, cards: np.ndarray, room: np.ndarray, allowed: np.ndarray) -> int:
    """Puts the cards in order, bin after bin. `allowed` is (bins, cards). `cells` give the chance."""
    strides, size = np.empty(len(room), np.int64), 1
    for each in range(len(room)):
        strides[each], size = size, min(size * (room[each] + 1), MOST_COUNTS + 1)
    for _ in range(_SHUFFLES if size <= MOST_COUNTS else _SHUFFLES_IF_TOO_MANY):
        if _shuffle_fits(cells, cards, room, allowed):
            return 0
    if size > MOST_COUNTS:
        return TOO_MANY_DEALS
    ways = _count_deals(cards, room, allowed, strides, size)
    if not ways[-1]:
        return NO_DEAL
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
