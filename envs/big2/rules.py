"""Dealing, legal moves, playing and scoring, for a batch of games."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..bits import count, lowest
from ..chance import shuffled
from ..dealing import as_bits, deal_bits
from .actions import NUM_ACTIONS, PASS, action_of, cards_of
from .cards import DECK, KIND_STEP, of_rank, of_suit, straight_starts, strength

SEATS = 4
STATE = np.dtype(
    [
        ("hand", np.int64, (SEATS,)),
        ("played", np.int64, (SEATS,)),
        ("kinds_played", np.int64, (SEATS,)),  # One bit for each kind that a seat has ever played.
        ("to_beat", np.int64),  # The last play, or no cards when the mover has control.
        ("passes", np.int64),  # Since that play.
        ("mover", np.int64),
    ]
)
_MOST_GROUPS = 19  # Three fours of a kind hold 18 pairs.


@njit(cache=True)
def deal(seeds: np.ndarray) -> np.ndarray:
    """(T,) seeds -> (T, SEATS) hands."""
    hands = np.zeros((len(seeds), SEATS), np.int64)
    for table in range(len(seeds)):
        for place, card in enumerate(shuffled(seeds[table], 52)):
            hands[table, place % SEATS] |= 1 << card
    return hands


def start(hands: np.ndarray) -> np.ndarray:
    """(T, SEATS) hands -> (T,) states in which the 3 of diamonds has been played: that is no decision."""
    states = np.zeros(len(hands), STATE)
    states["hand"] = hands
    states["mover"] = np.argmax(hands & 1, axis=1)
    play(states, np.zeros(len(hands), np.int32))
    return states


@njit(cache=True)
def redeal(states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
    """A pass is always allowed, so the play shows only how many cards each seat holds."""
    for row in range(len(states)):
        state, unseen, room = states[row], DECK, np.zeros(SEATS, np.int64)
        for seat in range(SEATS):
            unseen &= ~(state.played[seat] | state.hand[seat] * (seat == seats[row]))
            room[seat] = count(state.hand[seat]) * (seat != seats[row])
        cards = deal_bits(seeds[row], unseen, room, np.full(SEATS, DECK))
        for seat in np.flatnonzero(room):
            state.hand[seat], cards = as_bits(cards[: room[seat]]), cards[room[seat] :]


@njit(cache=True)
def play(states: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Plays one action in each state. Returns (T, SEATS) scores and (T,) whether the game is over."""
    scores = np.zeros((len(states), SEATS), np.float32)
    over = np.zeros(len(states), np.bool_)
    for table in range(len(states)):
        state = states[table]
        seat = state.mover
        state.mover = (seat + 1) % SEATS
        if actions[table] == PASS:
            state.passes += 1
            if state.passes == SEATS - 1:
                state.to_beat = state.passes = 0
            continue
        cards = cards_of(state.hand[seat], actions[table])
        state.hand[seat] ^= cards
        state.played[seat] |= cards
        state.kinds_played[seat] |= 1 << strength(cards) // KIND_STEP
        state.to_beat, state.passes = cards, 0
        if state.hand[seat] == 0:
            over[table] = True
            for loser in range(SEATS):
                scores[table, loser] -= count(state.hand[loser])
                scores[table, seat] += count(state.hand[loser])
    return scores, over


@njit(cache=True)
def legal_masks(states: np.ndarray) -> np.ndarray:
    """(R,) states -> (R, NUM_ACTIONS) bool."""
    masks = np.zeros((len(states), NUM_ACTIONS), np.bool_)
    plays = np.empty(2 * NUM_ACTIONS, np.int64)  # A straight flush is listed twice.
    pairs, triples = np.empty(_MOST_GROUPS, np.int64), np.empty(_MOST_GROUPS, np.int64)
    for row in range(len(states)):
        state = states[row]
        hand, floor = state.hand[state.mover], strength(state.to_beat)
        masks[row, PASS] = state.to_beat != 0
        for index in range(_list_plays(hand, count(state.to_beat), plays, pairs, triples)):
            if strength(plays[index]) > floor:
                masks[row, action_of(hand, plays[index])] = True
    return masks


@njit(cache=True)
def _list_plays(hand: int, size: int, plays: np.ndarray, pairs: np.ndarray, triples: np.ndarray) -> int:
    """Writes the hand's plays of one size (0 for all) to `plays`, and returns how many there are."""
    listed = 0
    if size <= 1:
        rest = hand
        while rest:
            listed = _append(plays, listed, rest & -rest)
            rest &= rest - 1
    if size == 1:
        return listed
    num_pairs, num_triples = _list_groups(hand, 2, pairs, 0), _list_groups(hand, 3, triples, 0)
    for group in range(2, 5):
        if size in (0, group):
            listed = _list_groups(hand, group, plays, listed)
    if size in (0, 4):
        listed = _list_unions(pairs[:num_pairs], pairs[:num_pairs], True, plays, listed)
    if size in (0, 5):
        listed = _list_unions(pairs[:num_pairs], triples[:num_triples], False, plays, listed)
        for suit in range(4):
            listed = _list_subsets(of_suit(hand, suit), 5, plays, listed)
        listed = _list_straights(hand, plays, listed)
    return listed


@njit(cache=True, inline="always")
def _append(plays: np.ndarray, listed: int, cards: Any) -> int:
    plays[listed] = cards
    return listed + 1


@njit(cache=True, inline="always")
def _list_subsets(cards: int, size: int, plays: np.ndarray, listed: int) -> int:
    subset = cards if count(cards) >= size else 0
    while subset:
        if count(subset) == size:
            listed = _append(plays, listed, subset)
        subset = (subset - 1) & cards
    return listed


@njit(cache=True)
def _list_groups(hand: int, size: int, plays: np.ndarray, listed: int) -> int:
    for rank in range(13):
        listed = _list_subsets(of_rank(hand, rank), size, plays, listed)
    return listed


@njit(cache=True)
def _list_unions(
    firsts: np.ndarray, seconds: np.ndarray, ordered: bool, plays: np.ndarray, listed: int
) -> int:
    """Two groups of different ranks, the first below the second if `ordered`."""
    for first in firsts:
        for second in seconds:
            gap = lowest(second) // 4 - lowest(first) // 4
            if gap > 0 or (gap < 0 and not ordered):
                listed = _append(plays, listed, first | second)
    return listed


@njit(cache=True)
def _list_straights(hand: int, plays: np.ndarray, listed: int) -> int:
    starts = straight_starts(hand)
    while starts:
        first_rank = lowest(starts) // 4
        starts &= starts - 1
        ways = 1
        for rank in range(first_rank, first_rank + 5):
            ways *= count(of_rank(hand, rank))
        for way in range(ways):  # Its digits, in mixed radix, pick one card of each rank.
            cards, digits = 0, way
            for rank in range(first_rank, first_rank + 5):
                choices = of_rank(hand, rank)
                digits, digit = divmod(digits, count(choices))
                for _ in range(digit):
                    choices &= choices - 1
                cards |= choices & -choices
            listed = _append(plays, listed, cards)
    return listed
