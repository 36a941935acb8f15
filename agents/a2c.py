"""Advantage actor-critic (Mnih et al. 2016, arXiv 1602.01783), with one joint step or two separate ones."""

from dataclasses import dataclass
from typing import ClassVar

import gin
import tensorflow as tf

from ..networks.actor_critic import Prediction
from ..networks.distributions import distribution
from .losses import policy_gradient
from .on_policy import Batch, OnPolicyAgent
from .schedules import value_at


@gin.register
@dataclass(eq=False, kw_only=True)
class A2C(OnPolicyAgent):
    """loss = policy gradient + value_weight x (V - G)^2 - entropy_weight x entropy."""

    def loss(self, batch: Batch) -> Batch:
        prediction = self.model(batch, training=True)
        return _joined(self._actor_loss(prediction, batch), self._critic_loss(prediction, batch))

    def _actor_loss(self, prediction: Prediction, batch: Batch) -> Batch:
        """The baseline is the value as it is now, which may have moved since the game was played."""
        advantage = self.scale_advantages(batch["target"] - tf.stop_gradient(prediction.values[-1]))
        policy = distribution(self.spec.action, prediction.policy)
        policy_loss = policy_gradient(policy.log_prob(batch["action"]), advantage)
        entropy = tf.reduce_mean(policy.entropy())
        loss = policy_loss - value_at(self.entropy_weight, batch["clocks"]) * entropy
        return {"loss": loss, "policy_loss": policy_loss, "entropy": entropy}

    def _critic_loss(self, prediction: Prediction, batch: Batch) -> Batch:
        error = tf.add_n([tf.reduce_mean(tf.square(value - batch["target"])) for value in prediction.values])
        return {"loss": self.value_weight * error, "value_loss": error}


@gin.register
@dataclass(eq=False, kw_only=True)
class SplitA2C(A2C):
    """For each minibatch a policy step, then a value step, each with an optimizer of its own."""

    num_optimizers: ClassVar[int] = 2

    def _gradient_step(self, *shards: Batch) -> Batch:
        policy_descent, value_descent = self._descents
        actor = self._descend(
            policy_descent, lambda batch: self._actor_loss(self.model(batch, training=True), batch), shards
        )
        critic = self._descend(
            value_descent, lambda batch: self._critic_loss(self.model(batch, training=True), batch), shards
        )
        return _joined(actor, {**critic, "value_gradient_norm": critic["gradient_norm"]})


def _joined(actor: Batch, critic: Batch) -> Batch:
    return {**critic, **actor, "loss": actor["loss"] + critic["loss"]}
