"""Gymnasium tasks as people write them: loose, old, wrapped, or with spaces of several parts."""

import json
import re
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from sparring import api
from sparring.arena.players import RandomPlayer
from sparring.core import errors
from sparring.core.errors import SparringError
from sparring.core.records import View
from sparring.core.specs import EncodingSpec, GameId
from sparring.envs.registry import game_id, imports_user_code, make_env
from tests.helpers import actor_for, agent_and_env, seeded_env
from tests.tasks import named

PAIR = spaces.Box(0, 9, (2,))


@pytest.fixture(autouse=True)
def fresh_warnings(monkeypatch):
    monkeypatch.setattr(errors, "_WARNED", set())


class Task(gymnasium.Env):
    """Gives `third` in place of its third step's results, and ends at its fourth."""

    def __init__(self, observed=PAIR, chosen=spaces.Discrete(3), **third):  # noqa: B008
        self.observation_space, self.action_space, self.third, self.taken = observed, chosen, third, []

    def reset(self, *, seed=None, options=None):
        self.clock = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        self.taken.append(action)
        self.clock += 1
        usual = {"observation": self.observation_space.sample(), "reward": 1, "terminated": self.clock == 4}
        results = usual | {"truncated": False, "info": {}} | (self.third if self.clock == 3 else {})
        return tuple(results.values())


def played(task, steps=8):
    with closing(make_env(game_id(task), 1)) as env:
        return actor_for(env, RandomPlayer(env.spec.encoding()), length=steps).collect(0)


@pytest.mark.parametrize(
    ("space", "given", "read"),
    [
        (spaces.Box(0, 9, (1,)), 7, [7]),
        (PAIR, (1, True), [1, 1]),
        (PAIR, np.float64([[1.5], [2]]), [1.5, 2]),
        (PAIR, np.array([1, 2.5], object), [1, 2.5]),
        (spaces.Discrete(5), np.float32([3]), 3),
        (spaces.Box(0, 255, (2,), np.uint8), [3.0, 255], [3, 255]),
    ],
)
def test_a_loose_observation_is_read_where_its_meaning_is_plain(space, given, read, caplog):
    assert played(Task(space, observation=given)).rollout.rows["observation"][3].tolist() == read
    assert not caplog.text


def test_loose_rewards_flags_and_infos_are_read_and_a_last_observation_is_not_needed():
    task = Task(observation=None, reward=np.array([2.5]), terminated=np.array([1]), truncated=0, info=None)
    assert played(task, 6).scores.ravel().tolist() == [4.5, 4.5]


@pytest.mark.parametrize(
    ("space", "third", "message"),
    [
        (PAIR, {"observation": [1, 2, 3]}, "observation has the shape (3,), but its space has (2,)"),
        (spaces.Box(0, 9, (2, 3)), {"observation": np.ones((3, 2))}, "observation has the shape (3, 2)"),
        (PAIR, {"observation": [[1], 2]}, "observation is [[1], 2], not numbers"),
        (PAIR, {"observation": ["1", "2"]}, "observation is ['1', '2'], not numbers"),
        (PAIR, {"observation": None}, "observation is None, not numbers"),
        (spaces.Dict(a=PAIR), {"observation": {"b": 1}}, "observation['a'] is missing"),
        (PAIR, {"reward": None}, "the reward is None, not one number"),
        (PAIR, {"terminated": [0, 1]}, "terminated is [0, 1], not one number"),
    ],
)
def test_a_broken_output_is_named_with_its_step(space, third, message):
    with pytest.raises(SparringError, match=re.escape(f"at step 3, {message}")):
        played(Task(space, **third))


@pytest.mark.parametrize(
    ("space", "third", "message"),
    [
        (spaces.Discrete(6), {"observation": -999}, "observation is -999, outside its space"),
        (spaces.MultiDiscrete([2, 2]), {"observation": [1, 2]}, "observation[1] is 2, outside its space"),
        (spaces.Box(0, 255, (2,), np.uint8), {"observation": [1, 0.5]}, "observation[1] is 0.5, which its"),
        (PAIR, {"observation": [1, np.nan]}, "observation[1] is nan"),
        (PAIR, {"observation": [1e300, 1]}, "observation[0] is inf"),
        (PAIR, {"reward": -np.inf}, "the reward is -inf"),
    ],
)
def test_a_value_that_cannot_be_meant_is_named_once(space, third, message, caplog):
    played(Task(space, **third))
    assert caplog.text.count(f"at step 3, {message}") == 1


class Old(Task):
    def reset(self):
        return super().reset()[0]

    def step(self, action):
        observation, reward, done, *_ = super().step(action)
        return observation, reward, done, {"TimeLimit.truncated": done}


gymnasium.register("Old-v0", Old, max_episode_steps=9)


@pytest.mark.parametrize("game", [Old, "gymnasium:Old-v0"])
def test_the_old_gym_api_is_read_with_its_time_limits(game):
    rollout = played(game, 4).rollout
    assert rollout.reward[rollout.valid].tolist() == [1] * 4 and rollout.successor[3] == 4


