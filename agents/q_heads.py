"""How the heads of a Q network make up an action's value. With one head, all ways are alike."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from ..core.actions import Discrete, Functions, MultiDiscrete
from ..core.bounds import Positive
from ..core.sampling import ILLEGAL
from ..networks.heads import head_sizes


class Heads:
    """The layout of (R, A) values. Here an action is (R, H): a choice for each head."""

    def __init__(self, spec: Discrete | MultiDiscrete | Functions) -> None:
        self.spec, self.sizes = spec, head_sizes(spec)
        self._firsts = np.cumsum([0, *self.sizes[:-1]], dtype=np.int32)
        self.counted = spec.counted.astype(np.float32) if isinstance(spec, Functions) else None

    def masked(self, values: tf.Tensor, mask: tf.Tensor | None) -> list[tf.Tensor]:
        """Each head's values, with ILLEGAL where the mask says so."""
        if mask is not None:
            masked = tf.where(mask, values[:, : self.spec.mask_size], ILLEGAL)
            values = (
                masked if self.counted is None else tf.concat([masked, values[:, self.spec.mask_size :]], 1)
            )
        return tf.split(values, list(self.sizes), axis=1)

    def of(self, values: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        """(R, H) the chosen entry of each head."""
        return tf.gather(values, action + self._firsts, axis=1, batch_dims=1)

    def shortfall(self, values: tf.Tensor, action: tf.Tensor, margin: float) -> tf.Tensor:
        """(R,) by how much the chosen entries fail to lead their heads by the margin."""
        gaps = [
            tf.reduce_max(each + tf.one_hot(action[:, head], size, 0.0, margin), axis=1)
            for head, (each, size) in enumerate(zip(self.masked(values, None), self.sizes, strict=True))
        ]
        return tf.reduce_sum((tf.stack(gaps, axis=1) - self.of(values, action)) * self.used(action), axis=1)

    def used(self, action: tf.Tensor) -> tf.Tensor:
        """(R, H) 1 for each head that counts."""
        return (
            tf.ones_like(action, tf.float32)
            if self.counted is None
            else tf.gather(self.counted, action[:, 0])
        )

    def to_game(self, action: tf.Tensor) -> tf.Tensor:
        if isinstance(self.spec, Functions):
            return action * tf.cast(self.used(action), tf.int32)
        if isinstance(self.spec, MultiDiscrete):
            return tf.reshape(action + self.spec.starts, [-1, *self.spec.shape])
        return action[:, 0] + self.spec.start


@dataclass(frozen=True)
class Summed:
    """Q(action) is the sum over the heads that count, so the best action is exactly found head by head."""

    def best(self, heads: Heads, values: list[tf.Tensor]) -> tf.Tensor:
        if heads.counted is not None:
            tops = tf.stack([tf.reduce_max(each, axis=1) for each in values[1:]], axis=1)
            values = [values[0] + tops @ heads.counted[:, 1:].T, *values[1:]]
        return _each_best(values)

    def estimates(self, heads: Heads, values: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        """(R, K) what is trained toward a target. The first is the action's value."""
        return tf.reduce_sum(heads.of(values, action) * heads.used(action), axis=1, keepdims=True)

    def weights(self, heads: Heads, action: tf.Tensor) -> tf.Tensor:
        """(R, K) or (R, 1): of each estimate's loss."""
        return tf.ones_like(action[:, :1], tf.float32)


@dataclass(frozen=True)
class Separate(Summed):
    """Each head estimates Q alone, and looks ahead to its own best. Only those that count get an error.

    `over_outputs` averages each head's loss over all of its outputs, which all but erases a large head's.
    """

    function_weight: Positive = 1.0  # Of the first head's loss.
    over_outputs: bool = False  # For the StarCraft mirror.

    def best(self, heads: Heads, values: list[tf.Tensor]) -> tf.Tensor:
        return _each_best(values)

    def estimates(self, heads: Heads, values: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        return heads.of(values, action)

    def weights(self, heads: Heads, action: tf.Tensor) -> tf.Tensor:
        weights = 1 / np.array(heads.sizes, np.float32) ** self.over_outputs
        weights[0] *= self.function_weight
        return heads.used(action) * weights


def _each_best(values: list[tf.Tensor]) -> tf.Tensor:
    return tf.stack([tf.argmax(each, axis=1, output_type=tf.int32) for each in values], axis=1)
