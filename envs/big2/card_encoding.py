"""Our encoding: shorter than the original's, and it tells of every card that has been played."""

import numpy as np

from ...core.compiling import njit
from ..bits import at_least, count, write_bits
from .actions import HAND_SIZE
from .cards import DECK, KIND_STEP, PAIR, of_rank, strength
from .rules import SEATS

HAND, UNSEEN = slice(0, 52), slice(52, 104)  # One feature for each card.
_GROUPS = 3 * 13  # For each rank: at least one card, two, three.
_OPPONENT = HAND_SIZE + 8  # At least 1..13 cards left; has played each kind above a single.
_TO_BEAT = 10 + 13 + 4 + 3  # Kind (the first is control); rank at least; suit; passes.
SIZE = 2 * 52 + 2 * _GROUPS + (SEATS - 1) * _OPPONENT + _TO_BEAT
CRITIC_SIZE = (SEATS - 1) * (52 + _GROUPS)


@njit(cache=True)
def observe(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R,) states and seats -> (R, SIZE) uint8."""
    observations = np.zeros((len(states), SIZE), np.uint8)
    for row in range(len(states)):
        state, seat, features = states[row], seats[row], observations[row]
        hand = state.hand[seat]
        unseen = DECK ^ hand
        for other in range(SEATS):
            unseen ^= state.played[other]
        at = write_bits(features, 0, hand, 52)
        at = write_bits(features, at, unseen, 52)
        at = _write_groups(features, at, hand)
        at = _write_groups(features, at, unseen)
        for offset in range(1, SEATS):
            other = (seat + offset) % SEATS
            at = write_bits(features, at, at_least(count(state.hand[other])), HAND_SIZE)
            at = write_bits(features, at, state.kinds_played[other] >> PAIR, 8)
        kind, card = divmod(strength(state.to_beat), KIND_STEP)
        at = write_bits(features, at, 1 << kind, 10)
        if kind:
            at = write_bits(features, at, at_least(card // 4 + 1), 13)
            at = write_bits(features, at, 1 << card % 4, 4)
            write_bits(features, at, 1 << state.passes, 3)
    return observations


@njit(cache=True)
def other_hands(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R,) states and seats -> (R, CRITIC_SIZE) uint8, for a critic's eyes only."""
    views = np.zeros((len(states), CRITIC_SIZE), np.uint8)
    for row in range(len(states)):
        at = 0
        for offset in range(1, SEATS):
            hand = states[row].hand[(seats[row] + offset) % SEATS]
            at = _write_groups(views[row], write_bits(views[row], at, hand, 52), hand)
    return views


@njit(cache=True, inline="always")
def _write_groups(features: np.ndarray, start: int, cards: int) -> int:
    for rank in range(13):
        held = count(of_rank(cards, rank))
        for size in range(3):
            features[start + 13 * size + rank] = held > size
    return start + _GROUPS
