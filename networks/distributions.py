"""Distributions over actions, on TensorFlow Probability."""

from typing import Any, Self

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

from ..core.actions import ActionSpec, Continuous, Discrete, Functions, MultiDiscrete
from ..core.sampling import ILLEGAL
from .heads import Choices, Factors, Gaussian, Parameters


class LegalCategorical:
    """A categorical distribution over each row's legal actions."""

    def __init__(self, spec: Discrete, choices: Choices | Factors) -> None:
        self._spec, self._actions, self._logits = spec, choices.actions, choices.masked()
        self._columns = tfp.distributions.Categorical(logits=self._logits)

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        if self._actions is not None:
            action = tf.argmax(
                tf.cast(self._actions == action[:, None], tf.int32), axis=1, output_type=tf.int32
            )
        return self._columns.log_prob(action)

    def entropy(self) -> tf.Tensor:
        return self._columns.entropy()

    def kl_divergence(self, other: Self) -> tf.Tensor:
        return self._columns.kl_divergence(other._columns)

    def outputs(self) -> dict[str, tf.Tensor]:
        """What an export gives: the best action, and (R, A) probabilities."""
        best = self._action_in(tf.argmax(self._logits, axis=1, output_type=tf.int32))
        probabilities = self._columns.probs_parameter()
        if self._actions is not None:
            filled = tf.cast(tf.where(self._actions >= 0), tf.int32)
            places = tf.stack([filled[:, 0], tf.gather_nd(self._actions, filled)], axis=1)
            shape = [tf.shape(best)[0], self._spec.count]
            probabilities = tf.scatter_nd(places, tf.gather_nd(probabilities, filled), shape)
        return {"action": best + self._spec.start, "probabilities": probabilities}

    def _action_in(self, column: tf.Tensor) -> tf.Tensor:
        return column if self._actions is None else tf.gather(self._actions, column, batch_dims=1)


class IndependentCategoricals:
    """One categorical distribution for each head."""

    def __init__(self, spec: MultiDiscrete, factors: Factors) -> None:
        self._spec = spec
        self._exists = np.arange(max(spec.counts)) < np.array(spec.counts)[:, None]  # (heads, most choices)
        columns = np.where(self._exists, np.cumsum(self._exists).reshape(self._exists.shape) - 1, 0)
        self._logits = tf.where(self._exists, tf.gather(factors.masked(), columns, axis=1), ILLEGAL)
        self._heads = tfp.distributions.Categorical(logits=self._logits)

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(self._heads.log_prob(action), axis=1)

    def entropy(self) -> tf.Tensor:
        return tf.reduce_sum(self._heads.entropy(), axis=1)

    def kl_divergence(self, other: Self) -> tf.Tensor:
        return tf.reduce_sum(self._heads.kl_divergence(other._heads), axis=1)

    def outputs(self) -> dict[str, tf.Tensor]:
        best = tf.argmax(self._logits, axis=2, output_type=tf.int32) + self._spec.starts
        padded = tf.reshape(self._heads.probs_parameter(), [-1, self._exists.size])
        return {
            "action": tf.reshape(best, [-1, *self._spec.shape]),
            "probabilities": tf.gather(padded, np.flatnonzero(self._exists), axis=1),
        }


