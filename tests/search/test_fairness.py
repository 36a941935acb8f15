"""No search sees the hidden cards or the coming dice, and a game that would let it is refused."""

import random

import numpy as np
import pytest

from benchmarks.twins import azul, hearts
from sparring import api
from sparring.api.rules import ArraySpec, Discrete, Encoding, EncodingSpec, Game, Outcome
from sparring.assembly.players import Player
from sparring.core.errors import SparringError
from sparring.core.masks import random_legal
from sparring.core.records import Rows, copied
from sparring.core.specs import GameId
from sparring.envs.registry import game_id, make_env
from tests.declared.games import Dice, FairDice
from tests.helpers import WHIST
from tests.search.dice import DeclaredHeap, Heap

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


class Coins(Game):
    """Call six tosses. It keeps a seed, and says nothing of chance."""

    num_seats, hidden_information = 1, False

    def __init__(self):
        spec = EncodingSpec("default", 1, {"observation": ArraySpec((1,), "int64")}, Discrete(2))
        self.encodings = [
            Encoding(spec, lambda states, seats: {"observation": states["left"][:, None].copy()})
        ]

    def start(self, seeds):
        states = np.zeros(len(seeds), [("seed", np.uint64), ("left", np.int64)])
        states["seed"], states["left"] = seeds, 6
        return states

    def mover(self, states):
        return np.zeros(len(states), np.int64)

    def play(self, states, moves):
        states["seed"] = states["seed"] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        states["left"] -= 1
        hits = (states["seed"] >> np.uint64(63) == moves).astype(np.float32)
        return Outcome(hits[:, None], states["left"] <= 0, np.zeros(len(states), bool))

    def move_name(self, state, move):
        return str(move)

    def render(self, state):
        return ""


class ScatteredCoins(Coins):
    """No two games start alike."""

    def start(self, seeds):
        states = super().start(seeds)
        states["left"] += (seeds % np.uint64(1000)).astype(np.int64)
        return states


class AdmittedCoins(Coins):
    def has_chance(self):
        return True


class FairCoins(AdmittedCoins):
    def redeal(self, states, seats, seeds):
        states["seed"] = seeds


class Shuffled(Heap):
    def __init__(self, rng):
        super().__init__(rng)
        self.stock = [rng.random() for _ in range(9)]


def positions(game, moves):
    states, rng, encoding = (
        game.start(np.arange(6, dtype=np.uint64)),
        np.random.default_rng(0),
        game.encodings[0],
    )
    for _ in range(moves):
        mask = encoding.spec.legal_mask(encoding.observe(states, game.mover(states)))
        outcome = game.play(states, encoding.to_moves(states, random_legal(mask, rng.random(len(mask)))))
        states = states[~outcome.terminated]
    return states


def answers(policy, game, states):
    seats, numbers = game.mover(states), np.arange(len(states))
    encoding = next(each for each in game.encodings if each.spec.name == policy.view.encoding)
    rows = Rows(encoding.observe(states, seats), game_state=states, seat=seats, table=numbers, ply=numbers)
    rows.line = np.uint64(random.getrandbits(60)) + numbers.astype(np.uint64)
    decision = policy.act(rows, np.random.default_rng(0))
    return np.concatenate([decision.probabilities, decision.move_values], axis=1)


