from contextlib import closing
from unittest import mock

import numpy as np
import pytest
from pysc2_evolved import run_configs
from pysc2_evolved.env import mock_sc2_env, sc2_env
from pysc2_evolved.lib import actions, features

from sparring import api
from sparring.core.errors import SparringError
from sparring.core.records import View
from sparring.envs.starcraft.stand_in import StandIn
from tests.helpers import actor_for, agent_and_env, learn, seeded_env

WIDE = {"screen": (24, 16), "minimap": (12, 8)}


@pytest.fixture
def engines(monkeypatch):
    """pysc2's test environment, behind SC2Env's real signatures."""
    real, made = sc2_env.SC2Env, []

    def start(**arguments):
        engine, fake = mock.create_autospec(real)(**arguments), mock_sc2_env.SC2TestEnv(**arguments)
        engine.reset.side_effect, engine.step.side_effect = fake.reset, fake.step
        made.append((engine, fake, arguments))
        return engine

    monkeypatch.setattr(sc2_env, "SC2Env", start)
    monkeypatch.setattr(run_configs, "get", lambda: mock.Mock(replay_dir="/game/Replays"))
    return made


def test_every_function_becomes_a_call_that_pysc2_accepts_with_x_and_y_in_order(engines):
    env = seeded_env("starcraft:MoveToBeacon", 1, **WIDE)
    ((engine, fake, _),), spec = engines, env.spec.encoding().action
    assert spec.count == len(actions.FUNCTIONS) == 573
    corners = {"screen": [23, 15], "screen2": [23, 15], "minimap": [11, 7]}
    for function in fake.action_spec()[0].functions:
        env.step(np.array([[function.id, *np.subtract(spec.argument_counts, 1)]]))
        (call,) = engine.step.call_args.args[0]
        assert fake._features[0].transform_action(None, call, skip_available=True) is not None
        assert call.function == function.id
        assert call.arguments == [corners.get(each.name, [each.sizes[0] - 1]) for each in function.args]
    env.step(np.array([[actions.FUNCTIONS.Move_screen.id, 20 + 24 * 3, *[0] * 12]]))
    sent = fake._features[0].transform_action(None, engine.step.call_args.args[0][0], skip_available=True)
    target = sent.action_feature_layer.unit_command.target_screen_coord
    assert (target.x, target.y) == (20, 3)


def test_planes_vectors_and_the_mask_come_from_the_observation(engines):
    env = seeded_env("starcraft:MoveToBeacon", 1, **WIDE)
    raw = engines[0][1].next_timestep[0].observation
    for plane, value in [("unit_hit_points", 2500), ("unit_type", 99_999), ("creep", 1)]:
        raw["feature_screen"][getattr(features.SCREEN_FEATURES, plane).index, 3, 20] = value
    raw["multi_select"], raw["available_actions"] = np.arange(14).reshape(2, 7), np.array([0, 331])
    rows, spec = env.observe(View("features"), env.turns), env.spec.encoding()
    assert len(spec.observation) == 27 + 11 + 4
    assert {name: (array.shape[1:], array.dtype.name) for name, array in rows.items()} == {
        name: (part.shape, part.dtype) for name, part in spec.inputs.items()
    }
    seen = [
        rows[f"observation_screen_{plane}"][0, 3, 20] for plane in ("unit_hit_points", "unit_type", "creep")
    ]
    assert seen == [2500, features.SCREEN_FEATURES.unit_type.scale - 1, 1]
    assert rows["observation_selection"].tolist() == [[*range(7)]]
    assert np.flatnonzero(rows["legal_mask"]).tolist() == [0, 331]


@pytest.mark.parametrize(("reward", "limit", "saves"), [(1, 5000, 1), (-1, 5000, 0), (1, 4, 0)])
def test_a_full_game_starts_as_the_sources_did_and_only_a_win_is_saved(engines, reward, limit, saves):
    with closing(seeded_env("StarCraft:ascensiontoaiur", 1, move_limit=limit, **WIDE)) as env:
        ((engine, fake, arguments),) = engines
        fake.next_timestep[0] = fake.next_timestep[0]._replace(reward=reward)
        *_, last = (env.step(np.zeros((1, 14), int)) for _ in range(min(limit, 10)))
    assert (last.terminated[0], last.truncated[0], last.reward[0, 0]) == (limit > 10, limit < 10, reward)
    assert engine.save_replay.call_args_list == [mock.call("/game/Replays/victory")] * saves
    assert engine._random_seed != arguments["random_seed"]
    assert (engine.reset.call_count, engine.close.call_count) == (2, 1)
    assert (arguments["map_name"], arguments["visualize"]) == ("AscensiontoAiur", False)
    assert arguments["players"] == [
        sc2_env.Agent(sc2_env.Race.terran),
        sc2_env.Bot(sc2_env.Race.random, sc2_env.Difficulty(1)),
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("MoveToBeacon", {}, r"^StarCraft II was not found.*Install StarCraft II.*SC2PATH"),
        ("MoveToBacon", {}, "Did you mean 'MoveToBeacon'"),
        ("stand_in", {"race": "zreg"}, "Did you mean 'zerg'"),
        ("stand_in", {"screen": (8, 0)}, r"game\.screen"),
        ("stand_in", {"screen_planes": ["selectd"]}, "Did you mean 'selected'"),
    ],
)
def test_a_mistake_or_a_missing_game_is_named(monkeypatch, tmp_path, name, arguments, message):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    with pytest.raises(SparringError, match=message):
        api.check(f"starcraft:{name}", game_arguments=arguments)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [(331, [[0], [1, 1]], "not available"), (2, [[0], [15, 23]], "out of range"), (2, [[0]], "Wrong number")],
)
def test_the_stand_in_rejects_what_the_game_would(function, arguments, message):
    engine = StandIn(agent_interface_format=sc2_env.AgentInterfaceFormat(sc2_env.Dimensions(**WIDE)))
    engine.reset()
    assert engine.step([actions.FunctionCall(2, [[0], [23, 15]])])[0].mid()
    with pytest.raises(ValueError, match=message):
        engine.step([actions.FunctionCall(function, arguments)])


def test_the_stand_in_keeps_the_rules_and_pays_a_player_that_reads_its_wide_screen():
    terms = {"game": "starcraft:stand_in", "game_arguments": WIDE, "games": 4}
    assert api.check(**terms)["length"]["most"] == 60
    scripted, random = (api.evaluate(name, **terms)["players"][0]["mean"] for name in ("scripted", "random"))
    assert scripted > 25 > 3 > random


@pytest.mark.slow
def test_convolutional_points_learn_the_stand_in():
    small = ["game.screen = (16, 12)", "game.minimap = 12", "Run.tables = 16", "rate/Linear.start = 0.006"]
    with agent_and_env("starcraft_dqn", *small, "DQN.warm_up = 200", game="starcraft:stand_in") as (
        agent,
        env,
        _,
    ):
        before = actor_for(env, agent.bot.policy, 60).collect(0).scores.mean()
        learn(agent, actor_for(env, agent.explorer.policy, 4), 80)
        assert actor_for(env, agent.bot.policy, 60).collect(0).scores.mean() > 10 > 4 > before
