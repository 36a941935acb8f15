import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax

from sparring.agents.distributions import distribution, finite_or_uniform
from sparring.core.specs import Discrete
from sparring.networks.heads import pack

SEED = tf.constant([1, 2])


def choices(logits, mask):
    pairs = np.argwhere(mask).astype(np.int32)
    return pack(tf.gather_nd(logits, pairs), tf.constant(pairs), len(mask))


def random_rows(rows, actions):
    rng = np.random.default_rng(0)
    mask = rng.random((rows, actions)) < 0.3
    mask[np.arange(rows), rng.integers(actions, size=rows)] = True
    return rng.normal(size=mask.shape).astype(np.float32), mask


def test_it_is_a_softmax_over_the_legal_actions():
    logits, mask = random_rows(40, 12)
    policy, expected = (
        distribution(Discrete(12), choices(logits, mask)),
        softmax(np.where(mask, logits, -np.inf), axis=1),
    )
    actions = policy.sample(SEED).numpy()
    np.testing.assert_allclose(policy.outputs()["probabilities"], expected, atol=1e-6)
    np.testing.assert_array_equal(policy.outputs()["action"], expected.argmax(axis=1))
    np.testing.assert_allclose(policy.log_prob(actions), np.log(expected[np.arange(40), actions]), atol=1e-5)
    np.testing.assert_allclose(
        policy.entropy(), -(expected * np.log(expected + ~mask)).sum(axis=1), atol=1e-5
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_one_legal_action_of_8000_with_huge_logits_stays_finite(sign):
    mask = np.zeros((2, 8000), bool)
    mask[0, 77] = mask[1] = True
    logits = tf.Variable(np.tile(sign * np.where(mask[0], -1e4, 1e4), (2, 1)), dtype=tf.float32)
    with tf.GradientTape() as tape:
        policy = distribution(Discrete(8000), choices(logits, mask))
        log_probability, entropy = policy.log_prob(tf.constant([77, 77])), policy.entropy()
        loss = tf.reduce_sum(log_probability + entropy)
    assert (log_probability[0], entropy[0]) == (0, 0)
    assert np.isfinite(loss) and np.isfinite(tf.convert_to_tensor(tape.gradient(loss, logits))).all()


def test_a_million_samples_are_all_legal():
    logits, mask = random_rows(1_000_000, 6)
    actions = distribution(Discrete(6), choices(100 * logits, mask)).sample(SEED).numpy()
    assert mask[np.arange(len(mask)), actions].all()


def test_non_finite_rows_are_counted_and_made_uniform():
    logits = np.float32([[np.nan, 0, 5], [np.inf, 0, 0], [0, np.nan, np.log(3)]])
    parameters, broken = finite_or_uniform(choices(logits, np.array([[True, False, True]] * 3)))
    assert broken == 2
    probabilities = distribution(Discrete(3), parameters).outputs()["probabilities"]
    np.testing.assert_allclose(probabilities, [[0.5, 0, 0.5], [0.5, 0, 0.5], [0.25, 0, 0.75]], atol=1e-6)