class FunctionAndArguments:
    """P(action) = P(function) x the product of P(argument) over the arguments that it uses."""

    def __init__(self, spec: Functions, factors: Factors) -> None:
        self._spec, self._counted = spec, tf.constant(spec.counted, tf.float32)
        self._logits = tf.split(factors.masked(), list(spec.flat.counts), axis=1)
        self._heads = [tfp.distributions.Categorical(logits=each) for each in self._logits]

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        each = tf.stack([head.log_prob(action[:, index]) for index, head in enumerate(self._heads)], axis=1)
        return tf.reduce_sum(each * tf.gather(self._counted, action[:, 0]), axis=1)

    def entropy(self) -> tf.Tensor:
        return self._expected([head.entropy() for head in self._heads])

    def argument_entropies(self) -> dict[str, tf.Tensor]:
        return {
            name: head.entropy()
            for name, head in zip(self._spec.argument_names, self._heads[1:], strict=True)
        }

    def kl_divergence(self, other: Self) -> tf.Tensor:
        return self._expected(
            [ours.kl_divergence(theirs) for ours, theirs in zip(self._heads, other._heads, strict=True)]
        )

    def outputs(self) -> dict[str, tf.Tensor]:
        return {
            "action": self._action([tf.argmax(each, axis=1, output_type=tf.int32) for each in self._logits]),
            "probabilities": tf.concat([head.probs_parameter() for head in self._heads], axis=1),
        }

    def _action(self, choices: list[tf.Tensor]) -> tf.Tensor:
        return tf.stack(choices, axis=1) * tf.gather(self._spec.counted.astype(np.int32), choices[0])

    def _expected(self, by_head: list[tf.Tensor]) -> tf.Tensor:
        """The sum of each head's (R,) term, times the chance that the head counts."""
        return tf.reduce_sum(
            tf.stack(by_head, axis=1) * (self._heads[0].probs_parameter() @ self._counted), axis=1
        )


class DiagonalNormal:
    """Independent Gaussians in the game's units. The network's -1 and 1 are the action's bounds."""

    def __init__(self, spec: Continuous, gaussian: Gaussian) -> None:
        self._spec = spec
        middle, reach = spec.middle_and_reach
        self._normal = tfp.distributions.Normal(
            middle + reach * gaussian.mean, reach * tf.exp(gaussian.log_scale)
        )

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(self._normal.log_prob(action), axis=1)

    def entropy(self) -> tf.Tensor:
        return tf.reduce_sum(self._normal.entropy(), axis=1)

    def kl_divergence(self, other: Self) -> tf.Tensor:
        return tf.reduce_sum(self._normal.kl_divergence(other._normal), axis=1)

    def outputs(self) -> dict[str, tf.Tensor]:
        mean, (low, high) = self._normal.loc, self._spec.bounds
        outputs = {
            "action": tf.minimum(tf.maximum(mean, low), high),
            "mean": mean,
            "scale": self._normal.scale * tf.ones_like(mean),
        }
        return {name: tf.reshape(tensor, [-1, *self._spec.shape]) for name, tensor in outputs.items()}


_DISTRIBUTIONS: dict[type, Any] = {
    Discrete: LegalCategorical,
    MultiDiscrete: IndependentCategoricals,
    Functions: FunctionAndArguments,
    Continuous: DiagonalNormal,
}


Distribution = LegalCategorical | IndependentCategoricals | FunctionAndArguments | DiagonalNormal


def distribution(spec: ActionSpec, parameters: Parameters) -> Distribution:
    return _DISTRIBUTIONS[type(spec)](spec, parameters)


def argument_entropies(policy: Distribution) -> dict[str, tf.Tensor]:
    """The (R,) entropies of each argument's head, if the action has arguments."""
    entropies = policy.argument_entropies() if isinstance(policy, FunctionAndArguments) else {}
    return {f"{name}_entropy": each for name, each in entropies.items()}


def uniform(parameters: Parameters) -> Parameters:
    """Every legal action alike. For continuous actions, the middle of their range."""
    fixed = [each if each is None else tf.stop_gradient(each) for each in parameters[1:]]
    return parameters._make([tf.zeros_like(parameters[0]), *fixed])


def finite_or_uniform(parameters: Parameters) -> Parameters:
    """Zeroes the logits or means of each row that has a non-finite one."""
    first = parameters[0]
    finite = tf.abs(tf.reduce_sum(first, axis=1, keepdims=True)) < float("inf")
    return parameters._make([tf.where(finite, first, 0.0), *parameters[1:]])
