"""Cards as text ("6H", "TS"), and `move` requests."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.errors import SparringError
from ..deck import Deck, is_word, read_hand_and_moves
from ..requests import MOST_MOVES
from . import rules
from .rules import CARDS, HAND_SIZE, NO_CARD

DECK = Deck(
    [value + suit for value in "6789TJQKA" for suit in "HCDS"],
    "a value (6789TJQKA), then a suit (HCDS)",
    ("10", "T"),
)


def read_request(request: Mapping[str, Any], seats: int, turned_up: bool) -> np.ndarray:
    """Replays the moves. Unseen cards are dealt arbitrarily, and swapped in as they turn up."""
    hand, moves = read_hand_and_moves(request, MOST_MOVES)
    if turned_up and "trump" not in request:
        raise SparringError('A request needs "trump": the card that was turned up.')
    states = _any_deal(seats, DECK.read(request["trump"]) if turned_up else None)
    state = states[0]
    for number, move in enumerate(moves, start=1):
        action = NO_CARD if is_word(move, "pass", "take") else DECK.read(move)
        if action != NO_CARD and not _give_mover(state, action, keep=0):
            raise SparringError(
                f"Move {number} plays {DECK.names[action]}, which its player cannot have held."
            )
        if not rules.legal_moves(state) >> action & 1:
            raise SparringError(f"Move {number} ({move.strip()}) is not legal there.")
        if rules.play(states, np.array([action]), seats)[2][0]:
            raise SparringError(f"The game ended at move {number}.")

    held, expected = DECK.read_set(hand), int(state["hand"][state["mover"]]).bit_count()
    if len(hand) != expected:
        raise SparringError(f"The mover should hold {expected} cards now, not {len(hand)}.")
    for card in range(CARDS):
        if held >> card & 1 and not _give_mover(state, card, keep=held):
            raise SparringError(f"After these moves, the mover cannot hold {DECK.names[card]}.")
    return states


def _any_deal(seats: int, trump: int | None) -> np.ndarray:
    """Seat 0 attacks first."""
    states = np.zeros(1, rules.STATE)
    state, order = states[0], sorted(range(CARDS), key=lambda card: card != trump)
    state["seats"], state["stock"], state["stock_size"] = seats, order, CARDS - HAND_SIZE * seats
    for seat in range(seats):
        state["hand"][seat] = sum(1 << card for card in order[::-1][HAND_SIZE * seat :][:HAND_SIZE])
    if trump is not None:
        state["trump"] = trump % 4
        state["shown"] = (
            1 << trump if state["stock_size"] else 0
        )  # With six seats, anyone may have been dealt it.
    rules.start_round(state, 0)
    return states


def _give_mover(state: Any, card: int, keep: int) -> bool:
    """Swaps a card into the mover's hand for one that is neither shown nor in `keep`, if that could be so."""
    hands, mover, shown = state["hand"], state["mover"], int(state["shown"])
    if hands[mover] >> card & 1:
        return True
    spare = int(hands[mover]) & ~shown & ~keep
    if shown >> card & 1 or not spare:
        return False
    other = spare.bit_length() - 1
    hands[hands >> card & 1 == 1] ^= 1 << card | 1 << other
    hands[mover] ^= 1 << card | 1 << other
    stock = state["stock"][: state["stock_size"]]
    stock[stock == card] = other
    return True
