"""Dealing, passing, tricks and scoring, for a batch of games. A card is 15 x colour + value - 1."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..bits import count, highest
from ..chance import below, scramble, shuffled

SEATS, CARDS, COLOUR_SIZE, PASSED_EACH = 4, 60, 15, 2
BLUE, GREEN, RED, YELLOW = range(4)
NO_COLOUR = -1
DECK = (1 << CARDS) - 1
NUMBERS = (1 << 14) - 1  # Of one colour: all but its joker.
JOKERS = sum(1 << COLOUR_SIZE * colour + 14 for colour in range(4))
BLUE_11, GREEN_11, RED_11, YELLOW_11 = (1 << COLOUR_SIZE * colour + 10 for colour in range(4))
GREEN_12 = GREEN_11 << 1
PLAIN_REDS = NUMBERS << COLOUR_SIZE * RED ^ RED_11

STATE = np.dtype(
    [
        ("hand", np.int64, (SEATS,)),
        ("pile", np.int64, (SEATS,)),  # Taken in tricks.
        ("passed", np.int64, (SEATS,)),
        ("voids", np.int64, (SEATS,)),  # A bit for each colour that a seat has failed to follow.
        ("trick", np.int64),
        ("led", np.int64),  # The trick's colour.
        ("taker", np.int64),  # Who takes the trick as it stands.
        ("to_pass", np.int64),  # Cards that all seats together have still to choose.
        ("direction", np.int64),  # Passed cards go this many seats on; 0 without passing.
        ("mover", np.int64),
    ]
)


def new_states(tables: int) -> np.ndarray:
    states = np.zeros(tables, STATE)
    states["led"] = NO_COLOUR
    return states


@njit(cache=True)
def deal(states: np.ndarray, seeds: np.ndarray, passing: bool) -> None:
    """With passing, the seed also picks the direction and who leads. Without it, seat 0 leads."""
    for table in range(len(states)):
        state = states[table]
        for place, card in enumerate(shuffled(seeds[table], CARDS)):
            state.hand[place % SEATS] |= 1 << card
        if passing:
            direction, state.mover = divmod(below(scramble(seeds[table] + np.uint64(1)), 3 * SEATS), SEATS)
            state.direction, state.to_pass = direction + 1, SEATS * PASSED_EACH


@njit(cache=True)
def of_colour(cards: int, colour: int) -> int:
    """Without the joker, which has no colour in play."""
    return cards & NUMBERS << COLOUR_SIZE * colour


@njit(cache=True)
def points(pile: int) -> int:
    reds = count(pile & PLAIN_REDS) * (2 if pile & RED_11 else 1)
    greens = 0 if pile & BLUE_11 else 5 * count(pile & GREEN_11) + 10 * count(pile & GREEN_12)
    return 5 * count(pile & YELLOW_11) - reds - greens


@njit(cache=True)
def legal_cards(state: Any) -> int:
    hand = state.hand[state.mover]
    following = 0 if state.led == NO_COLOUR else of_colour(hand, state.led)
    return following | hand & JOKERS if following else hand


@njit(cache=True)
def would_take(state: Any, card: int) -> bool:
    """Whether a card, played now, beats the trick so far. Four jokers go to the leader."""
    if JOKERS >> card & 1:
        return state.trick == 0
    if state.led == NO_COLOUR:
        return True
    return card // COLOUR_SIZE == state.led and card > highest(of_colour(state.trick, state.led))


@njit(cache=True)
def play(states: np.ndarray, cards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives the (T, SEATS) change in each pile's score, the original's count of it, and (T,) game over.

    The original lets a red or blue 11 act only on its own trick and later ones.
    """
    gains, trick_points = np.zeros((2, len(states), SEATS), np.float32)
    over = np.zeros(len(states), np.bool_)
    for table in range(len(states)):
        state = states[table]
        state.hand[state.mover] &= ~(1 << cards[table])
        if state.to_pass:
            _pass_card(state, cards[table])
            continue
        _add_to_trick(state, cards[table])
        if count(state.trick) == SEATS:
            taker, pile = state.taker, state.pile[state.taker]
            gains[table, taker] = points(pile | state.trick) - points(pile)
            trick_points[table, taker] = points(state.trick | pile & (RED_11 | BLUE_11))
            state.pile[taker] |= state.trick
            state.trick, state.led, state.mover = 0, NO_COLOUR, taker
            over[table] = (state.pile[0] | state.pile[1] | state.pile[2] | state.pile[3]) == DECK
    return gains, trick_points, over


@njit(cache=True)
def _pass_card(state: Any, card: int) -> None:
    state.passed[state.mover] |= 1 << card
    state.mover = (state.mover + 1) % SEATS
    state.to_pass -= 1
    if state.to_pass == 0:
        for seat in range(SEATS):
            state.hand[(seat + state.direction) % SEATS] |= state.passed[seat]


@njit(cache=True)
def _add_to_trick(state: Any, card: int) -> None:
    if would_take(state, card):
        state.taker = state.mover
    if not JOKERS >> card & 1:
        if state.led == NO_COLOUR:
            state.led = card // COLOUR_SIZE
        elif card // COLOUR_SIZE != state.led:
            state.voids[state.mover] |= 1 << state.led
    state.trick |= 1 << card
    state.mover = (state.mover + 1) % SEATS
