"""Dealing, attacking, defending and drawing, for a batch of games. A card is 4 x (value - 6) + suit."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..bits import count, lowest
from ..chance import scramble, shuffled
from ..dealing import as_bits, deal_bits

CARDS, HAND_SIZE, MOST_SEATS = 36, 6, 6
NO_CARD = CARDS  # As an action: pass when attacking, take when defending.
DECK = (1 << CARDS) - 1
HEARTS = 0x111111111  # Suit 0.
GOING_OUT, HOLDING_OFF, TAKING = 30, 1, -1  # The original's rewards.

STATE = np.dtype(
    [
        ("hand", np.int64, (MOST_SEATS,)),
        ("shown", np.int64),  # Cards that all have seen: those played, and the turned-up trump.
        ("attack", np.int64),
        ("defence", np.int64),
        ("discarded", np.int64),
        ("stock", np.int8, (CARDS,)),  # Drawn from the end, so that place 0 is the bottom.
        *[(name, np.int32) for name in ("stock_size", "seats", "trump", "to_beat", "limit")],
        *[(name, np.int32) for name in ("attacker", "defender", "mover")],
    ],
    align=True,
)


@njit(cache=True)
def deal(states: np.ndarray, seeds: np.ndarray, seats: int, turned_up: bool) -> None:
    """Deals into zeroed states, again while a hand has five of a suit. The lowest trump attacks first."""
    for table in range(len(states)):
        state, seed = states[table], seeds[table]
        state.seats = seats
        while True:
            state.stock[:], state.stock_size, state.hand[:] = shuffled(seed, CARDS), CARDS, 0
            for seat in range(seats):
                _draw(state, seat)
            if not _has_five_of_a_suit(state):
                break
            seed = scramble(~seed + np.uint64(1))
        if turned_up:
            state.trump, state.shown = state.stock[0] % 4, 1 << np.int64(state.stock[0])
        first, lowest_trump = 0, CARDS
        for seat in range(seats):
            trumps = state.hand[seat] & HEARTS << state.trump
            if trumps and lowest(trumps) < lowest_trump:
                first, lowest_trump = seat, lowest(trumps)
        start_round(state, first)


@njit(cache=True)
def redeal(states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
    """Cards that all have seen stay where they are: in a hand that took them, or under the stock."""
    for row in range(len(states)):
        state, room = states[row], np.zeros(MOST_SEATS + 1, np.int64)
        for seat in range(state.seats):
            room[seat] = count(state.hand[seat] & ~state.shown) * (seat != seats[row])
        low = state.shown >> np.int64(state.stock[0]) & 1 if state.stock_size else 0
        room[-1], unseen = state.stock_size - low, DECK & ~state.shown & ~state.hand[seats[row]]
        cards = deal_bits(seeds[row], unseen, room, np.full(len(room), DECK))
        for seat in np.flatnonzero(room[:-1]):
            state.hand[seat] = state.hand[seat] & state.shown | as_bits(cards[: room[seat]])
            cards = cards[room[seat] :]
        state.stock[low : state.stock_size], state.stock[state.stock_size :] = cards, 0


@njit(cache=True)
def start_round(state: Any, attacker: int) -> None:
    state.attacker = state.mover = attacker
    state.defender = _next_with_cards(state, attacker + 1)
    state.limit = min(HAND_SIZE, count(state.hand[state.defender]))
    state.attack, state.defence, state.to_beat = 0, 0, NO_CARD


@njit(cache=True)
def legal_moves(state: Any) -> int:
    """A bit for each legal action."""
    hand = state.hand[state.mover]
    if state.to_beat != NO_CARD:
        suit = state.to_beat % 4
        higher = HEARTS << suit & -(2 << np.int64(state.to_beat))
        return hand & (higher if suit == state.trump else higher | HEARTS << state.trump) | 1 << NO_CARD
    if state.attack == 0:
        return hand
    table = state.attack | state.defence
    values = (table | table >> 1 | table >> 2 | table >> 3) & HEARTS
    return hand & values * 15 | 1 << NO_CARD


@njit(cache=True)
def play(states: np.ndarray, moves: np.ndarray, seats: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives (T, seats) -1 for a loser, the original's (T, seats) reward, and (T,) game over."""
    losses, shaped = np.zeros((2, len(states), seats), np.float32)
    over = np.zeros(len(states), np.bool_)
    for table in range(len(states)):
        state = states[table]
        mover = state.mover
        shaped[table, mover], round_is_over = _move(state, moves[table])
        if moves[table] != NO_CARD and state.hand[mover] == 0 and state.stock_size == 0:
            shaped[table, mover] = GOING_OUT
        if round_is_over:
            over[table] = _end_round(state)
        if over[table]:
            for seat in range(seats):
                losses[table, seat] = -1 if state.hand[seat] else 0
    return losses, shaped, over


@njit(cache=True)
def _move(state: Any, move: int) -> tuple[int, bool]:
    """Returns the original's reward, and whether the round is over."""
    defending = state.to_beat != NO_CARD
    if move == NO_CARD:
        return (
            (TAKING, True)
            if defending
            else (0, not _ask_for_more(state, (state.mover - state.attacker) % state.seats + 1))
        )
    card = 1 << np.int64(move)
    state.hand[state.mover] ^= card
    state.shown |= card
    if not defending:
        state.attack, state.to_beat, state.mover = state.attack | card, move, state.defender
        return 0, False
    state.defence, state.to_beat = state.defence | card, NO_CARD
    if count(state.defence) == state.limit:
        return HOLDING_OFF, True
    return 0, not _ask_for_more(state, 0)


@njit(cache=True)
def _ask_for_more(state: Any, first_offset: int) -> bool:
    """Gives the turn to the next seat, going round from the attacker, that may throw a card in."""
    for offset in range(first_offset, state.seats):
        seat = (state.attacker + offset) % state.seats
        if seat != state.defender and state.hand[seat]:
            state.mover = seat
            return True
    return False


@njit(cache=True)
def _end_round(state: Any) -> bool:
    """Clears the table and draws. Returns whether the game is over."""
    taken = state.to_beat != NO_CARD
    if taken:
        state.hand[state.defender] |= state.attack | state.defence
    else:
        state.discarded |= state.attack | state.defence
    for offset in range(state.seats):
        if (state.attacker + offset) % state.seats != state.defender:
            _draw(state, (state.attacker + offset) % state.seats)
    _draw(state, state.defender)
    if np.count_nonzero(state.hand) <= 1:
        return True
    start_round(state, _next_with_cards(state, state.defender + taken))
    return False


@njit(cache=True)
def _draw(state: Any, seat: int) -> None:
    for _ in range(min(HAND_SIZE - count(state.hand[seat]), state.stock_size)):
        state.stock_size -= 1
        state.hand[seat] |= 1 << np.int64(state.stock[state.stock_size])


@njit(cache=True)
def _next_with_cards(state: Any, seat: int) -> int:
    while state.hand[seat % state.seats] == 0:
        seat += 1
    return seat % state.seats


@njit(cache=True)
def _has_five_of_a_suit(state: Any) -> bool:
    most = 0
    for seat in range(state.seats):
        for suit in range(4):
            most = max(most, count(state.hand[seat] & HEARTS << suit))
    return most >= 5
