import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax
from scipy.stats import entropy as plain_entropy
from scipy.stats import norm

from sparring.core.actions import Continuous, Discrete, MultiDiscrete
from sparring.core.records import Output
from sparring.core.sampling import count_non_finite
from sparring.networks.distributions import distribution, finite_or_uniform
from sparring.networks.heads import Factors, Gaussian, pack


def choices(logits, mask):
    pairs = np.argwhere(mask).astype(np.int32)
    return pack(tf.gather_nd(logits, pairs), tf.constant(pairs), len(mask))


def drawn(spec, parameters):
    output = Output(parameters.masked().numpy(), moves=parameters.actions.numpy())
    return spec.draw(output, np.random.default_rng(0))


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
    actions, log_probabilities = drawn(Discrete(12), choices(logits, mask))
    np.testing.assert_allclose(log_probabilities, policy.log_prob(actions), atol=1e-5)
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
    actions, _ = drawn(Discrete(6), choices(100 * logits, mask))
    assert mask[np.arange(len(mask)), actions].all()


def test_non_finite_rows_are_counted_and_made_uniform():
    logits = np.float32([[np.nan, 0, 5], [np.inf, 0, 0], [0, np.nan, np.log(3)]])
    parameters = choices(logits, np.array([[True, False, True]] * 3))
    output = Output(parameters.masked().numpy(), moves=parameters.actions.numpy())
    assert count_non_finite(output.scores) == 2
    probabilities = distribution(Discrete(3), finite_or_uniform(parameters)).outputs()["probabilities"]
    np.testing.assert_allclose(Discrete(3).distribution(output)["probabilities"], probabilities, atol=1e-6)
    np.testing.assert_allclose(probabilities, [[0.5, 0, 0.5], [0.5, 0, 0.5], [0.25, 0, 0.75]], atol=1e-6)


def test_several_heads_are_independent_and_masked():
    logits, legal = np.float32([[1, 0, 2, 9, 1]]), np.array([[True, True, True, False, True]])
    policy = distribution(
        MultiDiscrete((2, 3), (5, -1), (2,)), Factors(tf.constant(logits), tf.constant(legal))
    )
    first, second = softmax([1, 0]), softmax([2, -np.inf, 1])
    np.testing.assert_allclose(policy.outputs()["probabilities"], [[*first, *second]], atol=1e-6)
    assert policy.outputs()["action"].numpy().tolist() == [[5, -1]]
    np.testing.assert_allclose(
        policy.log_prob(tf.constant([[1, 2]])), np.log(first[1] * second[2]), atol=1e-5
    )
    np.testing.assert_allclose(policy.entropy(), plain_entropy(first) + plain_entropy(second), atol=1e-5)


def test_a_gaussian_is_in_the_games_units_and_its_best_action_within_bounds():
    spec = Continuous((10.0, None), (14.0, None), (2,))
    policy = distribution(spec, Gaussian(tf.constant([[1.5, -3.0]]), tf.math.log([0.5, 2.0])))
    outputs = {name: tensor.numpy().tolist() for name, tensor in policy.outputs().items()}
    assert outputs == {"action": [[14, -3]], "mean": [[15, -3]], "scale": [pytest.approx([1, 2])]}
    expected = norm([15, -3], [1, 2])
    np.testing.assert_allclose(
        policy.log_prob(tf.constant([[13.0, 0]])), expected.logpdf([13, 0]).sum(), atol=1e-5
    )
    np.testing.assert_allclose(policy.entropy(), expected.entropy().sum(), atol=1e-5)
