import itertools
import json
import shutil

import numpy as np
import pytest
import tensorflow as tf

from sparring import api
from sparring.agents.q_heads import Heads, Summed
from sparring.core.actions import Functions
from sparring.core.errors import SparringError
from sparring.core.records import Progress, View
from sparring.envs.game_env import GameEnv
from tests.helpers import ScriptGame, actor_for, agent_and_env, learn, seeded_env

SMALL = ["torso/MLP.widths = (16,)", "tower/MLP.widths = ()", "DQN.warm_up = 32", "DQN.batch_size = 32"]
SNAKE = [*SMALL, "game.size = 5", "Run.evaluation_games = 4", "Run.checkpoint_updates = 1"]
SNAKE += ["Run.checkpoints_kept = None", "DQN.priority = 0.6", "DQN.replay_size = 150"]


def scripted_agent(game, *bindings):
    with agent_and_env("dqn", *SMALL, *bindings, game="snake") as (_, _, config):
        agent = config.run.agent(game.encodings[0].spec, 0, None)
    return agent, actor_for(GameEnv(game, 8), agent.explorer.policy, 4)


def test_the_best_summed_action_is_that_of_exhaustive_search():
    spec, rng = Functions(4, ("x", "y"), (2, 3), ((), (0,), (0, 1), (1,))), np.random.default_rng(0)
    values, mask = (
        np.float32(rng.normal(size=(200, 9))),
        (rng.random((200, 4)) < 0.5) | np.eye(4, dtype=bool)[3],
    )
    heads = Heads(spec)
    best = heads.to_game(Summed().best(heads, heads.masked(tf.constant(values), mask))).numpy()
    actions = spec.from_game(np.array([*itertools.product(range(4), range(2), range(3))]))
    totals = (values[:, actions + np.array([0, 4, 6])] * spec.counted[actions[:, 0]]).sum(axis=2)
    np.testing.assert_equal(best, actions[np.where(mask[:, actions[:, 0]], totals, -np.inf).argmax(axis=1)])


@pytest.mark.parametrize("double", [False, True])
def test_targets_and_moves_pass_over_illegal_actions(double):
    agent, _ = scripted_agent(ScriptGame([(0, [1])]), f"DQN.double = {double}", "QNetwork.value_tower = None")
    for model, values in [(agent.model, [1, 2]), (agent.target.model, [30, 20])]:
        model.action_head.linear.set_weights([np.zeros((16, 2)), np.float32(values)])
    masks, seen = np.array([[True, True], [True, False], [False, True]]), np.zeros((3, 1), np.float32)
    batch = {
        "next_observation": seen,
        "next_legal_mask": masks,
        "reward": np.ones(3),
        "discount": np.full(3, 0.5),
    }
    targets = agent._targets(
        {name: tf.constant(each, bool if "mask" in name else "float32") for name, each in batch.items()}
    )
    assert targets.numpy().ravel().tolist() == [11 if double else 16, 16, 11]
    assert agent.bot.policy.act({"observation": seen, "legal_mask": masks}, None).action.tolist() == [
        1,
        0,
        1,
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("cut", "expected"), [(False, [1.9, 1]), (True, [10, 10])])
def test_a_last_reward_is_learned_and_a_time_limit_is_looked_past(cut, expected):
    class Timeless(ScriptGame):
        def _observe(self, states, seats):
            return super()._observe(states % 2, seats)

    quick = ["DQN.discount = 0.9", "DQN.epsilon = 1.0", "rate/Linear.start = 0.02", "DQN.target_period = 2"]
    agent, actor = scripted_agent(Timeless([(0, [1])] * 2, cut), *quick, "DQN.priority = 0.5")
    learn(agent, actor, 70)
    served = agent.serve({"observation": tf.constant([[0.0], [1.0]]), "legal_mask": tf.ones((2, 2), bool)})
    np.testing.assert_allclose(served["q_values"], np.transpose([expected] * 2), rtol=0.02)


@pytest.mark.slow
def test_rewards_in_the_thousands_are_learned_and_served_in_the_games_units():
    quick = ["DQN.discount = 1", "rate/Linear.start = 0.02", "DQN.target_period = 2"]
    agent, actor = scripted_agent(ScriptGame([(0, [3000]), (0, [5000])]), *quick)
    learn(agent, actor, 60)
    agent.restore(agent.state())
    rows = {"observation": np.float32([[0], [1]]), "legal_mask": np.ones((2, 2), bool)}
    np.testing.assert_allclose(agent.serve(rows)["value"], [8000, 5000], rtol=0.05)


@pytest.mark.slow
def test_a_hard_copy_comes_only_at_its_period_and_large_errors_are_drawn_more():
    bindings = ["DQN.target_period = 3", "DQN.target_rate = 1", "DQN.replay_ratio = 0.01", "DQN.n_step = 1"]
    agent, actor = scripted_agent(
        ScriptGame([(0, [0]), (0, [0]), (0, [0]), (0, [9])]), *bindings, "DQN.priority = 1"
    )
    copies = []
    for _ in range(6):
        agent.update(actor.collect(0).rollout, Progress())
        copies.append(all(map(np.array_equal, agent.model.get_weights(), agent.target.model.get_weights())))
    assert copies == [False, False, True] * 2
    for _ in range(60):
        agent._take_steps(np.zeros((1, 6)))
    assert (agent.replay.draw(1000, 1, 1.0, np.random.default_rng(0)).reward == 9).mean() > 0.6


@pytest.mark.slow
def test_a_run_resumes_bit_for_bit_keeps_two_replays_and_exports(tmp_path, caplog):
    def train(name, steps):
        api.train("dqn", tmp_path / name, game="snake", steps=steps, gin_bindings=SNAKE, show_progress=False)
        return tmp_path / name / "checkpoints"

    whole = train("whole", 320)
    assert sorted(path.parent.name for path in whole.glob("*/replay")) == ["256", "320"]
    for name in ("broken", "older"):
        shutil.rmtree(shutil.copytree(tmp_path / "whole", tmp_path / name) / "checkpoints/320")
    resumed = train("broken", 320)
    for part in ("resume", "replay"):
        ours, theirs = (
            json.loads((each / "320" / part / "state.json").read_text()) for each in (resumed, whole)
        )
        assert ours["files"] == theirs["files"]
    shutil.rmtree(tmp_path / "older/checkpoints/256")
    assert (train("older", 256) / "256/replay").exists() and "192/replay is gone" in caplog.text

    env = seeded_env("snake", 1, size=5)
    request = {
        name: array[0].tolist()
        for name, array in env.observe(View(env.spec.encoding().name), env.turns).items()
    }
    answer = api.load_bot(api.export(tmp_path / "whole", tmp_path / "model")).move(request)
    assert next(iter(answer["q_values"].items())) == (str(answer["move"]), pytest.approx(answer["value"]))


@pytest.mark.parametrize(
    ("game", "binding", "message"),
    [
        ("snake", "DQN.replay_size = 1_000_000_000", r"needs [\d,]+ bytes.*DQN\.replay_size"),
        ("snake", "DQN.epsilon = 2", r"DQN\.epsilon must be a number from 0 to 1"),
        ("snake", "QNetwork.action_head = @ConvolutionalPoints", "needs actions that point"),
        ("gymnasium:Pendulum-v1", "DQN.double = True", "real numbers: try ppo"),
    ],
)
def test_what_it_cannot_do_is_refused_at_once(game, binding, message):
    with pytest.raises(SparringError, match=message):
        api.describe_config("dqn", game=game, gin_bindings=[binding])
