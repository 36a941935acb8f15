import re

import pytest

from sparring import api
from sparring.core.errors import SparringError
from sparring.envs.registry import GAMES
from tests.games import Raising, named
from tests.helpers import TIC_TAC_TOE, WHIST, sparring

OTHERS = [TIC_TAC_TOE, WHIST, "openspiel:leduc_poker", "gymnasium:CartPole-v1", "pettingzoo:tests.zoo"]


@pytest.mark.parametrize("game", [*GAMES, *OTHERS], ids=lambda game: game.rpartition(":")[2])
def test_every_shipped_game_passes(game):
    result = api.check(game, games=10)
    assert result["games"] == 10 and result["length"]["least"] >= 1


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("ChangingShape", r"a shape changes: observation was \(9,\) and is now"),
        ("Ragged", "must always give the same shape"),
        ("WrongType", r"observe\(\) gives the wrong type.*None"),
        ("WrongScores", "one number for each seat"),
        ("WrongMover", "must give a seat from 0 to 1"),
        ("UnlistedMove", "gives '1', which is not in `moves`"),
        ("NanObservation", r"not finite: observation\[1\] is nan"),
        ("InfiniteScore", "a score is not finite"),
        ("Stuck", "there is no legal move"),
        ("Raising", r"a legal move raises: \n.*games.py[\s\S]*ZeroDivisionError"),
        pytest.param("Endless", "the game is endless", marks=pytest.mark.slow),
        ("ClassBoard", "state is shared between copies"),
        ("ShallowCopy", "state is shared between copies"),
        ("GlobalChance", "a seed does not reproduce"),
    ],
)
def test_each_fault_is_named_with_its_seed_and_moves(game, message):
    with pytest.raises(SparringError, match=message + r"[\s\S]*\nSeed: \d+\nMoves: [12]"):
        api.check(named(game))


def test_a_ragged_first_observation_is_named_by_its_entries():
    with pytest.raises(SparringError, match=r"\[0\] is a list of shape \(2,\), and \[1\] is a single value"):
        api.check(named("RaggedFromAList"))


def test_the_moves_and_the_seed_show_the_fault_again():
    with pytest.raises(SparringError) as first:
        api.check(named("Raising"), seed=5)
    seed, moves = re.search(r"Seed: (\d+)\nMoves: (.*)", first.value.message).groups()
    with pytest.raises(SparringError, match=f"Moves: {moves}$"):
        api.check(named("Raising"), seed=int(seed), games=1)
    game = Raising(None)
    *before, last = map(int, moves.split(", "))
    for move in before:
        game.play(move)
    with pytest.raises(ZeroDivisionError):
        game.play(last)


@pytest.mark.slow
def test_the_command_prints_speed_length_and_seat_advantage():
    output = sparring("check", TIC_TAC_TOE, "--games=400").stdout
    assert "steps a second" in output and "from 5 to 9" in output
    low, high = map(float, re.search(r"Seat 0 .*interval (\S+) to (\S+)\)", output).groups())
    assert 0 < low < 0.297 < high  # Random tic-tac-toe: the first wins 58.5%, the second 28.8%.


@pytest.mark.slow
def test_training_checks_first_but_only_warns_of_unseeded_chance(tmp_path, caplog):
    with pytest.raises(SparringError, match="no legal move"):
        api.train("ppo", tmp_path / "run", game=named("Stuck"))
    assert not (tmp_path / "run").exists()
    small = ["Run.tables = 2", "Run.evaluation_seconds = None"]
    api.train("ppo", tmp_path / "run", game=named("GlobalChance"), steps=1, gin_bindings=small)
    assert "a seed does not reproduce" in caplog.text
