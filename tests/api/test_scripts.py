"""Training from a script or notebook: objects as games, dicts as bindings, callbacks, and threads."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from examples.tic_tac_toe import TicTacToe
from sparring import api
from sparring.core.errors import SparringError
from sparring.training.checkpoints import read_checkpoint
from tests import zoo
from tests.helpers import TIC_TAC_TOE

SMALL = {
    "Run.tables": 4,
    "Run.rollout_length": 8,
    "Run.evaluation_games": 6,
    "Run.log_seconds": 1e-6,
    "tower/MLP.widths": [8],
    "Shuffled.epochs": np.int64(1),
}


class Echo(gymnasium.Env):
    """Pays for repeating the bit that it shows, three times."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(2)

    def __init__(self, prize=1.0):
        self.prize, self.is_closed = prize, False

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.bit = 3, int(self.np_random.integers(2))
        return self.bit, {}

    def step(self, action):
        assert self.left > 0 and not self.is_closed
        reward, self.left, self.bit = (
            self.prize * (action == self.bit),
            self.left - 1,
            int(self.np_random.integers(2)),
        )
        info = {"seven": 7, "text": "a", "nan": np.nan, "list": [1]} | (
            {} if self.left else {"end": {"left": 0.5}}
        )
        return self.bit, reward, not self.left, False, info

    def close(self):
        self.is_closed = True


def train(run_dir, game, steps=64, config="ppo", callback=None, **bindings):
    options = {"steps": steps, "callback": callback, "show_progress": False}
    return api.train(config, run_dir, game=game, gin_bindings=SMALL | bindings, **options)


def weights(run_dir, steps):
    return read_checkpoint(run_dir / "checkpoints" / str(steps))[1]["agent"]["variables"]


@pytest.mark.slow
def test_one_instance_learns_is_evaluated_resumes_and_stays_open(tmp_path):
    env, lines = Echo(), []
    quick = {"PPO.learning_rate": 0.03, "Run.evaluation_seconds": 0.02, "Run.evaluation_games": 20}
    result = train(tmp_path, env, 1600, callback=lines.append, **quick)
    assert result["updates"] == 50 and result["evaluation"]["mean"] > 2.8 and not env.is_closed
    assert lines[0]["game/score"] < 2.5 and sum("evaluation/score" in each for each in lines) > 1
    assert {each["game/length"] for each in lines} == {3}  # No evaluation leaks into training's games.
    assert lines == list(map(json.loads, (tmp_path / "metrics.jsonl").read_text().splitlines()))
    assert {name: value for name, value in lines[0].items() if "info/" in name} == {
        "info/seven": 7,
        "info/end/left": 0.5,
    }
    assert all(each["train/explained_variance"] <= 1 for each in lines)

    for ask in (
        lambda: api.train("ppo", tmp_path),
        lambda: api.train(tmp_path / "config.gin", tmp_path),
        lambda: api.evaluate(tmp_path),
    ):
        with pytest.raises(SparringError, match=r"Echo was a Python object.*Give it again"):
            ask()
    assert train(tmp_path, Echo(), 1632, **quick)["updates"] == 51
    assert api.evaluate(tmp_path, game=Echo, games=10, greedy=True)["players"][0]["mean"] == 3
    with pytest.raises(SparringError, match=r"plays object:Echo, not object:CartPole-v1"):
        api.evaluate(tmp_path, game=gymnasium.make("CartPole-v1"))
    bot = api.load_bot(tmp_path, greedy=True)
    assert bot.predict(1) == (1, None) and bot.predict(np.array([0, 1, 0]))[0].tolist() == [0, 1, 0]


@pytest.mark.slow
def test_a_simulator_that_refuses_a_second_instance_trains_on_its_first(tmp_path, caplog):
    made = []

    def licensed(prize):
        if made:
            raise RuntimeError("the licence is in use")
        made.append(Echo(prize))
        return made[0]

    result = train(tmp_path, licensed, **{"game.prize": 10})
    assert result["evaluation"]["mean"] > 3 and made[0].is_closed and "the licence is in use" in caplog.text


@pytest.mark.parametrize("parallel", [False, True])
def test_one_instance_of_several_seats_plays_every_rotation(parallel):
    result = api.evaluate("random", "random", game=zoo.env(parallel), games=9)
    assert result["game"] == "object:leavers"
    assert [each["mean"] for each in result["players"]] == pytest.approx([16 / 3] * 2)


def test_a_vector_environment_keeps_its_size():
    result = api.evaluate("random", game=gymnasium.vector.SyncVectorEnv([Echo] * 3), games=200)
    assert result["players"][0]["mean"] == pytest.approx(1.5, abs=0.25)


