"""Textbook maths in float64, to hold the agents to."""

import numpy as np


class PlainAdam:
    def __init__(self, weights, epsilon):
        self.weights, self._epsilon, self._steps = weights, epsilon, 0
        self._means, self._squares = [0] * len(weights), [0] * len(weights)

    def step(self, gradients, learning_rate):
        self._steps += 1
        rate = learning_rate * np.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps)
        for index, (weight, gradient) in enumerate(zip(self.weights, gradients, strict=True)):
            self._means[index] = 0.9 * self._means[index] + 0.1 * gradient
            self._squares[index] = 0.999 * self._squares[index] + 0.001 * gradient**2
            weight.assign_sub(rate * self._means[index] / (np.sqrt(self._squares[index]) + self._epsilon))


def clip_globally(gradients, limit):
    norm = np.sqrt(sum(np.sum(np.square(gradient)) for gradient in gradients))
    return [np.asarray(gradient) * min(1, limit / norm) for gradient in gradients]


def assert_same_change(actual, expected, before, tolerance=0.01):
    """Each tensor moved, and as the transcription's did."""
    for ours, theirs, start in zip(actual, expected, before, strict=True):
        moved = np.linalg.norm(theirs.numpy() - start)
        assert np.linalg.norm(ours.numpy() - theirs.numpy()) < tolerance * moved
