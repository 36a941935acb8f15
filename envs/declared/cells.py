"""A declared game's state is one row of int32 cells. These functions run in Python and in numba alike.

The header comes first. Then come the fields, and each deck's piles. A deck's cells are the end of each pile,
and then its cards, pile after pile. A card's cell holds its number and a bit for each seat that knows it.
"""

from typing import Any

from numba.extending import register_jitable

from ..chance import Cells, random_below

MOST_SEATS = 16
MOST_HELD = 32  # Cards among which a move may choose a set.
# The header: four cells of chance, the seat to move, and whether no move has been made.
TURN, IS_FRESH, HEADER = 4, 5, 6
OVER = -9  # In TURN.
KNOWN_SHIFT = 12
CARD = (1 << KNOWN_SHIFT) - 1
# A deck's plan, in int64: its first cell, its piles, its cards and its different cards, and then each pile's
# viewers (as bits), size, whether it keeps its order, and the seat that `could_hold` speaks of (or -1).
FIRST, PILES, TOTAL, FACES, PLAN_HEADER = range(5)
VIEWERS, SIZE, ORDERED, HOLDER, PILE_ENTRIES = range(5)


@register_jitable
def about(plan: Cells, pile: int, entry: int) -> int:
    return plan[PLAN_HEADER + PILE_ENTRIES * pile + entry]


@register_jitable
def bounds(cells: Cells, plan: Cells, pile: int) -> tuple[int, int]:
    """A pile's first cell, and the one after its last."""
    ends = plan[FIRST]
    cards = ends + plan[PILES]
    return cards + (cells[ends + pile - 1] if pile else 0), cards + cells[ends + pile]


@register_jitable
def find(cells: Cells, plan: Cells, pile: int, card: int) -> int:
    """The cell of the pile's last such card, or -1."""
    low, high = bounds(cells, plan, pile)
    high -= 1
    while high >= low and cells[high] & CARD != card:
        high -= 1
    return high if high >= low else -1


@register_jitable
def transfer(
    cells: Cells, plan: Cells, source: int, at: int, target: int, chosen: bool, bottom: bool
) -> bool:
    """Moves the card in a cell, unless its target is full. Unless `chosen`, it is seen to leave its place.

    A seat that sees neither pile cannot tell which card was chosen, and forgets what it knew of the source.
    """
    low, high = bounds(cells, plan, source)
    first, last = bounds(cells, plan, target)
    if source != target and last - first >= about(plan, target, SIZE):
        return False
    moved, watchers = cells[at], about(plan, source, VIEWERS) | about(plan, target, VIEWERS)
    if chosen and high - low > 1:
        moved, settled = moved & CARD, cells[at] >> KNOWN_SHIFT
        for cell in range(low, high):
            known = cells[cell] >> KNOWN_SHIFT & watchers
            if cells[cell] & CARD == moved:  # Whoever knew of a card like it must think that this was it.
                known, settled = known & settled, settled | known
            cells[cell] = cells[cell] & CARD | known << KNOWN_SHIFT
    to = first if bottom else last
    if not about(plan, target, ORDERED):
        to = first
        while to < last and cells[to] & CARD <= moved & CARD:
            to += 1
    while at < to - 1:
        cells[at] = cells[at + 1]
        at += 1
    while at > to:
        cells[at] = cells[at - 1]
        at -= 1
    cells[at] = moved | watchers << KNOWN_SHIFT
    for pile in range(min(source, target), max(source, target)):
        cells[plan[FIRST] + pile] += 1 if target < source else -1
    return True


@register_jitable
def swap(cells: Cells, plan: Cells, one: int, other: int) -> bool:
    """Two piles change places, unless one would not fit. Nothing is chosen, so nobody forgets a card."""
    first, second = min(one, other), max(one, other)
    (low, first_end), (second_start, high) = bounds(cells, plan, first), bounds(cells, plan, second)
    growth = high - second_start - (first_end - low)
    if high - second_start > about(plan, first, SIZE) or first_end - low > about(plan, second, SIZE):
        return False
    if first == second:
        return True
    _reverse(cells, low, high)
    _reverse(cells, first_end + growth, second_start + growth)
    for pile in range(first, second):
        cells[plan[FIRST] + pile] += growth
    watchers = about(plan, first, VIEWERS) | about(plan, second, VIEWERS)
    for pile in (first, second):
        low, high = bounds(cells, plan, pile)
        _reverse(cells, low, high)
        for cell in range(low, high):
            cells[cell] |= watchers << KNOWN_SHIFT
        sort(cells, plan, pile)
    return True


@register_jitable
def _reverse(cells: Cells, low: int, high: int) -> None:
    for step in range((high - low) // 2):
        cells[low + step], cells[high - 1 - step] = cells[high - 1 - step], cells[low + step]


@register_jitable
def sort(cells: Cells, plan: Cells, pile: int) -> None:
    """Unless it keeps its order. Cards that are alike go by who knows them."""
    low, high = bounds(cells, plan, pile)
    for cell in range(low + 1, low if about(plan, pile, ORDERED) else high):
        at = cell
        while at > low and (cells[at - 1] & CARD, cells[at - 1]) > (cells[at] & CARD, cells[at]):
            cells[at - 1], cells[at], at = cells[at], cells[at - 1], at - 1


@register_jitable
def shuffle(cells: Cells, plan: Cells, pile: int) -> None:
    """Those who do not see the pile forget its cards. A sorted pile stays as it is."""
    if about(plan, pile, ORDERED):
        low, high = bounds(cells, plan, pile)
        for cell in range(low, high):
            other = low + random_below(cells, cell - low + 1)
            card = cells[cell] & CARD | about(plan, pile, VIEWERS) << KNOWN_SHIFT
            cells[cell] = cells[other]
            cells[other] = card


@register_jitable
def show(cells: Cells, plan: Cells, pile: int, at: int, seats: int) -> None:
    """In a sorted pile, a seat that already knows such a card learns nothing."""
    low, high = bounds(cells, plan, pile)
    if not about(plan, pile, ORDERED):
        for cell in range(low, high):
            if cells[cell] & CARD == cells[at] & CARD:
                seats &= ~(cells[cell] >> KNOWN_SHIFT)
    cells[at] |= seats << KNOWN_SHIFT


@register_jitable
def draw_kind(counts: Cells, cells: Cells, kinds: int) -> int:
    """Takes one thing out of a bag, and gives its kind, or -1 if it is empty."""
    total = 0
    for kind in range(kinds):
        total += counts[kind]
    if not total:
        return -1
    kind, left = 0, random_below(cells, total)
    while left >= counts[kind]:
        left -= counts[kind]
        kind += 1
    counts[kind] -= 1
    return kind


@register_jitable
def rank_of_set(cells: Cells, plan: Cells, pile: int, cards: Any, binomials: Cells, among: int) -> int:
    """The colexicographic rank of some cards' places in a sorted pile, or -1 if it does not hold them."""
    low, high = bounds(cells, plan, pile)
    places = 0
    for card in cards:
        at = low
        while at < high and (cells[at] & CARD != card or places >> (at - low) & 1):
            at += 1
        if at == high or at - low >= among:
            return -1
        places |= 1 << (at - low)
    rank = count = 0
    for place in range(among):
        if places >> place & 1:
            count += 1
            rank += binomials[place * (MOST_HELD + 1) + count]
    return rank
