"""Terms of losses, and advantage scaling. Arguments and results are (R,): one entry for each row."""

from collections.abc import Callable
from typing import Annotated, Any

import tensorflow as tf

from ..core.bounds import Like
from ..networks.graphs import Batch

# (value, old value, target, clip range)
ValueLoss = Annotated[Callable[[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor], Any], Like("@squared_error")]
Penalty = Annotated[Callable[[tf.Tensor], Any], Like("@huber_penalty")]
Entropy = Annotated[Callable[[Any, tf.Tensor], Any], Like("@exact_entropy")]
ScaleAdvantages = Annotated[Callable[[tf.Tensor], Any], Like("@standardized")]


def batch_mean(values: tf.Tensor, batch: Batch) -> tf.Tensor:
    """The mean over a batch's rows, less any padding: see `StepLoop`."""
    return _mean(values, batch.get("share"))


def scaled_advantages(scale: Callable[..., tf.Tensor], advantage: tf.Tensor, batch: Batch) -> tf.Tensor:
    return scale(advantage, batch["share"]) if "share" in batch else scale(advantage)


def _mean(values: tf.Tensor, share: tf.Tensor | None) -> tf.Tensor:
    return tf.reduce_mean(values) if share is None else tf.reduce_sum(values * share)


def policy_gradient(log_probability: tf.Tensor, advantage: tf.Tensor) -> tf.Tensor:
    """-log pi(a) A (Mnih et al. 2016, arXiv 1602.01783)."""
    return -log_probability * advantage


def clipped_surrogate(ratio: tf.Tensor, advantage: tf.Tensor, clip_range: tf.Tensor) -> tf.Tensor:
    """-min(r A, clip(r, 1 - e, 1 + e) A) (Schulman et al. 2017, arXiv 1707.06347)."""
    clipped = tf.clip_by_value(ratio, 1 - clip_range, 1 + clip_range)
    return -tf.minimum(ratio * advantage, clipped * advantage)


def squared_error(
    value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
) -> tf.Tensor:
    """(V - G)^2."""
    return tf.square(value - target)


def clipped_squared_error(
    value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
) -> tf.Tensor:
    """max((V - G)^2, (V_old + clip(V - V_old, -e, e) - G)^2) / 2: moving V further than e earns nothing."""
    clipped = old_value + tf.clip_by_value(value - old_value, -clip_range, clip_range)
    return 0.5 * tf.maximum(tf.square(value - target), tf.square(clipped - target))


def huber_error(
    value: tf.Tensor, old_value: tf.Tensor, target: tf.Tensor, clip_range: tf.Tensor
) -> tf.Tensor:
    """`huber_penalty` of V - G."""
    return huber_penalty(value - target)


def huber_penalty(error: tf.Tensor) -> tf.Tensor:
    """For each entry: d^2 / 2 while d = |error| is below 1, and d - 1/2 beyond."""
    near = tf.minimum(tf.abs(error), 1.0)
    return near * (tf.abs(error) - near / 2)


def squared_penalty(error: tf.Tensor) -> tf.Tensor:
    """For each entry: its square."""
    return tf.square(error)


def exact_entropy(policy: Any, log_probability: tf.Tensor) -> tf.Tensor:
    """Over all legal actions."""
    return policy.entropy()


def sampled_entropy(policy: Any, log_probability: tf.Tensor) -> tf.Tensor:
    """-log pi(a) of the actions that were taken. On policy, its gradient is 0 on average."""
    return -log_probability


def standardized(advantage: tf.Tensor, share: tf.Tensor | None = None, /) -> tf.Tensor:
    """(A - mean) / (standard deviation + 1e-8), within the minibatch."""
    centred = advantage - _mean(advantage, share)
    return centred / (tf.sqrt(_mean(tf.square(centred), share)) + 1e-8)


def unscaled(advantage: tf.Tensor, share: tf.Tensor | None = None, /) -> tf.Tensor:
    """A as it is."""
    return advantage