@pytest.mark.parametrize(
    ("player", "game", "moves"),
    [
        ("bot:big2", "big2", 0),
        ("bot:witches", "witches", 3),
        ("bot:witches", "witches", 29),
        ("bot:durak", "durak", 30),
        ("bot:snake", "snake", 0),
        ("mcts", FairDice, 0),
        ("mcts", DeclaredHeap, 1),
        ("mcts", hearts.Hearts, 34),
        ("mcts", azul.Azul, 8),
        ("mcts", Heap, 1),
        ("mcts", FairCoins, 1),
        ("mcts", "openspiel:leduc_poker", 1),
        ("mcts", "openspiel:pig(winscore=12)", 1),
    ],
)
def test_no_answer_depends_on_what_is_unseen(player, game, moves, monkeypatch):
    env = make_env(game_id(game), 1)
    game, states = env.game, positions(env.game, moves)
    policy = Player.named(f"{player}@simulations={12 if 'Azul' in game.name else 48}").policy(env)
    others = copied(states)
    game.redeal(others, game.mover(others), np.arange(100, 100 + len(others), dtype=np.uint64))
    np.testing.assert_array_equal(answers(policy, game, states), answers(policy, game, others))

    monkeypatch.setattr(game, "redeal", lambda *_: None)  # Now it peeks.
    assert not np.array_equal(answers(policy, game, states), answers(policy, game, others), equal_nan=True)


@pytest.mark.parametrize(
    ("game", "advice"),
    [
        (WHIST, r"Add redeal\(self, seat, rng\)"),
        (Dice, r"Add redeal\(self, seat, rng\)"),
        (Shuffled, r"redeal\(self, seat, rng\).*start_is_visible"),
        ("openspiel:blackjack", "resample_from_infostate depends"),
        ("openspiel:solitaire", "resample_from_infostate is not written"),
        (Coins, r"has_chance\(\).*redeal\(self, states, seats, seeds\)"),
        (ScatteredCoins, r"has_chance\(\).*redeal\(self, states, seats, seeds\)"),
        (AdmittedCoins, r"redeal\(self, states, seats, seeds\)"),
        ("gymnasium:CartPole-v1", "needs the game's rules"),
    ],
)
def test_a_game_that_would_let_it_peek_is_refused(game, advice):
    with pytest.raises(SparringError, match=advice):
        api.evaluate("mcts", game=game, games=1)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("big2", {}),
        ("witches", {}),
        ("witches", {"passing": False}),
        ("durak", {}),
        ("durak", {"seats": 6, "turned_up_trump": True}),
        ("durak", {"seats": 2, "turned_up_trump": True}),
    ],
)
def test_a_new_deal_of_a_built_in_game_keeps_what_its_seat_sees_and_can_be_played_out(name, arguments):
    env, rng = make_env(GameId(name, arguments), 1), np.random.default_rng(0)
    game, changed = env.game, 0
    states = game.start(np.arange(40, dtype=np.uint64))
    for _ in range(300):
        seats, before = game.mover(states), states.copy()
        game.redeal(states, seats, rng.bit_generator.random_raw(len(states)))
        for encoding in game.encodings:
            for part, shown in encoding.observe(before, seats).items():
                np.testing.assert_array_equal(shown, encoding.observe(states, seats)[part])
        np.testing.assert_array_equal(*(np.bitwise_count(each["hand"]) for each in (before, states)))
        assert (states["hand"].sum(axis=1) == np.bitwise_or.reduce(states["hand"], axis=1)).all()
        if name == "witches":
            for colour in range(4):
                assert not (states["hand"] & (2**14 - 1) << 15 * colour)[
                    states["voids"] >> colour & 1 == 1
                ].any()
        changed += (states["hand"] != before["hand"]).any(axis=1).sum()
        moves = random_legal(game.encodings[0].legal(states), rng.random(len(states)))
        if not len(states := states[~game.play(states, moves).terminated]):
            break
    assert changed > 1000 and len(states) < 10


def test_a_request_that_no_deal_fits_is_refused():
    """Nobody else follows blue, yet blue cards are unseen."""
    bot = api.load_bot("bot:witches", simulations=20, game_arguments={"passing": False})
    hand = [f"Y{value}" for value in range(1, 15)]
    answers = bot.moves(
        [{"hand": hand, "moves": ["B1", "R1", "R2", "R3"]}, {"hand": hand, "moves": ["B4", "B1", "B2", "B3"]}]
    )
    assert "No deal" in answers[0]["error"] and answers[1]["move"] in hand
