import json
import sys
from contextlib import closing

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from sparring import api
from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.records import View
from sparring.core.specs import EncodingSpec
from tests.helpers import actor_for, agent_and_env, learn, seeded_env, steps_for, transitions
from tests.tasks import BEST, named

SMALL = ["Run.tables = 8", "Shuffled.epochs = 4", "rate/Linear.start = 0.01"]


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("mode", [None, *(mode.value for mode in AutoresetMode)])
def test_no_transition_joins_two_episodes_under_any_auto_reset_mode(mode, cut):
    task, arguments = ("VectorCount", {"mode": mode}) if mode else ("Count", {})
    env = seeded_env(named(task), 3, cut=cut, **arguments)
    experience = actor_for(env, RandomPlayer(env.spec.encoding()), length=12).collect(0)
    games = 12 if mode == "NextStep" else 18  # There, a reset takes a turn of the loop, but is no step.
    assert (
        sorted(transitions(experience.rollout))
        == [(0, (1, 1))] * games + [(1, (2, 2 if cut else None))] * games
    )
    assert (experience.steps, experience.scores.ravel().tolist()) == (2 * games, [3] * games)


@pytest.mark.slow
@pytest.mark.parametrize("action", BEST)
def test_each_kind_of_action_is_learned_and_stays_in_its_space(action):
    with agent_and_env("ppo", *SMALL, f"game.action = {action!r}", game=named("Spaces")) as (agent, env, _):
        actor = actor_for(env, agent.explorer.policy, length=16)
        untrained = actor.collect(0).scores.mean()
        assert untrained < -0.7 and learn(agent, actor, 30).scores.mean() > untrained / 2
        best = agent.serve({"observation": np.zeros((1, 3), np.float32)})["action"][0]
        np.testing.assert_allclose(best, BEST[action], atol=0.4)
        assert actor_for(env, RandomPlayer(agent.spec), length=16).collect(0).scores.mean() < -0.7


def test_every_kind_of_observation_reaches_the_network():
    with agent_and_env("ppo", "game.observation = 'nested'", game=named("Spaces")) as (agent, env, _):
        assert EncodingSpec.from_json(json.loads(json.dumps(agent.spec.to_json()))) == agent.spec
        rows = env.observe(View("default"), env.turns)
        assert len(rows) == 8
        parts = {part.input_name: part for part in agent.model.reader.parts}
        one_hot = parts["observation_rest_0_multi_discrete"](np.int32([[6, -1]]))
        assert one_hot.numpy().tolist() == [[0, 1, 1, 0, 0]]
        picture = rows["observation_rest_0_channels_last"]
        turned = parts["observation_rest_0_channels_first"].scaled(picture.transpose(0, 3, 1, 2))
        np.testing.assert_allclose(turned, picture / 255, atol=1e-6)
        values = agent.serve(rows)["value"].numpy()
        for name, array in rows.items():
            assert (agent.serve(rows | {name: array[::-1]})["value"].numpy() != values).any(), name


@pytest.mark.slow
@pytest.mark.parametrize("heads", [1, 2])
@pytest.mark.parametrize("source", ["info", "key", "method"])
def test_masks_from_each_source_are_obeyed_and_never_normalised(source, heads):
    bindings = [*SMALL, f"game.source = {source!r}", f"game.heads = {heads}"]
    with agent_and_env("ppo", *bindings, game=named("Masked")) as (agent, env, _):
        rows = learn(agent, actor_for(env, agent.explorer.policy, length=8), 2).rollout.rows
        assert list(agent.spec.observation) == ["observation_level"]
        assert agent.model.reader.parts[0].moments.mean.numpy().min() > 20
        np.testing.assert_array_equal(rows["legal_mask"], rows["observation_level"] == 50)
        probabilities = agent.serve({name: rows[name] for name in agent.spec.inputs})["probabilities"].numpy()
        np.testing.assert_array_equal(probabilities > 0, rows["legal_mask"])


@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        (named("Spaces"), {"observation": "text"}, r"observation space Text \(at note\) is not supported"),
        (named("Spaces"), {"action": "text"}, r"action space Text \(at 0\) is not supported"),
        (named("Spaces"), {"action": "unbounded"}, r"Box \(at 1\) needs finite bounds"),
        (named("Masked"), {"source": "info", "extra": 1}, "mask of 4 entries.*3 choices"),
        ("gymnasium:cartpole-v1", {}, "Did you mean 'CartPole-v1'"),
        ("gymnasium:CartPole-v1", {"colour": 1}, "refuses a game.NAME binding.*colour"),
        ("gymnasium:absent_module:Task-v0", {}, "Cannot import absent_module"),
        ("gymnasum:CartPole-v1", {}, "Did you mean 'gymnasium:CartPole-v1'"),
    ],
)
def test_what_cannot_be_handled_is_refused_by_name(game, arguments, message):
    with pytest.raises(SparringError, match=message):
        seeded_env(game, 1, **arguments)


def test_a_mask_that_reset_leaves_out_is_not_ignored():
    env = seeded_env(named("Masked"), 1, source="late")
    with pytest.raises(SparringError, match="reset must give it too"):
        env.step(env.observe(View("default"), env.turns)["observation_level"].argmax(axis=1))


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    with pytest.raises(SparringError, match=r'-m pip install "sparring\[atari\]"'):
        api.evaluate("random", game="atari:pong")


def test_a_binding_gives_a_task_a_time_limit():
    env = seeded_env(named("Count"), 1, steps=None, max_episode_steps=3)
    assert actor_for(env, RandomPlayer(env.spec.encoding()), length=7).collect(0).lengths.tolist() == [3, 3]


def test_a_seed_repeats_a_task():
    def first_observations(seed):
        with closing(seeded_env("gymnasium:Pendulum-v1", 2, seed)) as env:
            return env.observe(View("default"), env.turns)["observation"].tolist()

    assert first_observations(1) == first_observations(1) != first_observations(2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "rate", "low", "high"),
    [("ppo", 1.5e-3, 250, 500), ("ppo_lstm", 1.5e-3, 150, 500), ("a2c", 2e-3, 150, 500), ("ppo", 0, 8, 40)],
)
def test_the_general_configs_learn_cartpole(tmp_path, config, rate, low, high):
    options = {
        "steps": steps_for(rate, 40_000),
        "gin_bindings": [f"rate/Linear.start = {rate}"],
        "show_progress": False,
    }
    assert (
        low
        < api.train(config, tmp_path, game="gymnasium:CartPole-v1", **options)["evaluation"]["mean"]
        <= high
    )


@pytest.mark.parametrize("source", ["info", "key"])
def test_a_game_that_is_cut_and_reset_in_one_step_keeps_its_last_mask(source):
    env = seeded_env(named("VectorMasked"), 16, source=source)
    env.step(env.observe(View("default"), env.turns)["legal_mask"].argmax(axis=1))
    final = env.observe(View("default"), env.turns, final=True)
    np.testing.assert_array_equal(final["legal_mask"], final["observation_level"] == 50)


def test_an_ale_id_gives_the_task_that_it_names_and_takes_a_move_limit():
    with closing(seeded_env("gymnasium:ale_py:ALE/Pong-v5", 1, move_limit=2)) as env:
        assert env.spec.encoding().observation["observation"].shape == (210, 160, 3)
        assert [env.step(np.int32([0])).truncated[0] for _ in range(2)] == [False, True]
