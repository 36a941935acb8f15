import numpy as np
import pyspiel
import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.envs.connect4.game import ConnectFour

GAME = ConnectFour()
THREATS = GAME.encodings[1]


def observe(states):
    return THREATS.observe(states, GAME.mover(states))


def test_random_games_agree_with_openspiel_and_with_their_mirror_images():
    rng, oracle, results = np.random.default_rng(0), pyspiel.load_game("connect_four"), set()
    (mirror,) = THREATS.symmetries
    for _ in range(1000):
        states, theirs = GAME.start(np.zeros(2)), oracle.new_initial_state()
        while not theirs.is_terminal():
            (seen, mirrored), (legal, _) = observe(states).values()
            assert np.flatnonzero(legal).tolist() == theirs.legal_actions()
            assert (seen.ravel()[mirror.observation["observation"]] == mirrored.ravel()).all()
            move = rng.choice(theirs.legal_actions())
            theirs.apply_action(move)
            outcome = GAME.play(states, np.int32([move, mirror.action[move]]))
            assert outcome.terminated.tolist() == [theirs.is_terminal()] * 2
            assert outcome.reward.tolist() == [theirs.returns()] * 2
        results.add(theirs.returns()[0])
    assert results == {-1, 0, 1}


def test_a_request_lists_columns_and_the_planes_show_winning_cells():
    states = GAME.read_request({"moves": ["4", "4", 5, "5", " 6"]})
    assert GAME.render(states[0]).splitlines()[4:] == [". . . O O . .", ". . . X X X .", "1 2 3 4 5 6 7"]
    assert np.argwhere(observe(states)["observation"][0, :, :, 2:]).tolist() == [[5, 2, 1], [5, 6, 1]]
    for moves, message in [("1111111", "Move 7"), ("1212121", "over after move 7"), ("8", "not legal")]:
        with pytest.raises(SparringError, match=message):
            GAME.read_request({"moves": list(moves)})


def test_minimax_wins_blocks_and_beats_random():
    bot = api.load_bot("minimax", game="connect4")
    assert [bot.move({"moves": list(moves)})["move"] for moves in ("121212", "12121")] == ["1", "1"]
    assert api.evaluate("minimax", "random", game="connect4", games=100)["players"][0]["mean"] > 0.95
