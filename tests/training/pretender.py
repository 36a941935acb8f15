"""Stands in for an actor's host. Its rollouts tell who played them, and by which weights."""

import os

import numpy as np

from sparring.core.records import TERMINAL, Rollout
from sparring.training.actor import Experience


class Pretender:
    def __init__(self, fault):
        self.fault, self.played = fault, 0

    def start_acting(self, seed):
        return 0

    def collect(self, order):
        if self.fault == "exit":
            os._exit(3)
        self.played += 1 / (self.fault != "raise")
        self.weight = order.weights[0][0] if order.weights else self.weight
        rows = {"weight": [self.weight] * 2, "pid": [os.getpid()] * 2, "played": [self.played] * 2}
        rollout = Rollout(rows, np.zeros(2), np.array([1, TERMINAL]), np.ones(2, bool))
        return Experience(rollout, 2, *np.zeros((5, 0)), {}, {}), 0

    def evaluate(self, weights, terms):
        return {"pid": os.getpid()}

    def close(self):
        pass