CHOICES = spaces.Dict(gear=spaces.Discrete(3, start=-1), keys=spaces.Tuple([spaces.MultiBinary(2)]))
AMOUNTS = spaces.Box(np.array([0.1, -0.1]), np.array([0.7, 0.3]), dtype=np.float64)
ACTIONS = {
    "whole": spaces.Box(-2, 4, (2, 1), np.int8),
    "many": spaces.Box(0, 10_000, (2,), np.int64),
    "fine": AMOUNTS,
    "choices": CHOICES,
    "amounts": spaces.Tuple([AMOUNTS, spaces.Dict(lift=spaces.Box(0, 1, (1,)))]),
    "mixed": spaces.Dict(drive=CHOICES, valves=AMOUNTS),
}


@pytest.mark.parametrize("kind", ACTIONS)
def test_actions_of_every_form_stay_in_their_space_and_the_form_is_stored(kind):
    played(task := Task(chosen=ACTIONS[kind]), 40)
    assert len({str(each) for each in task.taken}) > 8
    with closing(make_env(game_id(task), 1)) as env:
        spec = env.spec.encoding()
    assert EncodingSpec.from_json(json.loads(json.dumps(spec.to_json()))) == spec
    if spec.form and spec.form.is_nested:
        np.testing.assert_equal(spec.form.nested(spec.form.flat(task.taken[0])), task.taken[0])


def test_an_action_at_a_float64_bound_is_within_it():
    with closing(make_env(game_id(Task(chosen=AMOUNTS)), 1)) as env:
        ends = env.spec.encoding().action.to_game(np.float32([[-9, -9], [9, 9]]))
    assert all(AMOUNTS.contains(each.astype(float)) for each in ends)


@pytest.mark.slow
def test_a_bot_learns_a_mixed_action_and_answers_in_the_games_own_form(tmp_path):
    class Drive(Task):
        def __init__(self):
            super().__init__(chosen=ACTIONS["mixed"])

        def step(self, action):
            reward = action["drive"]["gear"] - 5 * abs(action["valves"][0] - 0.25)
            return super().step(action)[0], reward, True, False, {}

    quick = {"Run.rollout_length": 16, "PPO.learning_rate": 0.01, "Run.evaluation_seconds": None}
    api.train("ppo", tmp_path / "run", game=Drive, steps=4096, gin_bindings=quick, show_progress=False)
    export = api.export(tmp_path / "run", tmp_path / "out", games=0)
    assert (
        "`action/valves`, of shape (2,): entries 3 to 4, each as low +" in (export / "README.md").read_text()
    )
    bot = api.load_bot(export, greedy=True)
    move, (action, _) = bot.move({"observation": [1, 2]})["move"], bot.predict(np.float32([1, 2]))
    assert move["drive"]["gear"] == 1 and move["valves"][0] == pytest.approx(0.25, abs=0.07)
    assert ACTIONS["mixed"].contains(action) and action["valves"].tolist() == move["valves"]
    assert bot.predict(np.ones((5, 2)))[0]["drive"]["keys"][0].shape == (5, 2)


@pytest.mark.parametrize("name", ["action_masks", "action_mask"])
@pytest.mark.parametrize("kind", [property, lambda method: method])
def test_a_mask_may_be_a_property_and_may_have_the_actions_form(name, kind):
    def mask(self):
        return {"drive": {"gear": np.arange(3) == self.clock % 3, "keys": ([1, 0, 0, 1],)}}

    played(task := type("Picky", (Task,), {name: kind(mask)})(chosen=ACTIONS["mixed"]), 4)
    assert [each["drive"]["gear"] for each in task.taken] == [-1, 0, 1, -1]
    assert {tuple(each["drive"]["keys"][0]) for each in task.taken} == {(0, 1)}


@pytest.mark.parametrize("wrapper", ["NormalizeObservation", "NormalizeReward"])
def test_a_wrapper_that_keeps_statistics_is_named(wrapper, caplog):
    seeded_env(named("Count"), 2, wrappers=wrapper)
    assert caplog.text.count(f"wrapped in {wrapper}, whose statistics start anew") == 1


def test_a_binding_wraps_a_task_and_counts_as_code():
    wrappers = ["gymnasium.wrappers:FlattenObservation", ("FrameStackObservation", {"stack_size": 3})]
    env = seeded_env("gymnasium:CartPole-v1", 2, wrappers=wrappers)
    assert env.observe(View("default"), env.turns)["observation"].shape == (2, 3, 4)
    assert imports_user_code(GameId("gymnasium:CartPole-v1", {"wrappers": wrappers}))
    for given, message in [
        ("FlatenObservation", "Did you mean"),
        ("TimeLimit", "TimeLimit refuses"),
        ([3], "like"),
    ]:
        with pytest.raises(SparringError, match=message):
            seeded_env("gymnasium:CartPole-v1", 1, wrappers=given)


@pytest.mark.parametrize(("shape", "order"), [((2, 16, 18, 3), (1, 2, 0, 3)), ((2, 3, 16, 18), (2, 3, 0, 1))])
def test_a_stack_of_colour_frames_is_one_picture(shape, order):
    with agent_and_env("ppo", game=Task(spaces.Box(0, 255, shape, np.uint8))) as (agent, env, _):
        frames, (part,) = env.observe(View("default"), env.turns)["observation"], agent.model.reader.parts
        np.testing.assert_allclose(
            part.scaled(frames)[0] * 255, frames[0].transpose(order).reshape(16, 18, 6), 1e-5
        )
        assert part.picture


def test_a_missing_package_is_named():
    gymnasium.register("Arm-v0", "absent_simulator.tasks:Arm")
    with pytest.raises(SparringError, match=r"needs a package.*absent_simulator"):
        seeded_env("gymnasium:Arm-v0", 1)
