import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring import api
from sparring.core.errors import SparringError
from sparring.envs.witches import encodings, rules
from sparring.envs.witches.game import Witches
from sparring.envs.witches.notation import DECK, DIRECTIONS
from tests.envs.plain_witches import PlainWitches

CARDS = [(colour, value) for colour in "BGRY" for value in range(1, 16)]
HAND = ["B1", "B2", "B3", "G4", "G5", "G6", "R7", "R8", "R9", "Y10", "Y11", "Y12", "BJ", "G12", "R14"]


def names(cards):
    return DECK.write_set(int(cards)).split()


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.booleans())
def test_random_games_agree_with_plain_rules(seed, passing):
    game, rng = Witches(passing), np.random.default_rng(seed)
    states, scores, over = game.start(np.uint64([seed])), np.zeros(4), False
    hands = [[card for index, card in enumerate(CARDS) if hand >> index & 1] for hand in states["hand"][0]]
    plain, moves = PlainWitches(hands, states["mover"][0], states["direction"][0]), 0
    while not over:
        legal = np.flatnonzero(encodings.legal_masks(states)[0])
        assert (states["mover"][0], {CARDS[card] for card in legal}) == (plain.mover, plain.legal())
        card = rng.choice(legal)
        outcome, over, moves = game.play(states, np.int32([card])), plain.play(CARDS[card]), moves + 1
        scores += outcome.reward[0]
        assert (list(scores), outcome.terminated[0]) == (plain.scores(), over)
    assert moves == (68 if passing else 60)


def play_tricks(game, moves):
    states = rules.new_states(1)
    return states, [game.play(states, np.int32([DECK.read(move)])) for move in moves.split()]


@pytest.mark.parametrize(("trick", "taker"), [("BJ GJ RJ YJ", 0), ("BJ G2 B14 G3", 3), ("R1 RJ Y14 B9", 0)])
def test_who_takes_a_trick_with_jokers(trick, taker):
    assert play_tricks(Witches(), trick)[0]["mover"][0] == taker


def test_the_originals_reward_lets_elevens_act_only_forward_and_the_score_stays_true():
    _, outcomes = play_tricks(Witches(original_reward=True), "G14 G12 R1 R2  R14 R11 B11 R3")
    assert [outcomes[move].reward[0, 0] for move in (3, 7)] == [-12, -4]
    assert [outcomes[move].score[0, 0] for move in (3, 7)] == [-12, 4]


def test_the_basic_encoding_is_the_trick_the_hand_and_all_played():
    states = Witches(False).read_request({"hand": HAND[1:], "moves": ["B14", "B1", "B4", "B5", "Y1"]})
    features = encodings.basic(states, states["mover"].copy())[0].reshape(3, 60)
    blocks = [{DECK.names[card] for card in np.flatnonzero(block)} for block in features]
    assert blocks == [{"Y1"}, set(HAND[1:]), {"B14", "B1", "B4", "B5", "Y1"}]


def test_every_leader_and_direction_is_dealt_equally_often():
    states = Witches().start(np.arange(12_000, dtype=np.uint64))
    assert np.abs(np.bincount(4 * (states["direction"] - 1) + states["mover"]) - 1000).max() < 120


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.booleans())
def test_a_request_without_hidden_cards_shows_the_mover_what_the_real_game_does(seed, passing):
    game, rng, moves = Witches(passing), np.random.default_rng(seed), []
    states = game.start(np.uint64([seed]))
    while len(moves) < 60:
        state = states[0]
        request = {"moves": moves, "direction": DIRECTIONS[state["direction"] - 1]}
        rebuilt = game.read_request(
            request | {key: names(state[key][state["mover"]]) for key in ("hand", "passed")}
        )
        for encoding in game.encodings:
            np.testing.assert_equal(*(encoding.observe(each, game.mover(each)) for each in (rebuilt, states)))
        card = rng.choice(np.flatnonzero(encodings.legal_masks(states)[0]))
        moves += [] if state["to_pass"] else [game.move_name(state, card).lower()]
        game.play(states, np.int32([card]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"direction": None}, 'needs "direction"'),
        ({"hand": HAND[1:]}, "should hold 15 cards now, not 14"),
        ({"moves": ["B15"]}, "'B15' is not a card"),
        ({"moves": ["B1"]}, "B1 was played, but is still in the hand"),
        ({"passed": ["B1", "B9"]}, "B1 was passed, but is still in the hand"),
        ({"passed": [], "moves": ["B9"]}, "only once two cards"),
        ({"hand": HAND[1:], "moves": ["G14", "B1", "G1", "G2", "G3"]}, r"Move 2 \(B1\) does not follow"),
    ],
)
def test_impossible_requests_are_explained(change, message):
    with pytest.raises(SparringError, match=message):
        Witches().read_request(
            {"hand": HAND, "moves": [], "passed": ["Y1", "Y2"], "direction": "Next"} | change
        )


def test_the_careful_baseline_passes_the_green_twelve_and_beats_random():
    request = {"hand": HAND, "moves": [], "direction": "opposite"}
    assert api.load_bot("careful", game="witches").move(request)["move"] == "G12"
    assert "Passing to the opposite seat" in Witches().render(Witches().read_request(request)[0])
    careful, random = api.evaluate("careful", "random", game="witches", games=1000)["players"]
    assert careful["mean"] > random["mean"] + 4
