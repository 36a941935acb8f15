"""The two forks of the Big 2 trainer: their own figures, and that all else is as in that trainer,
whose update test_big2_original.py holds to a transcription."""

import pytest

from sparring import api
from sparring.agents.minibatches import Consecutive
from sparring.assembly.learner import assemble
from sparring.core.records import TERMINAL
from tests.helpers import agent_and_env, steps_for


def agent_bindings(config):
    return {
        line for line in api.describe_config(config).splitlines() if not line.startswith(("Run.", "game."))
    }


def test_witches_has_the_sources_settings_and_network():
    assert agent_bindings("witches_ppo_original") - agent_bindings("big2_ppo_original") == {
        "PPO.reward_divisor = 1"
    }
    with agent_and_env("witches_ppo_original") as (agent, _, settings):
        assert (settings.run.tables, settings.run.rollout_length, settings.run.checkpoint_updates) == (
            64,
            15,
            10,
        )
    assert (settings.run.steps, settings.run.checkpoints_kept) == (10**9, 10)
    assert settings.game.arguments == {"passing": False, "original_reward": True}
    assert agent.model.count_params() == 181 * 512 + 2 * 513 * 256 + 257 * 61


def test_durak_has_the_sources_settings_and_network_and_collects_whole_games(tmp_path):
    changed = {
        line.partition(" =")[0]
        for line in agent_bindings("durak_ppo_original") - agent_bindings("big2_ppo_original")
    }
    assert changed == {
        "PPO.reward_divisor",
        "PPO.minibatches",
        "Consecutive.size",
        "Consecutive.epochs",
        "torso/MLP.widths",
        "policy/MLP.widths",
        "value/MLP.widths",
    }
    with agent_and_env("durak_ppo_original") as (agent, env, settings):
        experience = assemble(settings, env, tmp_path, 0).actor.collect(0)
    assert (agent.model.count_params(), agent.minibatches, settings.run.games) == (
        42_790,
        Consecutive(25),
        500_000,
    )
    assert (agent.reward_divisor, settings.run.checkpoint_updates) == (1, 100)
    assert settings.game.arguments == {
        "seats": 4,
        "turned_up_trump": False,
        "move_limit": 500,
        "original_reward": True,
    }
    assert experience.rollout.reward.max() >= 30
    assert (
        len(experience.lengths) == 5
        and experience.lengths.sum() == experience.steps == experience.rollout.valid.sum()
    )
    assert (experience.rollout.successor == TERMINAL).sum() == 4 * 5


@pytest.mark.slow
def test_a_budget_can_be_counted_in_games(tmp_path):
    bindings = ["Run.games = 12", "Run.evaluation_seconds = None"]
    result = api.train("durak_ppo_original", tmp_path, gin_bindings=bindings, show_progress=False)
    assert (result["episodes"], result["updates"]) == (15, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "rate", "low", "high"),
    [
        ("witches_ppo", 3e-3, -4.8, 5),
        ("witches_ppo", 0, -7, -5.2),
        ("durak_ppo", 3e-3, -0.1, 0),
        ("durak_ppo", 0, -0.3, -0.2),
    ],
)
def test_self_play_learns(tmp_path, config, rate, low, high):
    bindings = [
        "Run.tables = 128",
        "Shuffled.size = 512",
        "Run.evaluation_opponent = 'random'",
        f"rate/Linear.start = {rate}",
    ]
    result = api.train(
        config, tmp_path, steps=steps_for(rate, 400_000), gin_bindings=bindings, show_progress=False
    )
    assert low < result["evaluation"]["mean"] <= high
