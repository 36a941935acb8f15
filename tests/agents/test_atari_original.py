"""Both Atari originals against the source's figures, and one update against a transcription of its maths."""

import numpy as np
import pytest
import tensorflow as tf

from sparring.agents.minibatches import WithReplacement
from sparring.agents.returns import GAE
from sparring.agents.sequences import cut_sequences
from sparring.core.records import Progress
from tests.agents.transcription import PlainAdam, assert_same_change, clip_globally
from tests.helpers import actor_for, agent_and_env

CONVOLUTIONS_AND_DENSE = 32 + (4 * 4 * 32 * 64 + 64) + (3 * 3 * 64 * 64 + 64) + (7 * 7 * 64 * 512 + 512)
PARAMETERS = {
    "atari_ppo_original": 8 * 8 * 4 * 32 + CONVOLUTIONS_AND_DENSE + 513 * 7,
    "atari_ppo_lstm_original": 8 * 8 * 32 + CONVOLUTIONS_AND_DENSE + 4 * 128 * (512 + 128 + 1) + 129 * 7,
}


@pytest.mark.slow
@pytest.mark.parametrize("config", PARAMETERS)
def test_the_settings_and_network_are_the_sources(config):
    with agent_and_env(config) as (agent, _, settings):
        run = settings.run
    assert (run.tables, run.rollout_length, run.steps) == (16, 64, 9765 * 1024)
    assert (agent.discount, agent.advantages, agent.minibatches) == (0.99, GAE(0.95), WithReplacement(3, 256))
    assert agent.model.count_params() == PARAMETERS[config]
    rates = [float(agent.learning_rate(step)) for step in (0, 9765, 29_295, 40_000)]
    assert rates == pytest.approx([2.5e-4, 2.5e-4 * 2 / 3, 0, 0])
    assert (run.game, run.checkpoint_updates, run.checkpoints_kept) == ("atari:pong", 1000, None)
    switches = (
        "max_no_ops",
        "clip_rewards",
        "fire_at_start",
        "max_pool",
        "sticky_actions",
        "life_loss_ends_episode",
    )
    assert settings.game.arguments == {"size": 84, "frames": 1 if "lstm" in config else 4} | dict.fromkeys(
        switches, 0
    )
    for layer in (agent.model.torso, agent.model.policy_head, agent.model.value_head):
        kernel = layer.get_weights()[0]
        assert np.abs(kernel).max() == pytest.approx(
            np.sqrt(6 / sum(kernel.shape)), rel=0.05
        )  # Glorot's bound.


def source_loss(weights, rows, advantage):
    weights = iter(weights)
    features = rows["observation"].transpose(0, 2, 3, 1) / 255
    for stride in (4, 2, 1):
        features = tf.nn.relu(tf.nn.conv2d(features, next(weights), stride, "VALID") + next(weights))
    features = tf.nn.relu(tf.reshape(features, [-1, 3136]) @ next(weights) + next(weights))
    if "state" in rows:
        hidden, cell = np.split(rows["state"].astype(float), 2, axis=1)
        enter, forget, new, leave = tf.split(
            features @ next(weights) + hidden @ next(weights) + next(weights), 4, 1
        )
        features = tf.sigmoid(leave) * tf.tanh(tf.sigmoid(forget) * cell + tf.sigmoid(enter) * tf.tanh(new))
    probabilities = tf.nn.softmax(features @ next(weights) + next(weights))
    value = (features @ next(weights) + next(weights))[:, 0]
    ratio = tf.gather(probabilities, rows["action"], batch_dims=1) / (
        np.exp(rows["log_probability"].astype(float)) + 1e-6
    )
    surrogate = tf.minimum(ratio * advantage, tf.clip_by_value(ratio, 0.9, 1.1) * advantage)
    entropy = -tf.reduce_sum(probabilities * tf.math.log(probabilities + 1e-6), axis=1)
    return tf.reduce_mean(-surrogate + (value - advantage - rows["value"]) ** 2 - 0.01 * entropy)


@pytest.mark.slow
@pytest.mark.parametrize("config", PARAMETERS)
def test_one_update_is_the_sources(config):
    with agent_and_env(config, "Run.tables = 1", "WithReplacement.size = 16") as (agent, env, _):
        played = (actor_for(env, agent.explorer.policy, 100, seed).collect(0).rollout for seed in range(20))
        rollout = next(each for each in played if each.reward.any())
    assert list(cut_sequences(rollout, 1)[:, 0]) == list(range(99))
    rollout.rows["log_probability"][:] += np.linspace(-0.3, 0.3, 100)  # So that the clipping bites.
    value, advantage = rollout.rows["value"].astype(float), np.zeros(100)
    for t in reversed(range(99)):
        advantage[t] = rollout.reward[t] + 0.99 * value[t + 1] - value[t] + 0.99 * 0.95 * advantage[t + 1]

    model = agent.model
    layers = [model.reader, model.torso, model.core, model.policy_head, model.value_head]
    actual = [weight for layer in layers if layer for weight in layer.trainable_weights]
    before = [weight.numpy().astype(float) for weight in actual]
    adam, rng = PlainAdam([tf.Variable(weight) for weight in before], epsilon=1e-7), np.random.default_rng(0)
    for step in range(3):
        index = rng.integers(99, size=16)
        with tf.GradientTape() as tape:
            loss = source_loss(
                adam.weights, {name: array[index] for name, array in rollout.rows.items()}, advantage[index]
            )
        adam.step(clip_globally(tape.gradient(loss, adam.weights), 0.5), 2.5e-4 * (29_295 - step) / 29_295)

    assert agent.update(rollout, Progress())["clipped_share"] > 0
    assert_same_change(actual, adam.weights, before)
