"""Training on declared games, features of moves, and bots whose games change."""

import json

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.declared_big2 import Big2
from sparring import api
from sparring.assembly.stored import open_saved_model
from sparring.core.errors import SparringError
from sparring.networks.graphs import network_inputs
from sparring.networks.move_features import MoveFeatures
from sparring.serving.manifest import find_bot
from tests.declared.games import Corners, game_of, state_of

pytestmark = pytest.mark.slow
SMALL = {
    "Run.tables": 128,
    "Run.rollout_length": 8,
    "Run.evaluation_seconds": None,
    "Shuffled.size": 256,
    "MoveScorer.width": 16,
    "ActorCritic.policy_head": "@MoveScorer",
}
RULES = '''
from sparring.api.rules import *

DECK = Deck(suit="RB", rank=range(1, 7), names="{suit}{rank}")


class Beat(Rules):
    """Follow suit."""

    num_seats = 1
    moves = DECK
    stock = Cards(DECK, hand=Zone(), table=Zone(size=2))

    def start(self, rng):
        self.stock.shuffle(rng)
        self.stock.deal(self.hand, 4)
        self.stock.deal(self.table)

    def mover(self):
        return 0

    def legal_moves(self):
        return self.hand

    def play(self, card):
        self.hand.move(card, self.table)

    def is_over(self):
        return len(self.table) == 2

    def scores(self):
        return [self.is_over() and self.table[1].suit == self.table[0].suit]
'''
REQUEST = {"state": {"stock": 7, "hand": ["R1", "R5", "R6", "B2"], "table": ["B4"]}}


