"""Moves as text ("pass", "7D 7C"), and `move` requests."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.errors import SparringError
from ..deck import Deck, is_word, read_hand_and_moves
from . import rules
from .actions import HAND_SIZE, action_of
from .cards import DECK, RANKS, SUITS, strength

CARDS = Deck(
    [rank + suit for rank in RANKS for suit in SUITS], f"a rank ({RANKS}), then a suit ({SUITS})", ("10", "T")
)
_MOST_MOVES = 52 * rules.SEATS  # At least one move in four sheds a card.


def write_cards(cards: int) -> str:
    return CARDS.write_set(cards) or "pass"


def read_move(move: Any) -> int:
    if not isinstance(move, str) or not move.strip():
        raise SparringError(f'A move looks like "pass" or "7D 7C", not {move!r}.')
    return 0 if is_word(move, "pass") else CARDS.read_set(move.split())


def read_request(request: Mapping[str, Any]) -> np.ndarray:
    """Replays a request's moves. The cards that the mover cannot see are dealt arbitrarily."""
    hand, moves = read_hand_and_moves(request, _MOST_MOVES)
    plays = [read_move(move) for move in moves]
    if plays[:1] != [1]:
        raise SparringError('"moves" must start with "3D", which opens every game.')
    states = rules.start(_deal_to_fit(CARDS.read_set(hand), plays))
    for number, cards in enumerate(plays[1:], start=2):
        action = action_of(states["hand"][0, states["mover"][0]], cards)
        if action < 0 or not rules.legal_masks(states)[0, action]:
            reason = _why_illegal(cards, int(states["to_beat"][0]))
            raise SparringError(f"Move {number} ({write_cards(cards)}) {reason}.")
        _, over = rules.play(states, np.array([action], np.int32))
        if over[0]:
            raise SparringError(f"The game ended at move {number}.")
    return states


def _deal_to_fit(held: int, plays: list[int]) -> np.ndarray:
    """(1, SEATS) opening hands in which each seat has the cards that it went on to play."""
    mover, unseen = len(plays) % rules.SEATS, DECK ^ held
    hands = [held if seat == mover else 0 for seat in range(rules.SEATS)]
    for index, cards in enumerate(plays):
        if cards & ~unseen:
            where = "is still in the hand" if cards & held else "was played before"
            clash = cards & held or cards & ~unseen
            raise SparringError(f"Move {index + 1} plays {write_cards(clash)}, which {where}.")
        hands[index % rules.SEATS] |= cards
        unseen ^= cards
    if hands[mover].bit_count() != HAND_SIZE:
        played = (hands[mover] ^ held).bit_count()
        raise SparringError(
            f"The mover holds {held.bit_count()} cards and has played {played}, but was dealt {HAND_SIZE}."
        )
    if max(hand.bit_count() for hand in hands) > HAND_SIZE:
        raise SparringError(f"One seat plays more than {HAND_SIZE} cards in these moves.")
    for seat in range(rules.SEATS):
        while hands[seat].bit_count() < HAND_SIZE:
            hands[seat] |= unseen & -unseen
            unseen &= unseen - 1
    return np.array([hands], np.int64)


def _why_illegal(cards: int, to_beat: int) -> str:
    if not cards:
        return "is not allowed: a player with control must play"
    if not strength(cards):
        return "is no single, pair, triple, two pairs, four of a kind, straight, flush or full house"
    return f"does not beat {write_cards(to_beat)}"
