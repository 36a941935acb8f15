import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from sparring import api
from sparring.arena.players import RandomPlayer
from sparring.assembly.config import configured
from sparring.assembly.learner import training_env
from sparring.core.errors import SparringError
from sparring.core.masks import random_legal
from sparring.core.records import View
from sparring.core.specs import GameId
from sparring.envs.parallel import ParallelEnv
from sparring.envs.registry import make_env
from tests.games import named
from tests.helpers import EXAMPLES, TIC_TAC_TOE, WHIST, actor_for, seeded_env, sparring

SOURCE = (EXAMPLES / "tic_tac_toe.py").read_text(encoding="utf-8")
SHORT = {"steps": 64, "show_progress": False, "gin_bindings": ["Run.tables = 4", "Run.rollout_length = 16"]}


def random_rollout(env, length):
    return actor_for(env, RandomPlayer(env.spec.encoding()), length).collect(0)


def test_the_simpler_example_is_at_most_60_lines():
    assert len(SOURCE.splitlines()) <= 60


def test_points_scored_during_the_game_are_paid_once():
    env = seeded_env(named("Dice"), 50)
    outcome = env.step(np.zeros(50, np.int32))
    assert set(outcome.reward[:, 0]) == {1, 2, 3, 4, 5, 6} and not outcome.reward[:, 1].any()
    assert not env.step(np.zeros(50, np.int32)).reward[:, 0].any()


@pytest.mark.parametrize(
    "game",
    [
        "big2",
        named("Endless"),
        "openspiel:chess",
        "gymnasium:Acrobot-v1",
        "gymnasium:CartPole-v1",
        "atari:pong",
        "pettingzoo:pettingzoo.classic.tictactoe_v3",
    ],
    ids=lambda game: game.partition(":")[0],
)
def test_any_game_can_be_cut_at_a_move_limit(game):
    experience = random_rollout(seeded_env(game, 2, move_limit=3), 8)
    assert set(experience.lengths) <= {2, 3} and len(experience.lengths) >= 4
    assert (experience.rollout.successor[experience.rollout.valid] >= 0).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def scores", "def score", r"needs the method scores\(\)"),
        ("hidden_information", "hidden", "such as `hidden_information = False`"),
        ("range(1, 10)", "{1, 2}", "moves must be something like"),
        ("range(1, 10)", "[1, '1']", "spelt alike"),
        ("num_seats = 2", "num_seats = 0", "num_seats must be"),
        (", rng: Random", "", r"needs __init__\(self, rng\)"),
        ("class TicTacToe:", "class TicTacToe", "SyntaxError"),
        ("self.turn = 0", "self.turn = 1 / 0", r"rules.py\", line \d+[\s\S]*ZeroDivisionError"),
        ("class TicTacToe", "class TickTacToe", "Did you mean 'TickTacToe'"),
    ],
)
def test_a_class_that_does_not_fit_is_explained(tmp_path, old, new, message):
    (tmp_path / "rules.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(SparringError, match=message):
        api.check(f"python:{tmp_path}/rules.py:TicTacToe")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rules_saved_on_windows_read_alike(tmp_path, encoding):
    (tmp_path / "my rules.py").write_text(SOURCE, encoding=encoding, newline="\r\n")
    assert api.check(f"Python: {tmp_path}/my rules.py : TicTacToe", games=2)["games"] == 2


def test_requests():
    bot = api.load_bot("random", game=TIC_TAC_TOE)
    assert set(bot.move({"moves": [5, " 1", "9"]})["probabilities"]) == set("234678")
    answers = bot.moves([{"moves": [5, 5]}, {"moves": [1, 4, 2, 5, 3]}, {}, {"moves": [[1]]}])
    for answer, message in zip(
        answers, ["Move 2 (5) is not", "over after move 5", "needs", "Move 1"], strict=True
    ):
        assert message in answer["error"]
    whist = api.load_bot("random", game=WHIST)
    assert whist.move({"hand": ["9C", "AS"], "trick": ["KC"], "gone": []})["move"] == "9C"
    assert "refuses the request" in whist.moves([{"hand": ["9C"]}])[0]["error"]
    assert "cannot say" in api.load_bot("random", game=named("Dice")).moves([{"moves": []}])[0]["error"]


@pytest.mark.slow
def test_a_run_follows_its_rules_file_and_an_export_loads_it_only_when_told(tmp_path):
    rules, run, request = tmp_path / "rules.py", tmp_path / "run", {"moves": [5]}
    rules.write_text(SOURCE)
    api.train("ppo", run, game=f"python:{rules}:TicTacToe", **SHORT)
    assert api.load_bot(run).move(request)["move"] != "5"
    export = api.export(run, tmp_path / "export")
    assert "name it with --game" in api.load_bot(export).moves([request])[0]["error"]
    with pytest.raises(SparringError, match="name it with --game"):
        api.evaluate(export, "random")

    moved = shutil.move(rules, tmp_path / "moved.py")
    game = f"python:{moved}:TicTacToe"
    assert api.load_bot(export, game=game).move(request)["move"] != "5"
    assert api.train("ppo", run, game=game, **SHORT | {"steps": 128})["steps"] == 128
    moved.write_text(SOURCE.replace("range(1, 10)", "range(9, 0, -1)"))
    with pytest.raises(SparringError, match="the rules file's checksum"):
        api.train("ppo", run, game=game, **SHORT)
    with pytest.raises(SparringError, match="other observations or actions"):
        api.load_bot(run)


@pytest.mark.slow
def test_workers_play_the_same_games_and_need_no_guard_in_the_users_script(tmp_path):
    script = f"""
from sparring.core.specs import GameId
from sparring.envs.registry import make_env
print("started")
make_env(GameId({WHIST!r}), 2, workers=2).close()
"""
    (tmp_path / "script.py").write_text(script)
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "started\n"
    envs = [make_env(GameId(WHIST), 5, workers=workers) for workers in (0, 2)]
    np.testing.assert_equal(*(tuple(random_rollout(env, 40).rollout) for env in envs))
    envs[1].close()


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "parallel"), [(1e9, False), (100, True)])
def test_workers_are_used_only_for_slow_games(monkeypatch, rate, parallel):
    monkeypatch.setattr("sparring.assembly.learner.random_play_rate", lambda env, seconds: rate)
    with configured("ppo", [], [], {"game": WHIST}, threads=2) as config:
        env = training_env(config)
    env.close()
    assert isinstance(env, ParallelEnv) == parallel


@pytest.mark.slow
def test_the_example_learns_from_the_command_line(tmp_path):
    flags = f"--game={TIC_TAC_TOE}", f"--run_dir={tmp_path}", "--steps=150000", "--threads=1", "--json"
    assert json.loads(sparring("train", "ppo", *flags).stdout)["evaluation"]["mean"] > 0.5
    assert abs(api.evaluate("random", "random", game=TIC_TAC_TOE)["players"][0]["mean"]) < 0.1


def test_the_numba_example_is_the_plain_one():
    plain, fast = seeded_env(TIC_TAC_TOE, 64), seeded_env(TIC_TAC_TOE.replace("/tic", "/fast_tic"), 64)
    assert plain.spec == fast.spec
    rng = np.random.default_rng(0)
    for _ in range(60):
        rows = plain.observe(View("default"), plain.turns)
        np.testing.assert_equal(fast.observe(View("default"), fast.turns), rows)
        assert fast.render() == plain.render()
        moves = random_legal(rows["legal_mask"], rng.random(64))
        np.testing.assert_equal(fast.step(moves), plain.step(moves))