@pytest.mark.slow
def test_a_rules_class_trains_and_its_bot_plays_the_same_class_by_its_file(tmp_path):
    train(tmp_path, TicTacToe, **{"Shuffled.size": 16, "PPO.advantages": "@NStep()"})
    assert "PPO.advantages = @NStep()" in (tmp_path / "config.gin").read_text()
    by_class, by_file = (
        api.evaluate(tmp_path, "random", game=each, games=8) for each in (TicTacToe, TIC_TAC_TOE)
    )
    assert by_class["players"] == by_file["players"]
    assert api.load_bot(tmp_path, game=TicTacToe).move({"moves": []})["probabilities"]


@pytest.mark.slow
def test_a_scripts_own_class_reaches_workers_and_actors(tmp_path):
    class Local(Echo):
        def step(self, action):
            *results, info = super().step(action)
            return *results, info | {"draw": random.random()}

    lines, fleet = [], {"Run.actors": "@Processes()", "Processes.count": 1, "Run.workers": 2}
    train(tmp_path, Local, callback=lines.append, **fleet, **{"Run.evaluation_seconds": None})
    assert lines[-1]["info/seven"] == 7 and 0 < lines[-1]["info/draw"] < 1


@pytest.mark.slow
def test_a_callback_stops_the_run_or_fails_it_and_either_way_it_is_saved(tmp_path):
    result = train(tmp_path, Echo, 9999, callback=lambda metrics: np.bool_(metrics["steps"] < 64))
    assert (result["steps"], result["signal"]) == (64, None)
    with pytest.raises(ZeroDivisionError):
        train(tmp_path, Echo, 9999, callback=lambda metrics: 1 / 0)
    assert sorted(each.name for each in (tmp_path / "checkpoints").iterdir()) == ["64", "96"]


@pytest.mark.slow
def test_threads_do_not_mix_and_the_programs_random_numbers_are_left_alone(tmp_path):
    def run(name, width):
        train(tmp_path / name, Echo, **{"tower/MLP.widths": (width,), "Run.evaluation_seconds": None})
        return weights(tmp_path / name, 64)

    before = random.getstate(), np.random.get_state()
    alone = run("alone", 5)
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)
    with ThreadPoolExecutor(2) as threads:
        same, other = threads.map(run, ["same", "other"], [5, 6])
    np.testing.assert_equal(same, alone)
    assert {each.shape for each in other.values()} >= {(2, 6), (6, 1)}


SHARED = Echo()


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (7, "An object of type int is not a game"),
        (dict, "gives dict, which is not a game"),
        (lambda: None, "gives NoneType, which is not a game"),
        (lambda size: Echo(), "missing a required argument: 'size'"),
        (lambda: SHARED, "returned the same environment twice"),
        (lambda: gymnasium.wrappers.TimeLimit(SHARED, 5), "returned the same environment twice"),
        (TicTacToe(random.Random()), "game=TicTacToe"),
        (type("Half", (), {"mover": lambda self: 0}), r"Half needs the method legal_moves\(\)"),
        (type("Old", (), {"reset": 0, "step": 0})(), "must subclass gymnasium.Env"),
    ],
)
def test_an_object_that_is_no_game_is_explained(game, message, tmp_path):
    with pytest.raises(SparringError, match=message):
        train(tmp_path / "run", game)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("bindings", "message"),
    [
        ({"GAE.lam": 2}, "GAE.lam must be a number from 0 to 1"),
        ({"GAE.lamb": 1}, "Did you mean 'GAE.lam'"),
        ({"GAE.lam = 1\nRun.tables": 1}, "not the name of a binding"),
        ({"GAE.lam": float("nan")}, "cannot be nan"),
        ({"PPO.advantages": lambda: 0}, "gin.register"),
        ({"Run.workers": 2}, "only one instance"),
        ({"game.prize": 2}, "already made"),
    ],
)
def test_a_bad_dict_of_bindings_is_explained(bindings, message, tmp_path):
    with pytest.raises(SparringError, match=message):
        train(tmp_path, Echo(), **bindings)


def test_a_games_arguments_stay_text():
    bindings = {"game.prize": "@home()'\n", "RATE": 0.5, "PPO.learning_rate": "%RATE"}
    lines = api.describe_config("ppo", game=Echo, gin_bindings=bindings).splitlines()
    assert {'game.prize = "@home()\'\\n"', "PPO.learning_rate = 0.5", "Run.game = 'object:Echo'"} <= set(
        lines
    )
