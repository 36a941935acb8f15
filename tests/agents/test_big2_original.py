"""big2_ppo_original against the source's figures, and one update against a transcription of its maths."""

import numpy as np
import pytest
import tensorflow as tf

from sparring.agents.minibatches import Shuffled
from sparring.agents.returns import GAE
from sparring.agents.schedules import Linear
from sparring.agents.sequences import cut_sequences
from sparring.assembly.config import configured
from sparring.core.records import Progress
from sparring.envs.big2.game import Big2
from tests.agents.transcription import PlainAdam, assert_same_change, clip_globally
from tests.helpers import self_play


@pytest.fixture
def original():
    with configured("big2_ppo_original", [], [], {}) as config:
        return config.run, config.run.agent(Big2().encodings[0].spec, 0, None)


def layers(agent):
    model = agent.model
    return [
        *model.torso.stack,
        *model.policy_tower.stack,
        model.policy_head.linear,
        *model.value_tower.stack,
        model.value_head,
    ]


def test_the_settings_and_network_are_the_sources(original):
    run, agent = original
    assert (run.tables, run.rollout_length, run.steps, run.checkpoint_updates) == (64, 20, 10**9, 500)
    assert (run.encoding, agent.spec.name, run.checkpoints_kept) == ("slots", "slots", None)
    assert (run.players, run.learning_seats) == (("learner",), None)
    assert (agent.discount, agent.advantages, agent.minibatches) == (
        0.995,
        GAE(0.95),
        Shuffled(epochs=5, count=4),
    )
    assert (agent.learning_rate, agent.clip_range) == (Linear(start=2.5e-4, floor=1e-6), Linear(start=0.2))
    assert agent.model.count_params() == 909_984
    for layer, gain in zip(layers(agent), [2**0.5, 2**0.5, 0.01, 2**0.5, 1], strict=True):
        np.testing.assert_allclose(np.linalg.svd(layer.kernel.numpy(), compute_uv=False), gain, rtol=1e-3)
        assert not layer.bias.numpy().any()


def source_loss(weights, rows, returns, clip):
    def dense(features, layer):
        return features @ weights[2 * layer] + weights[2 * layer + 1]

    shared = tf.nn.relu(dense(rows["observation"].astype(float), 0))
    logits = dense(tf.nn.relu(dense(shared, 1)), 2) + np.where(rows["legal_mask"], 0, -np.inf)
    value, old_value = dense(tf.nn.relu(dense(shared, 3)), 4)[:, 0], rows["value"].astype(float)
    probabilities = tf.nn.softmax(logits)
    ratio = tf.gather(probabilities, rows["action"], batch_dims=1) / np.exp(
        rows["log_probability"].astype(float)
    )
    advantage = returns - old_value
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    policy_loss = tf.maximum(-advantage * ratio, -advantage * tf.clip_by_value(ratio, 1 - clip, 1 + clip))
    clipped = old_value + tf.clip_by_value(value - old_value, -clip, clip)
    value_loss = 0.5 * tf.maximum((value - returns) ** 2, (clipped - returns) ** 2)
    entropy = -tf.reduce_sum(probabilities * tf.math.log(probabilities + 1e-8), axis=1)
    return tf.reduce_mean(policy_loss + 0.5 * value_loss - 0.01 * entropy)


@pytest.mark.slow
def test_one_update_is_the_sources(original):
    _, agent = original
    rollout = self_play(Big2(), agent.explorer.policy, tables=1, length=130).collect(0).rollout
    rollout.rows["log_probability"][:] += np.linspace(-0.1, 0.1, 130)  # So that the clipping bites.
    # With one table, seats rotate within a game, so a seat's next decision is four rows on.
    ends = np.flatnonzero(rollout.valid & (rollout.successor < 0))
    assert len(ends) >= 4 and np.abs(rollout.reward[ends]).min() >= 1
    value, advantage = rollout.rows["value"].astype(float), np.zeros(130)
    for t in reversed(np.flatnonzero(rollout.valid)):
        future = 0 if t in ends else value[t + 4] + 0.95 * advantage[t + 4]
        advantage[t] = rollout.reward[t] / 5 + 0.995 * future - value[t]

    actual = [weight for layer in layers(agent) for weight in layer.weights]
    before = [weight.numpy().astype(float) for weight in actual]
    adam, rng = PlainAdam([tf.Variable(weight) for weight in before], epsilon=1e-5), np.random.default_rng(0)
    losses = []
    for _ in range(5):
        for index in np.array_split(rng.permutation(cut_sequences(rollout, 1)[:, 0]), 4):
            rows = {name: array[index] for name, array in rollout.rows.items()}
            with tf.GradientTape() as tape:
                loss = source_loss(adam.weights, rows, (advantage + value)[index], clip=0.2 * 0.25)
            losses.append(float(loss))
            adam.step(clip_globally(tape.gradient(loss, adam.weights), 0.5), 2.5e-4 * 0.25)

    figures = agent.update(rollout, Progress(fraction=0.75))
    assert figures["clipped_share"] > 0 and figures["gradient_norm"] > 0.5
    assert (figures["learning_rate"], figures["clip_range"]) == pytest.approx((2.5e-4 * 0.25, 0.2 * 0.25))
    assert figures["loss"] == pytest.approx(np.mean(losses), rel=1e-2)
    assert_same_change(actual, adam.weights, before)
