"""Cards as text ("R11", "BJ"), and `move` requests."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.errors import SparringError
from ..deck import Deck, is_word, read_hand_and_moves
from . import rules
from .rules import CARDS, COLOUR_SIZE, PASSED_EACH, SEATS

DECK = Deck(
    [f"{colour}{value}" for colour in "BGRY" for value in [*range(1, 15), "J"]],
    "a colour (BGRY), then 1 to 14, or J for its joker",
)
DIRECTIONS = ("next", "opposite", "previous")


def read_request(request: Mapping[str, Any], passing: bool) -> np.ndarray:
    """Replays the tricks. The cards that the mover cannot see are in nobody's hand."""
    hand, moves = read_hand_and_moves(request, CARDS)
    held, cards = DECK.read_set(hand), [DECK.read(move) for move in moves]
    if clash := held & DECK.read_set(moves):
        raise SparringError(f"{DECK.write_set(clash)} was played, but is still in the hand.")
    if len(cards) == CARDS:
        raise SparringError("The game is over.")

    states, movers = rules.new_states(1), []
    for card in cards:  # Who plays when does not depend on the hands.
        movers.append(int(states["mover"][0]))
        rules.play(states, np.array([card]))
    seat = int(states["mover"][0])
    _check_following(cards, movers, seat, held)
    states["hand"][0, seat] = held
    expected = COLOUR_SIZE - movers.count(seat)
    if passing:
        expected -= _read_passing(request, states[0], seat, held, tricks_began=bool(cards))
    if held.bit_count() != expected:
        raise SparringError(f"The mover should hold {expected} cards now, not {held.bit_count()}.")
    return states


def _check_following(cards: list[int], movers: list[int], seat: int, held: int) -> None:
    """Each seat held at least what it went on to play."""
    states = rules.new_states(1)
    states["hand"][0, seat] = held
    for card, mover in zip(cards, movers, strict=True):
        states["hand"][0, mover] |= 1 << card
    for number, card in enumerate(cards, start=1):
        if not rules.legal_cards(states[0]) >> card & 1:
            raise SparringError(
                f"Move {number} ({DECK.names[card]}) does not follow the colour, yet its player could."
            )
        rules.play(states, np.array([card]))


def _read_passing(request: Mapping[str, Any], state: Any, seat: int, held: int, tricks_began: bool) -> int:
    """Adds the passing to the state, and returns by how many cards it has left the hand short."""
    direction, names = request.get("direction"), request.get("passed", [])
    if not is_word(direction, *DIRECTIONS) or not isinstance(names, list) or len(names) > PASSED_EACH:
        raise SparringError(
            f'With passing, a request needs "direction" ({", ".join(DIRECTIONS)}) and "passed": '
            "the 0 to 2 cards that the mover has given away."
        )
    state["direction"] = DIRECTIONS.index(str(direction).strip().lower()) + 1
    state["passed"][seat] = passed = DECK.read_set(names)
    if passed & held:
        raise SparringError(f"{DECK.write_set(passed & held)} was passed, but is still in the hand.")
    if len(names) == PASSED_EACH:
        return 0
    if tricks_began:
        raise SparringError("Tricks begin only once two cards have been passed.")
    state["to_pass"] = SEATS * (PASSED_EACH - len(names))
    return len(names)
