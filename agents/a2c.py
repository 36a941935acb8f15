"""Advantage actor-critic (Mnih et al. 2016, arXiv 1602.01783), with one joint step or two separate ones."""

from dataclasses import dataclass
from typing import ClassVar

import gin
import tensorflow as tf

from ..networks.actor_critic import Prediction
from .distributions import distribution
from .losses import policy_gradient
from .on_policy import Batch, OnPolicyAgent
from .schedules import value_at


@gin.register
@dataclass(eq=False, kw_only=True)
class A2C(OnPolicyAgent):
    """loss = policy gradient + value_weight x (V - G)^2 - entropy_weight x entropy."""

    def _gradient_step(self, batch: Batch) -> Batch:
        learning_rate = value_at(self.learning_rate, batch["clocks"])
        with tf.GradientTape() as tape:
            prediction = self.model(batch, training=True)
            actor_loss, figures = self._actor_loss(prediction, batch)
            value_loss = self._value_loss(prediction, batch)
            loss = actor_loss + self.value_weight * value_loss
        norm = self._descents[0].step(tape, loss, learning_rate)
        return {
            **figures,
            "loss": loss,
            "value_loss": value_loss,
            "gradient_norm": norm,
            "learning_rate": learning_rate,
        }

    def _actor_loss(self, prediction: Prediction, batch: Batch) -> tuple[tf.Tensor, Batch]:
        """The baseline is the value as it is now, which may have moved since the game was played."""
        advantage = self.scale_advantages(batch["target"] - tf.stop_gradient(prediction.values[-1]))
        policy = distribution(self.spec.action, prediction.policy)
        policy_loss = policy_gradient(policy.log_prob(batch["action"]), advantage)
        entropy = tf.reduce_mean(policy.entropy())
        loss = policy_loss - value_at(self.entropy_weight, batch["clocks"]) * entropy
        return loss, {"policy_loss": policy_loss, "entropy": entropy}

    def _value_loss(self, prediction: Prediction, batch: Batch) -> tf.Tensor:
        return tf.add_n([tf.reduce_mean(tf.square(value - batch["target"])) for value in prediction.values])


@gin.register
@dataclass(eq=False, kw_only=True)
class SplitA2C(A2C):
    """For each minibatch a policy step, then a value step, each with an optimizer of its own."""

    num_optimizers: ClassVar[int] = 2

    def _gradient_step(self, batch: Batch) -> Batch:
        learning_rate = value_at(self.learning_rate, batch["clocks"])
        policy_descent, value_descent = self._descents
        with tf.GradientTape() as tape:
            actor_loss, figures = self._actor_loss(self.model(batch, training=True), batch)
        policy_norm = policy_descent.step(tape, actor_loss, learning_rate)
        with tf.GradientTape() as tape:
            value_loss = self._value_loss(self.model(batch, training=True), batch)
            critic_loss = self.value_weight * value_loss
        return {
            **figures,
            "loss": actor_loss + critic_loss,
            "value_loss": value_loss,
            "gradient_norm": policy_norm,
            "value_gradient_norm": value_descent.step(tape, critic_loss, learning_rate),
            "learning_rate": learning_rate,
        }
