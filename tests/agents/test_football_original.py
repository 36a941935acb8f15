import json

import numpy as np
import pytest
import scipy.special
import tensorflow as tf

from sparring import api
from sparring.agents.minibatches import Consecutive
from sparring.assembly.config import configured
from sparring.core.records import TERMINAL, Progress
from sparring.networks.graphs import network_inputs
from sparring.training.placement import Processes
from tests.football import replay_engine
from tests.helpers import actor_for, agent_and_env

HERE = ["Run.actors = None", "Run.evaluation_seconds = None"]


@pytest.fixture(autouse=True)
def engine(monkeypatch):
    replay_engine(monkeypatch)


@pytest.mark.slow
def test_the_settings_and_network_are_the_sources_and_so_is_an_updates_loss():
    with configured("football_league_original", [], [], {}) as config:
        run, bound = config.run, config.bindings
    assert (run.actors, run.tables, run.rollout_length) == (
        Processes(count=30, rollouts=192, pause=True),
        1,
        30,
    )
    assert (run.game, run.players) == ("football:11_vs_11_kaggle", ("learner", "pool"))
    assert (run.pool.period, run.pool.size) == (521, 100)
    assert run.pool.choose(np.zeros(20)) == pytest.approx([1 / 20] * 10 + [1 / 20 + 1 / 10] * 10)
    assert (run.evaluation_game, run.evaluation_games) == ("football:11_vs_11_hard_stochastic", 3)
    names = (
        "PPO.sequence_length",
        "PPO.learning_rate",
        "PPO.clip_range",
        "PPO.entropy_weight",
        "GlobalNorm.limit",
    )
    assert [float(bound[name]) for name in names] == [30, 1e-4, 0.1, 1e-4, 3]
    assert (bound["PPO.optimizer"], bound["PPO.minibatches"]) == ("@adam", "@Consecutive()")
    minibatches = Consecutive(int(bound["Consecutive.size"]), int(bound["Consecutive.epochs"]))
    assert [len(each) for each in minibatches(192, 5760, None)] == [32] * 18
    for ended in range(1, 31):  # The end of a match splits a rollout into two sequences.
        assert len(list(minibatches(192 + ended, 5760, None))) == 18

    bindings = [*HERE, "Consecutive.epochs = 1", "PPO.sequence_length = 8"]
    with agent_and_env("football_league_original", *bindings, game="football:11_vs_11_hard_stochastic") as (
        agent,
        env,
        _,
    ):
        rollout = actor_for(env, agent.explorer.policy, length=8).collect(0).rollout

    def normed(inputs, width):
        return (inputs + 3) * width

    teams = sum(normed(7, 48) + 49 * 36 + normed(36 * rows, 96) for rows in (10, 11))
    torso = normed(29, 64) + normed(18, 64) + 2 * normed(7, 48) + teams + normed(416, 256)
    assert agent.model.count_params() == torso + 4 * 256 * 513 + 3 * normed(256, 164) + 165 * 20 + 164

    rng = np.random.default_rng(0)  # The learner is ahead of its actor.
    agent.model.set_weights([each + rng.normal(0, 0.01, each.shape) for each in agent.model.get_weights()])
    rows, state, values, log_probabilities = rollout.rows, np.zeros((1, 512), np.float32), [], []
    for step in range(8):
        inputs = network_inputs(
            {"observation": rows["observation"][[step]], "legal_mask": rows["legal_mask"][[step]]}
        )
        prediction = agent.model(
            {name: tf.constant(each) for name, each in (inputs | {"state": state}).items()}
        )
        logits, state = prediction.policy.logits.numpy()[0].astype(float), prediction.memory["state"]
        main = scipy.special.log_softmax(logits[:12] - 1e7 * ~rows["legal_mask"][step])
        function, direction = rows["action"][step]
        log_probabilities.append(
            main[function] + (function == 1) * scipy.special.log_softmax(logits[12:])[direction]
        )
        values.append(float(prediction.values[0][0]))
    assert TERMINAL not in rollout.successor[:7]
    log_probability, values = np.array(log_probabilities[:7]), np.array(values)
    delta = rollout.reward[:7] + 0.993 * values[1:] - values[:7]
    advantage = np.array(
        [sum((0.993 * 0.96) ** k * each for k, each in enumerate(delta[t:])) for t in range(7)]
    )
    ratio = np.exp(log_probability - rows["log_probability"][:7])
    surrogate = -np.minimum(ratio * advantage, ratio.clip(0.9, 1.1) * advantage).mean()
    expected = surrogate + scipy.special.huber(1, delta).mean() + 1e-4 * log_probability.mean()

    figures = agent.update(rollout, Progress())
    assert figures["loss"] == pytest.approx(expected, rel=1e-3, abs=1e-5)
    assert (
        figures["entropy"] == pytest.approx(-log_probability.mean(), rel=1e-4)
        and "direction_entropy" in figures
    )
    assert (figures["step"], agent.update(rollout, Progress())["step"]) == (1, 2)  # Sequences, not rows.


@pytest.mark.slow
def test_the_league_trains_exports_and_plays_another_scenario(tmp_path):
    bindings = ["Run.actors = None", "Run.rollout_length = 50", "Pool.period = 1", "Pool.at_once = 2"]
    result = api.train("football_league", tmp_path / "run", steps=400, gin_bindings=bindings)
    last = json.loads((tmp_path / "run/metrics.jsonl").read_text().splitlines()[-1])
    assert result["evaluation"]["win_rate"] is not None and "self_play/0" in last
    summaries = {
        "game": ("win_rate", "score", "reward", "length", "episodes"),
        "train": ("step", "loss", "policy_loss", "value_loss", "entropy", "direction_entropy"),
        "time": ("loop", "forward", "wait"),
        "evaluation": ("win_rate", "score"),
    }
    assert {f"{group}/{name}" for group, names in summaries.items() for name in names} <= set(last)
    model = api.export(tmp_path / "run", tmp_path / "export")
    assert api.evaluate(model, game="football:academy_corner", games=2)["game"] == "football:academy_corner"
    inputs = json.loads((model / "samples.json").read_text())["inputs"]
    answer = api.load_bot(model).move(
        {"observation": inputs["observation"][0], "legal_mask": [0, 1] + [0] * 10}
    )
    assert (
        answer["move"][0] == 1
        and answer["probabilities"][0] == {"1": 1}
        and len(answer["probabilities"][1]) == 8
    )
