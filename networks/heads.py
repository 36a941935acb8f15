"""Policy heads: from a row's features to the parameters of its distribution over actions."""

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple

import keras
import tensorflow as tf

from ..core.actions import Continuous, Discrete, Functions, MultiDiscrete
from ..core.bounds import Like, Positive
from ..core.errors import SparringError
from ..core.sampling import ILLEGAL
from ..core.specs import EncodingSpec
from .layers import Chain, initializer

Inputs = dict[str, tf.Tensor]


class Choices(NamedTuple):
    """Logits for each row's legal actions alone. K is the most that any row of the batch has."""

    logits: tf.Tensor  # (R, K)
    actions: (
        tf.Tensor | None
    )  # (R, K) int32: each column's action, -1 for padding. None: column k is action k.

    def masked(self) -> tf.Tensor:
        return self.logits if self.actions is None else tf.where(self.actions >= 0, self.logits, ILLEGAL)


class Factors(NamedTuple):
    """Logits or Q-values for every choice, illegal ones too. Several heads lie end to end."""

    logits: tf.Tensor  # (R, A)
    legal: tf.Tensor | None  # (R, A) bool or, with arguments, for the functions alone

    @property
    def actions(self) -> None:
        """Column k is choice k."""

    def masked(self) -> tf.Tensor:
        if self.legal is None:
            return self.logits
        width = self.legal.shape[1]
        masked = tf.where(self.legal, self.logits[:, :width], ILLEGAL)
        return (
            masked if width == self.logits.shape[1] else tf.concat([masked, self.logits[:, width:]], axis=1)
        )


class Gaussian(NamedTuple):
    mean: tf.Tensor  # (R, D), where -1 and 1 are the bounds
    log_scale: tf.Tensor  # (D,)


Parameters = Choices | Factors | Gaussian
Head = Annotated[Callable[[EncodingSpec], keras.layers.Layer], Like("@DensePolicy")]


def pack(logits: tf.Tensor, legal_moves: tf.Tensor, num_rows: tf.Tensor) -> Choices:
    """Lays out (P,) logits by row, given their (P, 2) ordered pairs of row and action."""
    row, action = tf.unstack(legal_moves, axis=1)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(row), row, num_rows)
    column = tf.range(tf.size(row)) - tf.gather(tf.cumsum(counts, exclusive=True), row)
    places, shape = tf.stack([row, column], axis=1), [num_rows, tf.maximum(tf.reduce_max(counts), 1)]
    return Choices(tf.scatter_nd(places, logits, shape), tf.scatter_nd(places, action + 1, shape) - 1)


class DensePolicy(keras.layers.Layer):
    """One linear output for each choice or real number. A Gaussian's scale is one learned weight."""

    def __init__(
        self,
        spec: EncodingSpec,
        gain: Positive | None = 0.01,  # Of its orthogonal first weights. None: Glorot's uniform ones.
        stddev: Positive | None = None,  # If given, the first weights are normal, with this deviation.
        bias: bool = True,  # Whether it has one.
        initial_scale: Positive = 0.6,  # Of each Gaussian, as a share of half the action's range.
    ) -> None:
        super().__init__()
        self._action = action = spec.action
        width = len(action.low) if isinstance(action, Continuous) else sum(head_sizes(action))
        self.linear = keras.layers.Dense(width, use_bias=bias, kernel_initializer=initializer(gain, stddev))
        self.log_scale = None
        if isinstance(action, Continuous):
            self.log_scale = self.add_weight((width,), keras.initializers.Constant(math.log(initial_scale)))

    def call(self, features: tf.Tensor, inputs: Inputs) -> Parameters:
        outputs, moves = self.linear(features), inputs.get("legal_moves")
        if self.log_scale is not None:
            return Gaussian(outputs, tf.convert_to_tensor(self.log_scale))
        if isinstance(self._action, MultiDiscrete | Functions) or "legal_mask" in inputs:
            return masked_factors(outputs, inputs, self._action.mask_size)
        if moves is None:
            return Choices(outputs, None)
        return pack(tf.gather_nd(outputs, moves), moves, tf.shape(outputs)[0])


class TowerForEachHead(keras.layers.Layer):
    """For an action of several heads: each gets a `tower` of its own before its linear layer."""

    def __init__(
        self,
        spec: EncodingSpec,
        tower: Annotated[Callable[[], keras.layers.Layer], Like("@MLP")],  # Such as @MLP, with no brackets.
        gain: Positive | None = 0.01,  # Of its orthogonal first weights. None: Glorot's uniform ones.
    ) -> None:
        super().__init__()
        if not isinstance(spec.action, MultiDiscrete | Functions):
            raise SparringError("TowerForEachHead needs an action of several heads.")
        self._mask_size, sizes = spec.action.mask_size, head_sizes(spec.action)
        self.towers = [
            Chain([tower(), keras.layers.Dense(size, kernel_initializer=initializer(gain))]) for size in sizes
        ]

    def call(self, features: tf.Tensor, inputs: Inputs) -> Parameters:
        logits = tf.concat([tower(features) for tower in self.towers], axis=1)
        return masked_factors(logits, inputs, self._mask_size)


def head_sizes(action: Discrete | MultiDiscrete | Functions) -> tuple[int, ...]:
    if isinstance(action, Discrete):
        return (action.count,)
    return action.flat.counts if isinstance(action, Functions) else action.counts


def masked_factors(logits: tf.Tensor, inputs: Inputs, mask_size: int) -> Factors:
    if (legal_moves := inputs.get("legal_moves")) is None:
        return Factors(logits, inputs.get("legal_mask"))
    marks = tf.scatter_nd(legal_moves, tf.ones_like(legal_moves[:, 0]), [tf.shape(logits)[0], mask_size])
    return Factors(logits, marks > 0)
