import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from keras import Variable

from sparring.agents.optimizers import ClippedOptimizer, adam, unclipped
from sparring.agents.soap import soap

RATE, BETA_1, BETA_2, EPSILON, PERIOD = 0.01, 0.8, 0.9, 1e-4, 3


def descend(optimizer, start, loss, steps, rate=RATE):
    weights = Variable(start, dtype="float32")
    descent = ClippedOptimizer(optimizer, [weights], unclipped)

    @tf.function
    def step(number):
        with tf.GradientTape() as tape:
            value = loss(weights.value, number)
        descent.step(tape, value, tf.constant(rate))

    for number in range(steps):
        step(tf.constant(number))
    return weights.numpy()


def transcribed(gradients):
    """Algorithm 3 of the paper, with exact eigenvectors, found before a step and not after."""
    rows, columns = gradients[0].shape
    weights, mean, square = np.zeros((3, rows, columns))
    left, right, q_left, q_right = 0, 0, np.eye(rows), np.eye(columns)
    for t, gradient in enumerate(gradients, start=1):
        left = BETA_2 * left + (1 - BETA_2) * gradient @ gradient.T
        right = BETA_2 * right + (1 - BETA_2) * gradient.T @ gradient
        if t % PERIOD == 1:
            new_left, new_right = np.linalg.eigh(left)[1], np.linalg.eigh(right)[1]
            square = (new_left.T @ q_left) ** 2 @ square @ (q_right.T @ new_right) ** 2
            q_left, q_right = new_left, new_right
        mean = BETA_1 * mean + (1 - BETA_1) * gradient
        square = BETA_2 * square + (1 - BETA_2) * (q_left.T @ gradient @ q_right) ** 2
        step = q_left @ (q_left.T @ mean @ q_right / (np.sqrt(square) + EPSILON)) @ q_right.T
        weights -= RATE * np.sqrt(1 - BETA_2**t) / (1 - BETA_1**t) * step
    return weights


@pytest.mark.parametrize("shape", [(4, 3), (2, 1, 2, 3)], ids=["dense", "convolution"])
def test_it_follows_the_paper(shape):
    gradients = np.random.default_rng(0).normal(size=(8, *shape)).astype(np.float32)
    optimizer = soap(BETA_1, BETA_2, EPSILON, period=PERIOD)
    ours = descend(optimizer, np.zeros(shape), lambda w, t: tf.reduce_sum(w * tf.gather(gradients, t)), 8)
    np.testing.assert_allclose(ours.reshape(4, 3), transcribed(gradients.reshape(8, 4, 3)), atol=2e-4)


def errors_on_correlated_inputs():
    rng = np.random.default_rng(0)
    inputs = np.float32(rng.normal(size=(256, 1)) + 0.02 * rng.normal(size=(256, 12)))
    truth = np.float32(rng.normal(size=(12, 1)))

    def error(optimizer):
        def loss(weights, _):
            return tf.reduce_mean(tf.square(inputs @ (weights - truth)))

        return np.abs(descend(optimizer, np.zeros((12, 1)), loss, 150, 0.03) - truth).mean()

    return error(soap(period=10)), error(adam())


@pytest.mark.slow
def test_it_fits_correlated_inputs_where_adam_crawls():
    """Rounding moves SOAP's error by a tenth, so it runs without oneDNN, whose kernels vary by processor."""
    program = "from tests.agents.test_soap import *; print(*errors_on_correlated_inputs())"
    options = {"cwd": Path(__file__).parents[2], "env": os.environ | {"TF_ENABLE_ONEDNN_OPTS": "0"}}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, **options)
    soaps, adams = map(float, done.stdout.split())
    assert soaps < 0.1 < 0.3 < adams


def test_a_non_finite_gradient_is_left_for_the_rollback():
    assert np.isnan(descend(soap(), np.ones((3, 3)), lambda w, _: tf.reduce_sum(w) * np.nan, 1)).all()
