import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring import api
from sparring.core.errors import SparringError
from sparring.core.records import View
from sparring.envs.durak import encodings
from sparring.envs.durak.game import Durak
from sparring.envs.durak.notation import DECK
from tests.envs.plain_durak import plain_durak
from tests.helpers import seeded_env

CARDS = [*((value, suit) for value in range(6, 15) for suit in range(4)), None]
HAND = ["6H", "7C", "9C", "TD", "QS", "AC"]


def held(cards):
    return [card for index, card in enumerate(CARDS) if cards >> index & 1]


@settings(max_examples=200)
@given(st.integers(0, 2**32), st.integers(2, 6), st.booleans())
def test_random_games_agree_with_plain_rules(seed, seats, turned_up):
    game, rng = Durak(seats, turned_up), np.random.default_rng(seed)
    states = game.start(np.uint64([seed]))
    hands, stock = (
        [held(hand) for hand in states["hand"][0, :seats]],
        [CARDS[card] for card in states["stock"][0]],
    )
    assert all(len(hand) == 6 and np.bincount([suit for _, suit in hand]).max() < 5 for hand in hands)
    plain = plain_durak(hands, stock[: 36 - 6 * seats], stock[0][1] if turned_up else 0)
    turn = next(plain)
    while True:
        legal = np.flatnonzero(encodings.legal_masks(states)[0])
        assert (states["mover"][0], {CARDS[move] for move in legal}) == turn
        move = rng.choice(legal[:-1] if len(legal) > 1 and rng.random() < 0.7 else legal)  # Long rounds too.
        outcome = game.play(states, np.int32([move]))
        try:
            turn = plain.send(CARDS[move])
        except StopIteration as end:
            assert outcome.terminated[0] and list(outcome.reward[0]) == [
                -(seat == end.value) for seat in range(seats)
            ]
            return
        assert not outcome.terminated[0] and not outcome.reward.any()


def endgame(game, attacker, defender, moves):
    states = game.start(np.uint64([0]))
    states["hand"][0, :2] = DECK.read_set(attacker.split()), DECK.read_set(defender.split())
    states[["stock_size", "attacker", "mover", "defender", "limit"]] = 0, 0, 0, 1, len(defender.split())
    return [game.play(states, np.int32([36 if move == "-" else DECK.read(move)])) for move in moves.split()]


@pytest.mark.parametrize(
    ("attacker", "defender", "moves", "rewards", "score"),
    [
        ("6C", "7C", "6C 7C", [[30, 0], [0, 30]], [0, 0]),
        ("6C", "7C 8C", "6C -", [[30, 0], [0, -1]], [0, -1]),
        ("6C 9D", "7C 8C", "6C 7C -", [[0, 0]] * 3, [0, 0]),
    ],
)
def test_the_originals_reward(attacker, defender, moves, rewards, score):
    outcomes = endgame(Durak(2, original_reward=True), attacker, defender, moves)
    assert ([each.reward[0].tolist() for each in outcomes], outcomes[-1].score[0].tolist()) == (
        rewards,
        score,
    )


def test_the_originals_reward_for_beating_the_last_card_allowed():
    game = Durak(2, original_reward=True)
    states = game.read_request({"hand": HAND, "moves": ["6C"]})
    states["limit"] = 1
    assert game.play(states, np.int32([DECK.read("7C")])).reward.tolist() == [[0, 1]]


def test_a_cut_game_is_scored_as_lost_but_not_learned_as_lost():
    env = seeded_env("durak", 1, seats=2, move_limit=1)
    outcome = env.step(env.observe(View("basic"), env.turns)["legal_mask"].argmax(axis=1))
    assert (outcome.truncated[0], outcome.score.tolist(), outcome.reward.tolist()) == (
        True,
        [[-1, -1]],
        [[0, 0]],
    )


def test_the_basic_encoding_is_five_blocks_of_37():
    states = Durak(2).read_request({"hand": ["6H", "9C", "TD", "QS", "AC"], "moves": ["6S", "7S", "7C"]})
    features = encodings.basic(states, states["mover"].astype(int))[0].reshape(5, 37)
    blocks = [{[*DECK.names, "-"][card] for card in np.flatnonzero(block)} for block in features]
    assert blocks == [{"6H", "9C", "TD", "QS", "AC"}, {"6S", "7C"}, {"7S"}, set(), {"6H", "9C", "AC", "-"}]


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(2, 5), st.booleans())
def test_a_request_without_hidden_cards_shows_the_mover_what_the_real_game_does(seed, seats, turned_up):
    game, rng, moves = Durak(seats, turned_up), np.random.default_rng(seed), []
    states, over = game.start(np.uint64([seed])), False
    while not over:
        state = states[0]
        hand = DECK.write_set(int(state["hand"][state["mover"]])).split()
        rebuilt = game.read_request({"hand": hand, "moves": moves, "trump": DECK.names[state["stock"][0]]})
        for encoding in game.encodings:
            np.testing.assert_equal(*(encoding.observe(each, game.mover(each)) for each in (rebuilt, states)))
        move = game.baselines["defensive"].act({"game_state": states}, rng).action
        moves.append(game.move_name(state, move[0]))
        over = any(each[0] for each in game.play(states, move)[1:3])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hand": HAND[1:]}, "should hold 6 cards now, not 5"),
        ({"moves": ["5H"]}, "'5H' is not a card"),
        ({"moves": ["pass"]}, r"Move 1 \(pass\) is not legal"),
        ({"moves": ["8C", "7D"]}, r"Move 2 \(7D\) is not legal"),
        ({"moves": ["8C", "8C"]}, "Move 2 plays 8C, which its player cannot have held"),
        ({"moves": ["7C"]}, "cannot hold 7C"),
    ],
)
def test_impossible_requests_are_explained(change, message):
    with pytest.raises(SparringError, match=message):
        Durak().read_request({"hand": HAND, "moves": []} | change)


@pytest.mark.parametrize(
    ("player", "moves", "expected"),
    [
        ("defensive", [], "7C"),
        ("aggressive", [], "AC"),
        ("aggressive", ["8C"], "9C"),
        ("defensive", ["AS"], "6H"),
        ("defensive", ["7H"], "take"),
    ],
)
def test_the_baselines(player, moves, expected):
    assert api.load_bot(player, game="durak").move({"hand": HAND, "moves": moves})["move"] == expected


def test_the_rendering_shows_only_the_movers_cards():
    assert Durak().render(Durak().read_request({"hand": HAND, "moves": ["8C"]})[0]).splitlines() == [
        f"Seat 1 holds {' '.join(HAND)}",
        "Seat 0 attacks seat 1 with 8C; beaten with nothing",
        "Trump: H. Stock: 12. Cards by seat: 5, 6, 6, 6",
    ]
