"""Proximal policy optimisation (Schulman et al. 2017, arXiv 1707.06347)."""

from dataclasses import dataclass
from typing import Annotated, Any

import tensorflow as tf

from ..core.bounds import Like
from ..core.records import Progress, Rollout
from ..networks.distributions import argument_entropies, distribution, uniform
from .losses import (
    Entropy,
    ValueLoss,
    batch_mean,
    clipped_surrogate,
    exact_entropy,
    scaled_advantages,
    squared_error,
)
from .magnets import UniformMagnet
from .on_policy import Batch, OnPolicyAgent
from .schedules import Scheduled, value_at


@dataclass(eq=False, kw_only=True)
class PPO(OnPolicyAgent):
    """loss = clipped surrogate + value_weight x value loss - entropy_weight x entropy
    + barrier_weight x KL(uniform, policy) + the magnet's pull.
    """

    clip_range: Scheduled = 0.2  # A number or a schedule.
    value_loss: ValueLoss = squared_error  # Or @clipped_squared_error or @huber_error.
    entropy: Entropy = exact_entropy  # Or @sampled_entropy.
    # A number or a schedule. Unlike the entropy bonus, it keeps every move's probability away from 0.
    barrier_weight: Scheduled = 0.0
    # @UniformMagnet() or @MovingMagnet(), for hidden information.
    magnet: Annotated[UniformMagnet, Like("@MovingMagnet()")] | None = None

    def update(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        metrics = super().update(rollout, progress)
        if self.magnet and "loss" in metrics:
            self.magnet.follow(progress.updates)
        return metrics

    def imitate(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        metrics = super().imitate(rollout, progress)
        if self.magnet and "loss" in metrics:
            self.magnet.follow(0)  # Or it would pull back toward the first weights.
        return metrics

    def loss(self, batch: Batch) -> Batch:
        clip_range = value_at(self.clip_range, batch["clocks"])
        entropy_weight = value_at(self.entropy_weight, batch["clocks"])
        prediction = self.model(batch, training=True)
        policy = distribution(self.spec.action, prediction.policy)
        log_probability = policy.log_prob(batch["action"])
        log_ratio = log_probability - batch["log_probability"]
        ratio = tf.exp(log_ratio)

        advantage = scaled_advantages(self.scale_advantages, batch["advantage"], batch)
        errors = [
            self.value_loss(each, batch["value"], batch["target"], clip_range) for each in prediction.values
        ]
        terms = {
            "policy_loss": clipped_surrogate(ratio, advantage, clip_range),
            "value_loss": tf.add_n(errors),
            "entropy": self.entropy(policy, log_probability),
            **argument_entropies(policy),
            "approximate_kl": ratio - 1 - log_ratio,
            "clipped_share": tf.cast(tf.abs(ratio - 1) > clip_range, tf.float32),
        }
        weights = {"value_loss": self.value_weight, "entropy": -entropy_weight}
        if self.barrier_weight:
            even: Any = distribution(self.spec.action, uniform(prediction.policy))
            terms["barrier"] = even.kl_divergence(policy)
            weights["barrier"] = value_at(self.barrier_weight, batch["clocks"])
        if self.magnet:
            magnet: Any = distribution(self.spec.action, self.magnet.parameters(batch, prediction.policy))
            terms["magnet_kl"] = policy.kl_divergence(magnet)
            weights["magnet_kl"] = value_at(self.magnet.weight, batch["clocks"])
        means = {name: batch_mean(term, batch) for name, term in terms.items()}
        loss = means["policy_loss"] + tf.add_n([weight * means[name] for name, weight in weights.items()])
        return {"loss": loss, **means, "clip_range": clip_range, "entropy_weight": entropy_weight}

    def _build_helpers(self) -> list[tf.Variable]:
        if not self.magnet:
            return []
        self.magnet.attach(self.model, lambda: self._new_copy().network)
        return self.magnet.variables

    def _loss_parts(self) -> list[Any]:
        return [*super()._loss_parts(), self.value_loss, self.entropy, *filter(None, [self.magnet])]