def train(run, file, steps, **more):
    return api.train(
        "ppo", run, game=f"python:{file}:Beat", steps=steps, gin_bindings=SMALL, show_progress=False, **more
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beat")
    (folder / "beat.py").write_text(RULES)
    train(folder / "run", folder / "beat.py", 16384)
    return folder


def edited(folder, *changes):
    text = RULES
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (folder / "beat.py").write_text(text)
    return f"python:{folder / 'beat.py'}:Beat"


def score(player, game, **more):
    return api.evaluate(player, game=game, games=300, greedy=True, **more)["players"][0]["mean"]


def test_ppo_learns_and_its_export_stands_alone(trained, tmp_path):
    game = f"python:{trained / 'beat.py'}:Beat"
    assert score(trained / "run", game) > 0.9 > 0.6 > score("random", game)
    export = api.export(trained / "run", tmp_path / "beat", format="tflite")
    assert api.load_bot(export, game=game, greedy=True).move(REQUEST)["move"] == "B2"
    assert (
        json.loads((export / "manifest.json").read_text())["labels"]["of"]["observation"][0]
        == "stock size[>=1]"
    )


def test_a_resumed_run_is_the_same_bit_for_bit(trained, tmp_path):
    game, run = f"python:{trained / 'beat.py'}:Beat", tmp_path / "run"
    bindings = SMALL | {"Run.log_seconds": 1e-6}
    assert (
        api.train("ppo", run, game=game, steps=16384, gin_bindings=bindings, callback=lambda _: False)[
            "steps"
        ]
        < 16384
    )
    api.train("ppo", run, game=game, steps=16384, gin_bindings=bindings, show_progress=False)
    for ours, theirs in zip(
        *(open_saved_model(find_bot(each)).weights() for each in (run, trained / "run")), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


def test_a_bot_notices_a_changed_rule_and_not_a_comment(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")
    assert score(trained / "run", edited(tmp_path, "class Beat", "# Follow.\nclass Beat")) > 0.9
    game = edited(tmp_path, "[1].suit ==", "[1].suit !=")
    with pytest.raises(SparringError, match=r"scores or endings differ at move 1 .* --allow_changes"):
        score(trained / "run", game)
    assert score(trained / "run", game, allow_changes=True) < 0.15


def test_a_bot_survives_new_fields_and_cards(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")
    game = edited(
        tmp_path,
        "range(1, 7)",
        "range(0, 7)",
        "    moves = DECK\n",
        "    moves = DECK\n    spare, board = Flag(3), Grid(2, 2, Flag())\n",
    )
    with pytest.raises(SparringError, match=r"other observations or actions .* --allow_changes"):
        score(trained / "run", game)
    assert score(trained / "run", game, allow_changes=True) > 0.8
    train(tmp_path / "warm", tmp_path / "beat.py", 1, start_from=trained / "run")
    train(tmp_path / "cold", tmp_path / "beat.py", 1)
    assert score(tmp_path / "warm", game) > 0.9 > 0.8 > score(tmp_path / "cold", game)


PLAIN = """
class Pick:
    num_seats, moves, hidden_information = 1, range(20), False

    def __init__(self, rng):
        self.worth, self.paid = {move: rng.random() for move in rng.sample(self.moves, 4)}, None

    def play(self, move):
        self.paid = self.worth[move]

    def move_features(self, move):
        return [self.worth[move], 1]

    def observe(self, seat):
        return [1, len(self.worth)]

    mover, legal_moves = lambda self: 0, lambda self: list(self.worth)
    is_over, scores = lambda self: self.paid is not None, lambda self: [self.paid or 0]
    start_is_visible = True
"""


@pytest.mark.parametrize("config", ["ppo", "alphazero"])
def test_a_plain_class_is_played_by_its_features_of_moves(config, tmp_path):
    """Nothing else tells its moves apart, so without them a bot scores 0.5."""
    (file := tmp_path / "pick.py").write_text(PLAIN)
    game, bindings = (
        f"python:{file}:Pick",
        {"Run.evaluation_seconds": None, "Run.workers": 0, "Run.opening_moves": 0},
    )
    api.train(config, tmp_path / "run", game=game, steps=4096, gin_bindings=bindings, show_progress=False)
    assert score(tmp_path / "run", game) > 0.75 > 0.6 > score("random", game)
    assert (
        "observation_move_features"
        in open_saved_model(find_bot(tmp_path / "run")).signatures["serving_default"]["inputs"]
    )
    file.write_text(PLAIN.replace("[1, len(self.worth)]", "[len(self.worth), 1]"))
    with pytest.raises(SparringError, match="its observations differ at move 1"):
        score(tmp_path / "run", game)


def features_of(game, position):
    """By each legal move's name: its features that are not 0."""
    states, spec = state_of(game, position), game.encodings[0].spec
    inputs = network_inputs(game.encodings[0].observe(states, game.mover(states)))
    features, (row, action) = MoveFeatures(spec), inputs["legal_moves"].T
    values = features(
        {name: tf.constant(each) for name, each in inputs.items()}, tf.constant(row), tf.constant(action)
    ).numpy()
    return {
        game.move_name(states[0], move): {
            label: value for label, value in zip(features.labels, own, strict=True) if value
        }
        for move, own in zip(action, values, strict=True)
    }


def test_a_set_of_cards_has_the_features_of_what_it_plays_and_leaves():
    game, position = game_of(Big2), Big2.new_game(3)
    for _ in range(3):
        position.make_move("pass")
    hand, found = list(position.hand[position.seat]), features_of(game, position)
    assert {len(name.split()) for name in found} >= {1, 2, 5}
    for name, features in found.items():
        played = [card for card in hand if card in name.split()]
        left = [card for card in hand if card not in played]
        unseen = [card for card in Big2.cards.deck if card not in hand and card not in position.played]
        for rank in Big2.cards.deck.parts["rank"].kind:
            assert features.get(f"plays rank {rank}", 0) == sum(card.rank == rank for card in played)
            assert features.get(f"leaves over 1 of rank {rank}", 0) == (
                sum(card.rank == rank for card in left) > 1
            )
            is_run = {int(rank), rank + 1, rank + 2} <= {int(card.rank) for card in left}
            assert features.get(f"leaves 3 in a row from rank {rank}", 0) == is_run
        higher = sum(card > played[-1] for card in unseen)
        assert features.get("how many higher in (unseen cards)", 0) == pytest.approx(
            np.log1p(higher) / np.log(17), abs=1e-5
        )


def test_a_square_has_the_features_of_its_neighbours():
    position = Corners.new_game()
    position.make_move((1, 1))
    found = features_of(game_of(Corners), position)
    assert found["0 1"] == {"row 0": 1, "column 1": 1, "board at row, column + (1, 0) ['1']": 1}
