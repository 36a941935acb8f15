import numpy as np
import pytest
import tensorflow as tf

from sparring import api
from sparring.agents.minibatches import Consecutive
from sparring.agents.optimizers import TensorNorm
from sparring.assembly.runtime import use_device
from sparring.core.records import TERMINAL, Progress
from tests.agents.transcription import PlainAdam, assert_same_change
from tests.helpers import actor_for, agent_and_env, steps_for


def test_the_originals_settings_and_network_are_the_sources():
    with agent_and_env("snake_a2c_original") as (agent, _, settings):
        assert (settings.run.rollout_games, settings.game.arguments) == (600, {"size": 10, "patience": 100})
    assert (agent.minibatches, agent.clip_gradients) == (Consecutive(128), TensorNorm(20))
    assert (settings.run.whole_games, agent.spec.name, agent.entropy_weight) == (True, "plane", 0)
    model = agent.model
    for layer in (model.policy_tower, model.policy_head, model.value_tower, model.value_head):
        kernel = layer.get_weights()[0]
        assert np.abs(kernel).max() == pytest.approx(
            np.sqrt(6 / sum(kernel.shape)), rel=0.05
        )  # Glorot's bound.
    convolutions = (16 * 100 + 100) + 2 * 100 + (9 * 100 * 200 + 200) + 2 * 200
    assert (
        sum(np.prod(each.shape) for each in agent.model.trainable_weights)
        == convolutions + 2 * 5001 * 200 + 201 * 5
    )
    for minibatch in (0, 499, 500, 1700):
        assert float(agent.learning_rate(minibatch)) == pytest.approx(3e-4 * 0.92 ** (2 * minibatch // 1000))


def test_the_learner_sees_one_gpu_and_takes_its_memory_as_needed(monkeypatch):
    calls = []
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["first", "second"])
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda *terms: calls.append(terms))
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *terms: calls.append(terms))
    assert use_device("auto") == "GPU 0"
    assert calls == [(["first"], "GPU"), ("first", True)]


def source_network(weights, boards):
    weights, features = iter(weights), boards.astype(float)
    for _ in range(2):
        features = tf.nn.relu(tf.nn.conv2d(features, next(weights), 1, "VALID") + next(weights))
        features = features / np.sqrt(1 + 1e-3) * next(weights) + next(weights)
    features = tf.reshape(features, [-1, 5000])
    return [
        tf.nn.leaky_relu(features @ next(weights) + next(weights), 0.2) @ next(weights) + next(weights)
        for _ in "pv"
    ]


@pytest.mark.slow
def test_one_update_of_the_original_is_the_sources():
    bindings = [
        "Run.tables = 1",
        "Consecutive.size = 64",
        "TensorNorm.limit = 0.2",  # So that clipping bites.
        "SplitA2C.entropy_weight = 0.0072",  # The bonus that the source leaves switched off.
    ]
    with agent_and_env("snake_a2c_original", *bindings) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, length=190).collect(0).rollout
    rollout.reward[[5, 70, 140]] = 1  # An untrained snake hardly ever eats.
    ends = np.flatnonzero(rollout.valid & (rollout.successor == TERMINAL)) + 1
    rollout.valid[ends[-1] :] = False  # The source learns from whole games.
    games = np.split(rollout.reward[: ends[-1]], ends[:-1])
    target = np.array([float(game[step:].any()) for game in games for step in range(len(game))])
    assert 0 < target.mean() < 1

    model = agent.model
    layers = [model.reader, model.policy_tower, model.policy_head, model.value_tower, model.value_head]
    actual = [weight for layer in layers for weight in layer.trainable_weights]
    before = [weight.numpy().astype(float) for weight in actual]
    weights = [tf.Variable(weight) for weight in before]
    policy_adam, value_adam = PlainAdam(weights, epsilon=1e-8), PlainAdam(weights, epsilon=1e-8)
    for start in range(0, len(target), 64):
        part = slice(start, min(start + 64, len(target)))
        boards, actions = rollout.rows["observation"][part], rollout.rows["action"][part]
        advantage = target[part] - source_network(weights, boards)[1].numpy()[:, 0]
        for adam in (policy_adam, value_adam):
            with tf.GradientTape() as tape:
                logits, value = source_network(weights, boards)
                if adam is policy_adam:
                    loss = tf.reduce_mean(
                        tf.nn.sparse_softmax_cross_entropy_with_logits(actions, logits) * advantage
                    )
                    entropy = -tf.reduce_sum(tf.nn.softmax(logits) * tf.nn.log_softmax(logits), axis=1)
                    loss -= 0.01 * tf.reduce_mean(entropy) / np.log(4)
                else:
                    loss = tf.reduce_mean((target[part] - value[:, 0]) ** 2)
            gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
            adam.step([tf.clip_by_norm(gradient, 0.2).numpy() for gradient in gradients], 3e-4)

    figures = agent.update(rollout, Progress())
    bonus = figures["policy_loss"] + figures["value_loss"] - figures["loss"]
    assert bonus == pytest.approx(0.01 * figures["entropy"] / np.log(4), rel=0.01)
    assert figures["step"] == len(target)
    assert_same_change(actual, weights, before, tolerance=0.03)


@pytest.mark.parametrize(("fraction", "discount"), [(0, 0.0), (0.5, 0.3), (1, 0.9)])
def test_impatience_is_taken_off_the_discount(fraction, discount):
    bindings = ["A2C.discount = 0.9", "A2C.impatience = @cut/Linear()", "cut/Linear.start = 1.2"]
    with agent_and_env("snake_a2c", "Run.tables = 2", *bindings) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, length=4).collect(0).rollout
    used = []
    agent.advantages = lambda reward, *terms: used.append(terms[-1]) or reward
    agent.update(rollout, Progress(fraction=fraction))
    assert used == [pytest.approx(discount)]


@pytest.mark.parametrize(("fraction", "cost"), [(0, 0.5), (0.8, 0.1), (1, 0)])
def test_the_cost_of_a_move_is_taken_off_each_scaled_reward(fraction, cost):
    bindings = ["A2C.reward_divisor = 4", "A2C.normalize_rewards = False"]
    bindings += ["A2C.move_cost = @cost/Linear()", "cost/Linear.start = 0.5"]
    with agent_and_env("snake_a2c", "Run.tables = 2", *bindings) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, length=4).collect(0).rollout
    used, rollout = [], rollout._replace(reward=np.full_like(rollout.reward, 8))
    agent.advantages = lambda reward, *_: used.append(reward) or reward
    agent.update(rollout, Progress(fraction=fraction))
    np.testing.assert_allclose(used[0], 2 - cost, rtol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "low", "high"), [(1.5e-3, 5, 35), (0, 0, 1)], ids=["learning", "control"])
def test_joint_a2c_learns_snake(tmp_path, rate, low, high):
    bindings = ["game.size = 6", "Run.tables = 64", f"rate/Linear.start = {rate}"]
    result = api.train(
        "snake_a2c", tmp_path, steps=steps_for(rate, 300_000), gin_bindings=bindings, show_progress=False
    )
    assert low < result["evaluation"]["mean"] <= high
    with_its_own_board = api.load_bot(tmp_path, greedy=True).moves(
        [{"snake": [[5, 5]], "fruit": [x, 0]} for x in (5, 6)]
    )
    assert (
        len(with_its_own_board[0]["probabilities"]) == 3 and "from 0 to 5" in with_its_own_board[1]["error"]
    )
