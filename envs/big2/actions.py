"""The 1,695 actions. Each is a set of positions in the mover's hand, sorted from low to high."""

from itertools import combinations

import numpy as np

from ...core.compiling import njit

HAND_SIZE = 13


def _could_be_a_play(positions: tuple[int, ...]) -> bool:
    """Cards of one rank lie at most three positions apart."""
    if len(positions) == 4:
        return positions[1] - positions[0] <= 3 and positions[3] - positions[2] <= 3
    return len(positions) == 5 or positions[-1] - positions[0] <= 3


POSITIONS = [
    *(
        each
        for size in range(1, 6)
        for each in combinations(range(HAND_SIZE), size)
        if _could_be_a_play(each)
    ),
    (),
]
NUM_ACTIONS = len(POSITIONS)
PASS = NUM_ACTIONS - 1

_POSITION_BITS = np.array([sum(1 << position for position in each) for each in POSITIONS], np.int16)
_ACTION_OF_BITS = np.full(1 << HAND_SIZE, -1, np.int16)
_ACTION_OF_BITS[_POSITION_BITS] = np.arange(NUM_ACTIONS)


@njit(cache=True)
def cards_of(hand: int, action: int) -> int:
    """The cards that an action plays from a hand."""
    cards, positions = 0, int(_POSITION_BITS[action])
    while positions:
        if positions & 1:
            cards |= hand & -hand
        hand &= hand - 1
        positions >>= 1
    return cards


@njit(cache=True)
def action_of(hand: int, cards: int) -> int:
    """The action that plays these cards from a hand, or -1 if there is none."""
    positions, position = 0, 1
    while hand:
        if hand & -hand & cards:
            positions |= position
        hand &= hand - 1
        position <<= 1
    return int(_ACTION_OF_BITS[positions])
