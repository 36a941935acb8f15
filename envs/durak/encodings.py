"""What a Durak player sees: the original's 185 features, or all that it may know."""

import numpy as np

from ...core.compiling import njit
from ..bits import at_least, count, write_bits
from .rules import CARDS, DECK, HAND_SIZE, NO_CARD, legal_moves

ACTIONS = CARDS + 1
_COUNT = 12  # Features for a number of cards.


@njit(cache=True)
def legal_masks(states: np.ndarray) -> np.ndarray:
    masks = np.zeros((len(states), ACTIONS), np.bool_)
    for row in range(len(states)):
        write_bits(masks[row], 0, legal_moves(states[row]), ACTIONS)
    return masks


@njit(cache=True)
def basic(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(R, 185) uint8: the hand, the attack, the defence, the discards and the legal actions."""
    observations = np.zeros((len(states), 5 * ACTIONS), np.uint8)
    for row in range(len(states)):
        state = states[row]
        legal = legal_moves(state) if seats[row] == state.mover else 0
        for block, cards in enumerate(
            (state.hand[seats[row]], state.attack, state.defence, state.discarded, legal)
        ):
            write_bits(observations[row], block * ACTIONS, cards, ACTIONS)
    return observations


@njit(cache=True)
def full(states: np.ndarray, seats: np.ndarray, num_seats: int) -> np.ndarray:
    """(R, size) uint8. It adds the trump, the stock, and each seat's role, count and known cards."""
    size = 5 * CARDS + 4 + _COUNT + 2 * HAND_SIZE + num_seats * (_COUNT + 2) + (num_seats - 1) * CARDS
    observations = np.zeros((len(states), size), np.uint8)
    for row in range(len(states)):
        state, seat, features = states[row], seats[row], observations[row]
        hand, at = state.hand[seat], 0
        to_beat = 0 if state.to_beat == NO_CARD else 1 << np.int64(state.to_beat)
        turned_up = state.shown & 1 << np.int64(state.stock[0]) if state.stock_size else 0
        for cards in (hand, state.attack | state.defence, to_beat, DECK & ~hand & ~state.shown, turned_up):
            at = write_bits(features, at, cards, CARDS)  # type: ignore[arg-type]
        at = write_bits(features, at, 1 << state.trump, 4)
        at = write_bits(features, at, at_least(state.stock_size), _COUNT)
        at = write_bits(features, at, at_least(count(state.attack)), HAND_SIZE)
        at = write_bits(features, at, at_least(state.limit - count(state.attack)), HAND_SIZE)
        for offset in range(num_seats):
            other = (seat + offset) % num_seats
            at = write_bits(features, at, at_least(count(state.hand[other])), _COUNT)
            features[at], features[at + 1] = other == state.attacker, other == state.defender
            at = write_bits(features, at + 2, state.hand[other] & state.shown, CARDS if offset else 0)
    return observations


@njit(cache=True)
def other_hands(states: np.ndarray, seats: np.ndarray, num_seats: int) -> np.ndarray:
    """(R, size) uint8, for a critic's eyes only."""
    views = np.zeros((len(states), (num_seats - 1) * CARDS), np.uint8)
    for row in range(len(states)):
        for offset in range(1, num_seats):
            write_bits(
                views[row], (offset - 1) * CARDS, states[row].hand[(seats[row] + offset) % num_seats], CARDS
            )
    return views
