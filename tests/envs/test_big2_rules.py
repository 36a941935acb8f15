from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring import api
from sparring.envs.big2 import card_encoding, rules, slot_encoding
from sparring.envs.big2.actions import PASS, POSITIONS, cards_of
from sparring.envs.big2.game import Big2
from sparring.envs.big2.notation import read_move, write_cards
from tests.envs.plain_big2 import PlainBig2


def as_tuples(cards):
    return tuple(divmod(card, 4) for card in range(52) if cards >> card & 1)


def position(hand, to_beat="pass"):
    states = np.zeros(1, rules.STATE)
    states["hand"][0, 0], states["to_beat"] = read_move(hand), read_move(to_beat)
    return states


def legal_moves(states):
    return {Big2().move_name(states[0], action) for action in np.flatnonzero(rules.legal_masks(states)[0])}


def test_the_action_table_has_the_originals_blocks():
    assert Counter(map(len, POSITIONS)) == {1: 13, 2: 33, 3: 31, 4: 330, 5: 1287, 0: 1}
    assert [POSITIONS[index] for index in (13, 46, 77, 407, PASS)] == [
        (0, 1),
        (0, 1, 2),
        (0, 1, 2, 3),
        (0, 1, 2, 3, 4),
        (),
    ]


# Hardly shuffled decks give hands full of fours of a kind, or of straight flushes.
DECKS = st.one_of(
    st.permutations(range(52)),
    st.permutations(range(13)).map(lambda ranks: [4 * rank + suit for rank in ranks for suit in range(4)]),
    st.permutations(range(4)).map(lambda suits: [4 * rank + suit for suit in suits for rank in range(13)]),
)


@settings(max_examples=120)
@given(DECKS, st.integers(0, 2**32))
def test_random_games_agree_with_plain_rules(deck, seed):
    rng = np.random.default_rng(seed)
    hands = [sum(1 << card for card in deck[13 * seat : 13 * seat + 13]) for seat in range(4)]
    states, plain, expected = rules.start(np.array([hands])), PlainBig2(map(as_tuples, hands)), None
    while expected is None:
        assert states["mover"][0] == plain.mover
        hand, actions = states["hand"][0, plain.mover], np.flatnonzero(rules.legal_masks(states)[0])
        assert sorted(as_tuples(cards_of(hand, action)) for action in actions) == sorted(plain.legal())
        action = rng.choice(actions)
        expected = plain.play(as_tuples(cards_of(hand, action)))
        scores, over = rules.play(states, np.int32([action]))
        assert (list(scores[0]), over[0]) == (expected or [0] * 4, expected is not None)


def test_a_straight_flush_falls_to_a_higher_one():
    assert legal_moves(position("4H 5H 6H 7H 8H 9D 9C 9S", "3D 4D 5D 6D 7D")) == {"pass", "4H 5H 6H 7H 8H"}


def test_all_four_triples_of_a_rank_are_offered():
    assert legal_moves(position("9D 9C 9H 9S", "3D 3C 3H")) == {
        "pass",
        "9D 9C 9H",
        "9D 9C 9S",
        "9D 9H 9S",
        "9C 9H 9S",
    }


@pytest.mark.parametrize(
    ("to_beat", "quirk", "expected"),
    [
        ("3D 4C 5D 6D 7S", True, [385, 406, 408, 409]),
        ("3D 4C 5D 6D 7S", False, [387, 399, 406, 409]),
        ("3D 4D 5D 6D 7D", True, [387, 396, 406, 407, 409]),
        ("3D 3C 9D 9C 9H", False, [389, 408, 409]),
        ("2H 2S", False, [395, 399, 402, 409]),
        ("pass", False, [400]),
    ],
)
def test_the_play_to_beat_is_encoded(to_beat, quirk, expected):
    features = slot_encoding.observe(position("KD", to_beat), np.array([0]), quirk)[0]
    assert list(383 + np.flatnonzero(features[383:])) == expected


def test_the_card_encoding_shows_the_hand_and_what_is_unseen():
    states = Big2().start(np.uint64([5]))
    mover = states["mover"].copy()
    features, hand = card_encoding.observe(states, mover)[0], states["hand"][0, mover[0]]
    held = [card for card in range(52) if hand >> card & 1]
    assert list(np.flatnonzero(features[card_encoding.HAND])) == held
    assert list(np.flatnonzero(features[card_encoding.UNSEEN])) == [
        card for card in range(1, 52) if card not in held
    ]


def test_only_the_critic_sees_hidden_cards():
    game = Big2()
    states = game.start(np.arange(50, dtype=np.uint64))
    mover, swapped, tables = game.mover(states), states.copy(), np.arange(50)
    left, opposite = (mover + 1) % 4, (mover + 2) % 4  # Both still hold 13 cards.
    swapped["hand"][tables, left] = states["hand"][tables, opposite]
    swapped["hand"][tables, opposite] = states["hand"][tables, left]
    for encoding in game.encodings:
        np.testing.assert_equal(encoding.observe(states, mover), encoding.observe(swapped, mover))
        assert (encoding.critic_view(states, mover) != encoding.critic_view(swapped, mover)).any(axis=1).all()


def test_deals_are_uniform():
    hands = rules.deal(np.arange(20_000, dtype=np.uint64))
    shares = (hands[:, :, None] >> np.arange(52) & 1).mean(axis=0)
    assert np.abs(shares - 0.25).max() < 0.013


@pytest.mark.parametrize(
    ("hand", "to_beat", "expected"),
    [("4D 4C 9H 9S KD", "pass", "4D 4C 9H 9S"), ("4D 9H KD", "5S", "9H"), ("4D 5D", "2S", "pass")],
)
def test_the_greedy_baseline_sheds_most_and_weakest(hand, to_beat, expected):
    states = position(hand, to_beat)
    rows = {"game_state": states, "legal_mask": rules.legal_masks(states)}
    action = Big2().baselines["greedy"].act(rows, None).action[0]
    assert write_cards(cards_of(states["hand"][0, 0], action)) == expected


def test_the_greedy_baseline_beats_random():
    assert api.evaluate("greedy", "random", game="big2", games=1000)["players"][0]["ci95"][0] > 7
