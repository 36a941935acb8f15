"""Deals anew what one seat does not know. It reads no other hand, since a request has none."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..bits import count
from ..chance import scramble, shuffled
from ..dealing import as_bits, deal_bits
from .rules import COLOUR_SIZE, DECK, PASSED_EACH, SEATS, of_colour


@njit(cache=True)
def redeal(states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> bool:
    """A seat holds none of a colour that it failed to follow, and still holds what this seat passed to it."""
    for row in range(len(states)):
        state, seat = states[row], seats[row]
        taken = state.pile[0] | state.pile[1] | state.pile[2] | state.pile[3]
        unplayed, receiver = DECK & ~taken & ~state.trick, (seat + state.direction) % SEATS
        given = 0 if state.to_pass else state.passed[seat] & unplayed
        room, allowed = np.zeros(SEATS, np.int64), np.full(SEATS, DECK)
        for other in range(SEATS):
            has_played = 0 < (state.mover - other) % SEATS <= count(state.trick)
            if other != seat:
                room[other] = (
                    COLOUR_SIZE - count(taken) // SEATS - has_played - count(given) * (other == receiver)
                )
            for colour in range(4):
                allowed[other] &= ~of_colour(DECK * (state.voids[other] >> colour & 1), colour)
        unseen = unplayed & ~state.hand[seat] & ~state.passed[seat]
        cards = deal_bits(seeds[row], unseen, np.maximum(room, 0), allowed)
        if len(cards) != room.sum() or room.min() < 0 or given & ~allowed[receiver]:
            return False
        for other in range(SEATS):
            if other != seat:
                state.hand[other] = as_bits(cards[: room[other]]) | given * (other == receiver)
                cards = cards[room[other] :]
        for other in range(SEATS):
            if other != seat:
                _guess_passed(state, other, scramble(seeds[row] + np.uint64(1 + other)))
    return True


@njit(cache=True)
def _guess_passed(state: Any, giver: int, seed: np.uint64) -> None:
    """Any of the 15 cards that a hand had are as likely. Those that have been played no longer matter."""
    done = SEATS * PASSED_EACH - state.to_pass
    passes = (done // SEATS + ((giver - state.mover + done) % SEATS < done % SEATS)) * (state.direction > 0)
    holder = giver if state.to_pass else (giver + state.direction) % SEATS
    held = np.array([card for card in range(SEATS * COLOUR_SIZE) if state.hand[holder] >> card & 1], np.int64)
    places = shuffled(seed, COLOUR_SIZE)[:passes]
    state.passed[giver] = as_bits(held[places[places < len(held)]])
    if state.to_pass:
        state.hand[giver] &= ~state.passed[giver]
