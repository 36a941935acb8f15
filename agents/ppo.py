"""Proximal policy optimisation (Schulman et al. 2017, arXiv 1707.06347)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gin
import tensorflow as tf

from ..core.errors import check_function, check_type
from ..core.records import Progress, Rollout
from ..networks.distributions import argument_figures, distribution, uniform
from .losses import ValueLoss, clipped_surrogate, exact_entropy, squared_error
from .magnets import UniformMagnet
from .on_policy import Batch, OnPolicyAgent
from .schedules import Schedule, check_scheduled, value_at


@gin.register
@dataclass(eq=False, kw_only=True)
class PPO(OnPolicyAgent):
    """loss = clipped surrogate + value_weight x value loss - entropy_weight x entropy
    + barrier_weight x KL(uniform, policy) + the magnet's pull.
    """

    clip_range: float | Schedule = 0.2  # A number or a schedule.
    value_loss: ValueLoss = squared_error  # Or @clipped_squared_error or @huber_error.
    entropy: Callable[[Any, tf.Tensor], tf.Tensor] = exact_entropy  # Or @sampled_entropy.
    # A number or a schedule. Entropy lets a move die out, with all that follows it; the barrier does not.
    barrier_weight: float | Schedule = 0.0
    magnet: UniformMagnet | None = None  # @UniformMagnet() or @MovingMagnet(), for hidden information.

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        figures = super().update(rollout, progress)
        if self.magnet and "loss" in figures:
            self.magnet.follow(progress.updates)
        return figures

    def loss(self, batch: Batch) -> Batch:
        clip_range = value_at(self.clip_range, batch["clocks"])
        entropy_weight = value_at(self.entropy_weight, batch["clocks"])
        prediction = self.model(batch, training=True)
        policy = distribution(self.spec.action, prediction.policy)
        log_probability = policy.log_prob(batch["action"])
        log_ratio = log_probability - batch["log_probability"]
        ratio = tf.exp(log_ratio)

        policy_loss = clipped_surrogate(ratio, self.scale_advantages(batch["advantage"]), clip_range)
        value_loss = tf.add_n(
            [self.value_loss(each, batch["value"], batch["target"], clip_range) for each in prediction.values]
        )
        entropy = self.entropy(policy, log_probability)
        loss, pull = policy_loss + self.value_weight * value_loss - entropy_weight * entropy, {}
        if self.barrier_weight:
            even: Any = distribution(self.spec.action, uniform(prediction.policy))
            pull["barrier"] = tf.reduce_mean(even.kl_divergence(policy))
            loss += value_at(self.barrier_weight, batch["clocks"]) * pull["barrier"]
        if self.magnet:
            magnet: Any = distribution(self.spec.action, self.magnet.parameters(batch, prediction.policy))
            pull["magnet_kl"] = tf.reduce_mean(policy.kl_divergence(magnet))
            loss += value_at(self.magnet.weight, batch["clocks"]) * pull["magnet_kl"]
        return {
            "loss": loss,
            **pull,
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            **argument_figures(policy),
            "approximate_kl": tf.reduce_mean(ratio - 1 - log_ratio),
            "clipped_share": tf.reduce_mean(tf.cast(tf.abs(ratio - 1) > clip_range, tf.float32)),
            "clip_range": clip_range,
            "entropy_weight": entropy_weight,
        }

    def _build_helpers(self) -> list[tf.Variable]:
        if not self.magnet:
            return []
        self.magnet.attach(self.model, self._new_model)
        return self.magnet.variables

    def _check_bindings(self, agent: str) -> None:
        super()._check_bindings(agent)
        check_scheduled(f"{agent}.clip_range", self.clip_range)
        check_scheduled(f"{agent}.barrier_weight", self.barrier_weight)
        check_function(f"{agent}.value_loss", self.value_loss, "@squared_error", arguments=4)
        check_function(f"{agent}.entropy", self.entropy, "@exact_entropy", arguments=2)
        check_type(f"{agent}.magnet", self.magnet, (UniformMagnet, type(None)), "@MovingMagnet()")
