"""`check`, and players that see the game."""

import json
import random

import numpy as np
import pytest

from benchmarks.twins import azul, hearts
from sparring import api
from sparring.api.rules import NOBODY
from sparring.arena.players import ChoosingPlayer
from sparring.core.errors import SparringError
from sparring.core.records import Rows, View
from sparring.envs.game_env import GameEnv
from sparring.envs.python_game import game_of_class
from tests.declared.games import Corners, Dice, FairDice, Passing, Votes
from tests.helpers import EXAMPLES, sparring

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")


class PeekingMoves(Passing):
    def legal_moves(self):
        hand = self.hand[self.mover()]
        return hand[:1] if "R1" in self.stock else hand


class PeekingFeatures(Dice):
    def features(self, seat):
        return [self.die[1 - seat]]


class PeekingAtDice(FairDice):
    def move_features(self, move):
        return [self.copy().rng.random()]


class CarelessRedeal(Dice):
    def redeal(self, seat, rng):
        self.die = [rng.randint(1, 6), rng.randint(1, 6)]


class Lopsided(Corners):
    def scores(self):
        return [self.board[0, 0] != NOBODY, 0]


class Restless(Corners):
    def features(self, seat):
        self.board[1, 1] = 0
        return [0]


class PlainPeeker(hearts.Hearts):
    def observe(self, seat):
        return hearts.flags(self.hands[(seat + 1) % 4])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (PeekingMoves, r"leaks: legal_moves\(\) \(.*test_check.py, line \d+\) changes .* of stock"),
        (PeekingFeatures, r"leaks: features\(\) .* does not see of die"),
        (PeekingAtDice, r"leaks: move_features\(\)"),
        (CarelessRedeal, r"redeal\(\) .* changes die for seat"),
        (Lopsided, "a symmetry does not hold"),
        (Restless, "looking changes the state: .* changed board"),
        (PlainPeeker, "leaks: a new deal for seat . changes its observation"),
    ],
)
def test_check_finds(rules, message):
    with pytest.raises(SparringError, match=rf"(?s){message}.*Seed: \d+\nMoves: "):
        api.check(rules, games=20)


@pytest.mark.parametrize("rules", [Passing, Dice, Votes, Corners])
def test_sound_rules_pass(rules):
    result = api.check(rules, games=4)
    assert (result["compiled"], result["uncompiled"]["reason"]) == (False, "SPARRING_PLAIN is set.")
    assert result["uncompiled"]["most_steps_per_second"] > result["steps_per_second"]


class Recorder:
    def __init__(self, look):
        self.seen, self.look = [], look

    def choose(self, game):
        legal = game.legal_moves()
        self.seen.append(self.look(game))
        return legal[0]


def ask(rules, player, times):
    env = GameEnv(game_of_class(rules, {}), 1)
    policy, rng = ChoosingPlayer("it", player, env.game), np.random.default_rng(0)
    for _ in range(times):
        policy.act(Rows(env.observe(policy.view, env.turns), seat=env.turns.seat), rng)
    return env


class NestedDice:
    num_seats, moves, hidden_information = 1, ("roll",), False

    def __init__(self, rng):
        self.cup, self.total = {"roll": rng.randint}, 0

    def copy(self):
        twin = NestedDice(random.Random())
        twin.cup, twin.total = self.cup, self.total
        return twin

    def play(self, move):
        self.total = self.cup["roll"](1, 10**6)

    mover, legal_moves, is_over = lambda self: 0, lambda self: ["roll"], lambda self: self.total > 0
    scores, observe = lambda self: [self.total], lambda self, seat: [0]


@pytest.mark.parametrize(
    ("rules", "own", "unseen"),
    [
        (Passing, lambda game: game.hand[0], lambda game: game.hand[1]),
        (FairDice, lambda game: game.die[0], lambda game: game.die[1]),
        (Corners, lambda game: game.board, lambda game: game.rng.random()),
        (hearts.Hearts, lambda game: game.hands[game.mover()], lambda game: game.hands),
        (azul.Azul, lambda game: game.sources, lambda game: game.rng.random()),
        (NestedDice, lambda game: game.total, lambda game: game.cup["roll"](1, 10**6)),
    ],
)
def test_a_player_gets_a_new_deal_and_fresh_chance_and_leaves_the_table_alone(rules, own, unseen):
    player = Recorder(lambda game: (repr(own(game)), repr(unseen(game))))
    asked, untouched = ask(rules, player, 8), ask(rules, player, 0)
    assert len({each for each, _ in player.seen}) == 1 < len({each for _, each in player.seen})
    move = np.array([asked.observe(View("default"), asked.turns)["legal_mask"].argmax()])
    np.testing.assert_array_equal(asked.step(move).reward, untouched.step(move).reward)


def test_a_hidden_game_that_cannot_be_dealt_anew_is_refused():
    with pytest.raises(SparringError, match=r"Add redeal\(self, seat, rng\)"):
        ask(Dice, Recorder(id), 0)
    with pytest.raises(SparringError, match=r"Add redeal\(self, seat, rng\)"):
        api.evaluate(f"python:{hearts.__file__}:Heuristic", game=f"python:{EXAMPLES / 'whist.py'}:Whist")


@pytest.mark.parametrize(
    ("move", "message"), [("B6", "chose B6, which is not legal"), ("X", "chose 'X', which is no move")]
)
def test_a_bad_choice_is_named(move, message):
    player = type("Stubborn", (), {"choose": lambda self, game: move})()
    assert "B6" not in Passing.new_game().hand[0]
    with pytest.raises(SparringError, match=message):
        ask(Passing, player, 1)


def test_check_says_whether_the_rules_are_compiled(monkeypatch):
    monkeypatch.delenv("SPARRING_PLAIN")
    done = sparring("check", f"python:{EXAMPLES / 'game_2048.py'}:Game2048", "--games=1", "--json")
    assert json.loads(done.stdout)["compiled"] is True
