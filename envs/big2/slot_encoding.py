"""The original's 412 binary features: one slot for each held card, three opponents, and the play to beat."""

import numpy as np

from ...core.compiling import njit
from ..bits import count, lowest, write_bits
from .actions import HAND_SIZE
from .cards import (
    FLUSH,
    FOUR_OF_A_KIND,
    FULL_HOUSE,
    KIND_STEP,
    PAIR,
    STRAIGHT,
    STRAIGHT_FLUSH,
    TWO_PAIRS,
    of_rank,
    of_suit,
    straight_starts,
    strength,
)
from .rules import SEATS

SIZE = 412
_SLOT, _OPPONENT = 22, 27  # Features for each.
_OPPONENTS, _HIGH_CARDS, _RANK, _SUIT, _CONTROL, _PASSES = 286, 367, 383, 396, 400, 409
_QUEEN_OF_DIAMONDS, _ACE_OF_DIAMONDS = 36, 44


@njit(cache=True)
def observe(states: np.ndarray, seats: np.ndarray, straight_quirk: bool) -> np.ndarray:
    """(R,) states and seats -> (R, SIZE) uint8.

    With `straight_quirk`, a plain straight also reads as a full house of its middle rank. The original did
    that by mistake, and weights that were trained there depend on it.
    """
    observations = np.zeros((len(states), SIZE), np.uint8)
    for row in range(len(states)):
        state, seat, features = states[row], seats[row], observations[row]
        _write_hand(features, state.hand[seat])
        played = state.played[seat]
        for offset in range(1, SEATS):
            other, start = (seat + offset) % SEATS, _OPPONENTS + _OPPONENT * (offset - 1)
            played |= state.played[other]
            if state.hand[other]:
                features[start + count(state.hand[other]) - 1] = 1
            write_bits(features, start + HAND_SIZE, state.played[other] >> _ACE_OF_DIAMONDS, 8)
            kinds = _shown_kinds(state.kinds_played[other], straight_quirk)
            # The two four-card kinds share a feature here, and singles have none.
            small, large = kinds & (2 << TWO_PAIRS) - 1, kinds >> FOUR_OF_A_KIND << TWO_PAIRS
            write_bits(features, start + HAND_SIZE + 8, (small | large) >> PAIR, 6)
        write_bits(features, _HIGH_CARDS, played >> _QUEEN_OF_DIAMONDS, 16)
        _write_play_to_beat(features, state.to_beat, state.passes, straight_quirk)
    return observations


@njit(cache=True, inline="always")
def _write_hand(features: np.ndarray, hand: int) -> None:
    starts = straight_starts(hand)
    in_straight = starts | starts << 4 | starts << 8 | starts << 12 | starts << 16
    rest, slot = hand, 0
    while rest:
        rank, suit = lowest(rest) >> 2, lowest(rest) & 3
        same_rank = count(of_rank(hand, rank))
        features[slot + rank] = features[slot + 13 + suit] = 1
        features[slot + 17] = same_rank >= 2
        features[slot + 18] = same_rank >= 3
        features[slot + 19] = same_rank == 4
        features[slot + 20] = of_rank(in_straight, rank) != 0
        features[slot + 21] = count(of_suit(hand, suit)) >= 5
        rest &= rest - 1
        slot += _SLOT


@njit(cache=True, inline="always")
def _write_play_to_beat(features: np.ndarray, cards: int, passes: int, straight_quirk: bool) -> None:
    if cards == 0:
        features[_CONTROL] = 1
        return
    kind, card = divmod(strength(cards), KIND_STEP)
    if straight_quirk and kind == STRAIGHT:
        features[_RANK + card // 4 - 2] = 1
    else:
        features[_RANK + card // 4] = 1
        features[_SUIT + card % 4] = kind != FULL_HOUSE
    write_bits(features, _CONTROL, _shown_kinds(1 << kind, straight_quirk), 9)
    features[_PASSES + passes] = 1


@njit(cache=True)
def _shown_kinds(kinds: int, straight_quirk: bool) -> int:
    if straight_quirk and kinds >> STRAIGHT & 1:
        kinds |= 1 << FULL_HOUSE
    if kinds >> STRAIGHT_FLUSH & 1:
        kinds = kinds ^ 1 << STRAIGHT_FLUSH | 1 << STRAIGHT | 1 << FLUSH
    return kinds
