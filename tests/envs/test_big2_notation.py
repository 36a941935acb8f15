import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring.core.errors import SparringError
from sparring.envs.big2 import rules
from sparring.envs.big2.game import Big2
from sparring.envs.big2.notation import read_move, read_request, write_cards
from tests.helpers import REQUEST

HAND = REQUEST["hand"]


@pytest.mark.parametrize("spelling", ["TD TS", "ts td", " 10d\t10S ", "10D  Ts"])
def test_moves_read_in_any_case_order_and_spacing(spelling):
    assert write_cards(read_move(spelling)) == "TD TS"


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_a_request_shows_the_mover_what_the_real_game_does(seed):
    game, rng, moves = Big2(), np.random.default_rng(seed), ["3D"]
    states = game.start(np.uint64([seed]))
    while True:
        hand = write_cards(int(states["hand"][0, states["mover"][0]])).split()
        rebuilt = read_request({"hand": hand, "moves": moves})
        for encoding in game.encodings:
            np.testing.assert_equal(*(encoding.observe(each, game.mover(each)) for each in (rebuilt, states)))
        action = rng.choice(np.flatnonzero(rules.legal_masks(states)[0]))
        moves.append(game.move_name(states[0], action))
        if game.play(states, np.int32([action])).terminated[0]:
            break
    hand = write_cards(int(states["hand"][0, states["mover"][0]])).split()
    with pytest.raises(SparringError, match=f"ended at move {len(moves)}"):
        read_request({"hand": hand, "moves": moves})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hand": None}, 'needs the lists "hand"'),
        ({"hand": [*HAND[1:], "1X"]}, "'1X' is not a card"),
        ({"hand": [*HAND[1:], "2D"]}, "2D is listed twice"),
        ({"hand": HAND[1:]}, "holds 12 cards and has played 0"),
        ({"moves": []}, 'start with "3D"'),
        ({"moves": ["3D", 7]}, "A move looks like"),
        ({"moves": ["3D", "4C"]}, "Move 2 plays 4C, which is still in the hand"),
        ({"moves": ["3D", "KS", "KS"]}, "Move 3 plays KS, which was played before"),
        ({"moves": ["3D", "KS", "KD"]}, r"Move 3 \(KD\) does not beat KS"),
        ({"moves": ["3D", "KS KD"]}, "does not beat 3D"),
        ({"moves": ["3D", "3S KD"]}, "is no single, pair"),
        ({"moves": ["3D", "pass", "pass", "pass", "pass"]}, "with control must play"),
        ({"moves": ["pass"] * 1000}, "at most 208 moves"),
    ],
)
def test_impossible_requests_are_explained(change, message):
    with pytest.raises(SparringError, match=message):
        read_request(REQUEST | change)


CARD_SETS = st.sets(st.integers(1, 51), max_size=14).map(
    lambda cards: write_cards(sum(1 << card for card in cards))
)


@given(st.lists(CARD_SETS | st.text(max_size=5) | st.none(), max_size=6))
def test_any_request_raises_only_our_own_error(moves):
    with contextlib.suppress(SparringError):
        assert rules.legal_masks(read_request({"hand": HAND, "moves": ["3D", *moves]})).any()


def test_the_rendering_shows_only_the_movers_cards():
    assert Big2().render(read_request(REQUEST)[0]).splitlines() == [
        f"Seat 3 holds {' '.join(HAND)}",
        "The others, in playing order, hold 12, 13, 12 cards",
        "To beat: 5H",
    ]
