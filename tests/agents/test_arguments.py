"""Actions that are a function and its arguments."""

import itertools
import json

import numpy as np
import pytest
import tensorflow as tf

from sparring.core.actions import Functions
from sparring.core.records import Output
from sparring.core.sampling import logits_of
from sparring.core.specs import EncodingSpec
from sparring.networks.distributions import distribution
from sparring.networks.heads import Factors

SPEC = Functions(4, ("x", "y"), (2, 3), ((), (0,), (0, 1), (1,)))
LEGAL = np.array([True, True, True, False])


def chances(logits):
    """Every distinct action's probability."""
    heads = [np.exp(each) for each in np.split(logits, [4, 6])]
    heads = [each / each.sum() for each in [heads[0] * LEGAL, *heads[1:]]]
    result = {}
    for function, x, y in itertools.product(range(3), range(2), range(3)):
        action = (function, x * (0 in SPEC.uses[function]), y * (1 in SPEC.uses[function]))
        result[action] = result.get(action, 0) + heads[0][function] * heads[1][x] * heads[2][y]
    return result


def policy(logits, rows):
    return distribution(SPEC, Factors(tf.constant([logits] * rows, tf.float32), tf.constant([LEGAL] * rows)))


def test_probabilities_entropy_and_divergence_are_those_of_the_distinct_actions():
    first, second = np.random.default_rng(0).normal(size=(2, 9)).tolist()
    ours, theirs = (np.array([*chances(np.array(each)).values()]) for each in (first, second))
    actions = np.int32([*chances(np.array(first))])
    np.testing.assert_allclose(np.exp(policy(first, 9).log_prob(actions)), ours, rtol=1e-5)
    assert float(policy(first, 1).entropy()[0]) == pytest.approx(-np.sum(ours * np.log(ours)), rel=1e-5)
    divergence = policy(first, 1).kl_divergence(policy(second, 1))[0]
    assert float(divergence) == pytest.approx(np.sum(ours * np.log(ours / theirs)), rel=1e-4)
    assert SPEC.count_legal(LEGAL[None]).tolist() == [9]

    masked = Factors(tf.constant([first] * 20_000), tf.constant([LEGAL] * 20_000)).masked().numpy()
    for scores in (masked, logits_of(policy(first, 20_000).outputs()["probabilities"].numpy())):
        draws, log_probabilities = SPEC.draw(Output(scores), np.random.default_rng(0))
        np.testing.assert_allclose(log_probabilities, policy(first, 20_000).log_prob(draws), atol=1e-5)
        seen, counts = np.unique(draws, axis=0, return_counts=True)
        assert seen.tolist() == actions.tolist()
        np.testing.assert_allclose(counts / 20_000, ours, atol=0.012)


def test_the_spec_survives_a_manifest():
    spec = EncodingSpec("any", 1, {}, SPEC, True)
    assert EncodingSpec.from_json(json.loads(json.dumps(spec.to_json()))) == spec
