"""What a Witches player sees: the original's 180 features, or all that it may know."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..bits import at_least, count, highest, write_bits
from .rules import (
    BLUE_11,
    CARDS,
    COLOUR_SIZE,
    DECK,
    GREEN_11,
    GREEN_12,
    NO_COLOUR,
    PLAIN_REDS,
    RED_11,
    SEATS,
    YELLOW_11,
    legal_cards,
    of_colour,
)

BASIC_SIZE = 3 * CARDS
_SPECIALS = (BLUE_11, GREEN_11, GREEN_12, RED_11, YELLOW_11)
_POINTS = len(_SPECIALS) + 6
FULL_SIZE = 4 * CARDS + 4 * 6 + (SEATS + 1) * _POINTS + 3 * 4 + (3 + 4 + 14 + 3) + (3 + 2)
CRITIC_SIZE = (SEATS - 1) * CARDS


@njit(cache=True)
def legal_masks(states: np.ndarray) -> np.ndarray:
    masks = np.zeros((len(states), CARDS), np.bool_)
    for row in range(len(states)):
        write_bits(masks[row], 0, legal_cards(states[row]), CARDS)
    return masks


@njit(cache=True)
def basic(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R, BASIC_SIZE) uint8: the trick, the hand, and all that has been played, the trick included."""
    observations = np.zeros((len(states), BASIC_SIZE), np.uint8)
    for row in range(len(states)):
        state = states[row]
        for block, cards in enumerate((state.trick, state.hand[seats[row]], _played(state))):
            write_bits(observations[row], block * CARDS, cards, CARDS)
    return observations


@njit(cache=True)
def full(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R, FULL_SIZE) uint8. It adds who took what, who is void, how the trick stands, and the passing."""
    observations = np.zeros((len(states), FULL_SIZE), np.uint8)
    for row in range(len(states)):
        state, seat, features = states[row], seats[row], observations[row]
        hand, played, at = state.hand[seat], _played(state), 0
        for cards in (hand, DECK ^ hand ^ played, state.trick, state.passed[seat] & ~played):
            at = write_bits(features, at, cards, CARDS)
        for colour in range(4):
            at = write_bits(features, at, at_least(count(of_colour(hand, colour))), 6)
        at = _write_points(features, at, state.trick)
        for offset in range(SEATS):
            at = _write_points(features, at, state.pile[(seat + offset) % SEATS])
        for offset in range(1, SEATS):
            at = write_bits(features, at, state.voids[(seat + offset) % SEATS], 4)
        at = write_bits(features, at, at_least(count(state.trick)), 3)
        if state.led != NO_COLOUR:
            write_bits(features, at, 1 << state.led, 4)
            write_bits(
                features, at + 4, at_least(highest(of_colour(state.trick, state.led)) % COLOUR_SIZE + 1), 14
            )
            write_bits(features, at + 18, 1 << (state.taker - seat) % SEATS >> 1, 3)
        at = write_bits(features, at + 21, 1 << state.direction >> 1, 3)
        write_bits(features, at, 1 << count(state.passed[seat]) if state.to_pass else 0, 2)
    return observations


@njit(cache=True)
def other_hands(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R, CRITIC_SIZE) uint8, for a critic's eyes only."""
    views = np.zeros((len(states), CRITIC_SIZE), np.uint8)
    for row in range(len(states)):
        for offset in range(1, SEATS):
            write_bits(
                views[row], (offset - 1) * CARDS, states[row].hand[(seats[row] + offset) % SEATS], CARDS
            )
    return views


@njit(cache=True)
def _played(state: Any) -> int:
    return state.trick | state.pile[0] | state.pile[1] | state.pile[2] | state.pile[3]


@njit(cache=True)
def _write_points(features: np.ndarray, start: int, cards: int) -> int:
    for index, special in enumerate(_SPECIALS):
        features[start + index] = cards & special != 0
    return write_bits(features, start + len(_SPECIALS), at_least(count(cards & PLAIN_REDS)), 6)
