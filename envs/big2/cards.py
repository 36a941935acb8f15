"""Cards, and how sets of them rank.

A card is 4 x rank + suit, so a higher number is a higher card. A set of cards is an int64 with one bit each.
"""

from ...core.compiling import njit
from ..bits import count, highest, lowest

RANKS = "3456789TJQKA2"
SUITS = "DCHS"
DECK = (1 << 52) - 1
DIAMONDS = 0x1111111111111

# Kinds of play. Among plays of one size, a later kind beats an earlier one.
NOTHING, SINGLE, PAIR, TRIPLE, TWO_PAIRS, FOUR_OF_A_KIND, STRAIGHT, FLUSH, FULL_HOUSE, STRAIGHT_FLUSH = range(
    10
)
KIND_STEP = 64  # A play's strength is KIND_STEP x its kind + the card that decides ties.


@njit(cache=True)
def of_rank(cards: int, rank: int) -> int:
    return cards & (15 << 4 * rank)


@njit(cache=True)
def of_suit(cards: int, suit: int) -> int:
    return cards & (DIAMONDS << suit)


@njit(cache=True)
def ranks_held(cards: int) -> int:
    """The diamond of each rank that `cards` has."""
    return (cards | cards >> 1 | cards >> 2 | cards >> 3) & DIAMONDS


@njit(cache=True)
def straight_starts(cards: int) -> int:
    """The diamond of each rank that begins five held ranks in a row."""
    held = ranks_held(cards)
    return held & held >> 4 & held >> 8 & held >> 12 & held >> 16


@njit(cache=True)
def strength(cards: int) -> int:
    """Orders plays of one size. It is 0 for cards that make no play."""
    size, ranks, top = count(cards), count(ranks_held(cards)), highest(cards)
    if size == 0 or size > 5:
        return 0
    if ranks == 1:
        return KIND_STEP * (size if size < 4 else FOUR_OF_A_KIND) + top
    top_group = count(of_rank(cards, top // 4))
    if size == 4 and ranks == 2 and top_group == 2:
        return KIND_STEP * TWO_PAIRS + top
    if size < 5:
        return 0
    if ranks == 2 and 2 <= top_group <= 3:
        return KIND_STEP * FULL_HOUSE + (top if top_group == 3 else lowest(cards))
    is_flush = of_suit(cards, top % 4) == cards
    if straight_starts(cards):
        return KIND_STEP * (STRAIGHT_FLUSH if is_flush else STRAIGHT) + top
    return KIND_STEP * FLUSH + top if is_flush else 0
