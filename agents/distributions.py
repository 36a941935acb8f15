"""Distributions over actions, on TensorFlow Probability."""

import tensorflow as tf
import tensorflow_probability as tfp

from ..core.specs import Discrete
from ..networks.heads import Choices

_ILLEGAL = -1e30  # Finite, so that no infinity ever meets a zero.


class LegalCategorical:
    """A categorical distribution over each row's legal actions."""

    def __init__(self, spec: Discrete, choices: Choices) -> None:
        self._count, self._actions = spec.count, choices.actions
        self._logits = choices.logits
        if self._actions is not None:
            self._logits = tf.where(self._actions >= 0, choices.logits, _ILLEGAL)
        self._columns = tfp.distributions.Categorical(logits=self._logits)

    def sample(self, seed: tf.Tensor) -> tf.Tensor:
        return self._action_in(self._columns.sample(seed=seed))

    def log_prob(self, action: tf.Tensor) -> tf.Tensor:
        if self._actions is not None:
            action = tf.argmax(
                tf.cast(self._actions == action[:, None], tf.int32), axis=1, output_type=tf.int32
            )
        return self._columns.log_prob(action)

    def entropy(self) -> tf.Tensor:
        return self._columns.entropy()

    def outputs(self) -> dict[str, tf.Tensor]:
        """What an export gives: the best action, and (R, A) probabilities."""
        best = self._action_in(tf.argmax(self._logits, axis=1, output_type=tf.int32))
        probabilities = self._columns.probs_parameter()
        if self._actions is not None:
            filled = tf.cast(tf.where(self._actions >= 0), tf.int32)
            places = tf.stack([filled[:, 0], tf.gather_nd(self._actions, filled)], axis=1)
            shape = [tf.shape(best)[0], self._count]
            probabilities = tf.scatter_nd(places, tf.gather_nd(probabilities, filled), shape)
        return {"action": best, "probabilities": probabilities}

    def _action_in(self, column: tf.Tensor) -> tf.Tensor:
        return column if self._actions is None else tf.gather(self._actions, column, batch_dims=1)


def distribution(spec: Discrete, parameters: Choices) -> LegalCategorical:
    return LegalCategorical(spec, parameters)


def finite_or_uniform(parameters: Choices) -> tuple[Choices, tf.Tensor]:
    """Makes each row that has a non-finite logit uniform over its legal actions, and counts those rows."""
    finite = tf.abs(tf.reduce_sum(parameters.logits, axis=1, keepdims=True)) < float("inf")
    broken = tf.reduce_sum(tf.cast(~finite, tf.int32))
    return parameters._replace(logits=tf.where(finite, parameters.logits, 0.0)), broken
