"""The declared games that ship, against other programs of the same rules."""

from random import Random

import numpy as np
import pytest

from benchmarks import declared_big2, declared_connect4
from benchmarks.declared_oracles import compare
from sparring import api
from sparring.core.user_code import load_class
from tests.declared.games import game_of
from tests.envs.plain_big2 import PlainBig2
from tests.helpers import EXAMPLES

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["Hearts", "Azul"])
def test_hearts_and_azul_agree_with_their_twins(name):
    assert compare(name, 20, compiled=True)["positions"] > 1000
    assert compare(name, 3, compiled=False)["positions"] > 150


def test_azul_has_up_to_four_seats():
    assert compare("Azul", 1, compiled=False, seats=4)["positions"] > 50


def test_big2_agrees_with_plain_rules():
    game, rng = game_of(declared_big2.Big2), Random(0)
    for seed in range(3):
        position = declared_big2.Big2.new_game(seed)
        hands = [[divmod(int(card), 4) for card in hand] for hand in position.hand]
        hands[position.seat - 1].append((0, 0))
        oracle, scores = PlainBig2(hands), None
        while not scores:
            hand = position.hand[position.seat]
            legal = {
                tuple(divmod(int(card), 4) for card in hand.pick(move)): move
                for move in position.legal_moves()
            }
            assert set(legal) == oracle.legal()
            position.make_move(legal[cards := rng.choice(sorted(legal))])
            scores = oracle.play(cards)
        assert (position.is_over(), position.scores()) == (True, scores)
    (state,) = game.start(np.zeros(1, np.uint64))
    assert (
        game.move_name(state, 0)
        == declared_big2.Big2.new_game().to_request()["state"]["hand"][game.mover(state[None])[0]][0]
    )


def test_connect_four_agrees_with_openspiel():
    pyspiel, rng = pytest.importorskip("pyspiel"), Random(0)
    for _ in range(30):
        ours, theirs = (
            declared_connect4.ConnectFour.new_game(),
            pyspiel.load_game("connect_four").new_initial_state(),
        )
        while not theirs.is_terminal():
            assert (ours.is_over(), ours.legal_moves()) == (False, theirs.legal_actions())
            ours.play(move := rng.choice(theirs.legal_actions()))
            theirs.apply_action(move)
        assert (ours.is_over(), ours.scores()) == (True, theirs.returns())


@pytest.mark.parametrize(
    ("row", "left", "points"),
    [
        ([1, 1, 1, 1], [2, 2, 0, 0], 8),
        ([0, 2, 1, 1], [2, 2, 0, 0], 4),
        ([3, 0, 0, 3], [4, 0, 0, 0], 16),
        ([1, 2, 2, 3], [1, 3, 3, 0], 8),
    ],
)
def test_2048_merges_each_tile_once(row, left, points):
    position = load_class(f"{EXAMPLES / 'game_2048.py'}:Game2048", ()).new_game()
    position.board = [row, [0] * 4, [0] * 4, [0] * 4]
    position.play(position.moves["left"])
    assert (position.board[0], position.scores()) == (left, [points])


def test_love_letter_is_sound_and_its_heuristic_wins(monkeypatch):
    monkeypatch.setenv("SPARRING_PLAIN", "1")
    game, player = (f"python:{EXAMPLES / 'love_letter.py'}:{name}" for name in ("LoveLetter", "Heuristic"))
    api.check(game, games=10)
    assert api.evaluate(player, "random", game=game, games=300)["players"][0]["win_rate"] > 0.4
