"""Advantage actor-critic (Mnih et al. 2016, arXiv 1602.01783), with one joint step or two separate ones."""

from dataclasses import dataclass
from typing import ClassVar

import tensorflow as tf

from ..networks.distributions import distribution
from ..networks.network import Prediction
from .losses import batch_mean, policy_gradient, scaled_advantages
from .on_policy import Batch, OnPolicyAgent
from .schedules import value_at


@dataclass(eq=False, kw_only=True)
class A2C(OnPolicyAgent):
    """loss = policy gradient + value_weight x (V - G)^2 - entropy_weight x entropy."""

    def loss(self, batch: Batch) -> Batch:
        prediction = self.model(batch, training=True)
        return _joined(self._actor_loss(prediction, batch), self._critic_loss(prediction, batch))

    def _actor_loss(self, prediction: Prediction, batch: Batch) -> Batch:
        """The baseline is the value as it is now, which may have moved since the game was played."""
        unscaled = batch["target"] - tf.stop_gradient(prediction.values[-1])
        advantage = scaled_advantages(self.scale_advantages, unscaled, batch)
        policy = distribution(self.spec.action, prediction.policy)
        policy_loss = batch_mean(policy_gradient(policy.log_prob(batch["action"]), advantage), batch)
        entropy = batch_mean(policy.entropy(), batch)
        loss = policy_loss - value_at(self.entropy_weight, batch["clocks"]) * entropy
        return {"loss": loss, "policy_loss": policy_loss, "entropy": entropy}

    def _critic_loss(self, prediction: Prediction, batch: Batch) -> Batch:
        error = tf.add_n(
            [batch_mean(tf.square(value - batch["target"]), batch) for value in prediction.values]
        )
        return {"loss": self.value_weight * error, "value_loss": error}


@dataclass(eq=False, kw_only=True)
class SplitA2C(A2C):
    """For each minibatch a policy step, then a value step, each with an optimizer of its own."""

    num_optimizers: ClassVar[int] = 2

    def _gradient_step(self, *shards: Batch) -> Batch:
        for_policy, for_value = self._optimizers
        actor = self._minimize(
            for_policy, lambda batch: self._actor_loss(self.model(batch, training=True), batch), shards
        )
        critic = self._minimize(
            for_value, lambda batch: self._critic_loss(self.model(batch, training=True), batch), shards
        )
        return _joined(actor, {**critic, "value_gradient_norm": critic["gradient_norm"]})


def _joined(actor: Batch, critic: Batch) -> Batch:
    return {**critic, **actor, "loss": actor["loss"] + critic["loss"]}
