"""Clipping gradients, applying them, and undoing an update that went non-finite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import keras
import tensorflow as tf

from ..core.bounds import Like, NonNegative, Positive, Share, between
from ..core.errors import SparringError

ClipGradients = Annotated[Callable[[list[tf.Tensor]], list[tf.Tensor]], Like("@GlobalNorm()")]
Decay = Annotated[float, between(0, 0.999999)]


@dataclass(frozen=True)
class GlobalNorm:
    """Scales all gradients alike, so that their joint norm is at most `limit`."""

    limit: Positive = 0.5  # The largest norm.

    def __call__(self, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        return tf.clip_by_global_norm(gradients, float(self.limit))[0]


@dataclass(frozen=True)
class TensorNorm:
    """Scales each gradient by itself, so that its own norm is at most `limit`."""

    limit: Positive = 20.0  # The largest norm.

    def __call__(self, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        return [tf.clip_by_norm(gradient, float(self.limit)) for gradient in gradients]


def unclipped(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    """Leaves the gradients as they are."""
    return gradients


def adam(
    beta_1: Decay = 0.9,  # How slowly the mean gradient moves.
    beta_2: Decay = 0.999,  # How slowly its mean square moves.
    epsilon: Positive = 1e-5,  # Added to the root of that.
    weight_decay: NonNegative = 0.0,  # Decoupled, and times the learning rate.
) -> keras.optimizers.Optimizer:
    """Keras's Adam, with decoupled weight decay. The agent sets its learning rate before each step."""
    return keras.optimizers.Adam(
        beta_1=beta_1, beta_2=beta_2, epsilon=epsilon, weight_decay=weight_decay or None
    )


def sgd(
    momentum: Share = 0.0,  # The share of the last step that carries over.
) -> keras.optimizers.Optimizer:
    """Plain gradient descent."""
    return keras.optimizers.SGD(momentum=float(momentum))


class ClippedOptimizer:
    """Clips the gradients of some weights, and applies them."""

    def __init__(
        self, optimizer: keras.optimizers.Optimizer, weights: Sequence[Any], clip: ClipGradients
    ) -> None:
        optimizer.build(weights)
        self.variables: list[tf.Variable] = [variable.value for variable in optimizer.variables]
        self._optimizer, self._weights, self._clip = optimizer, weights, clip
        # XLA fuses Adam's dozen passes over each weight into one.
        self.compiles: bool = getattr(optimizer, "supports_jit", True)
        self._apply = tf.function(self._clip_and_apply, jit_compile=self.compiles, autograph=False)

    def step(self, tape: tf.GradientTape, loss: tf.Tensor, learning_rate: tf.Tensor) -> tf.Tensor:
        """Lowers `loss`, and returns its gradient's norm before clipping."""
        sources = [weight.value for weight in self._weights]
        gradients = tape.gradient(loss, sources, unconnected_gradients=tf.UnconnectedGradients.ZERO)
        return self._apply([tf.convert_to_tensor(gradient) for gradient in gradients], learning_rate)

    def _clip_and_apply(self, gradients: list[tf.Tensor], learning_rate: tf.Tensor) -> tf.Tensor:
        self._optimizer.learning_rate = learning_rate
        self._optimizer.apply(self._clip(gradients), self._weights)
        return tf.linalg.global_norm(gradients)


class Rollback:
    """Keeps the last finite values of the weights and the optimizer. Restoring the weights alone would not
    do: a NaN in Adam's moments comes straight back."""

    def __init__(self, variables: Sequence[tf.Variable], most_in_a_row: int) -> None:
        self.total = self.in_a_row = 0
        self._most_in_a_row = most_in_a_row
        copies = [tf.Variable(variable, trainable=False) for variable in variables]
        floats = [variable for variable in variables if variable.dtype.is_floating]
        self.keep = tf.function(lambda: copy_variables(variables, copies), autograph=False)
        self._undo = tf.function(lambda: copy_variables(copies, variables), autograph=False)
        self._all_finite = tf.function(
            lambda: tf.math.is_finite(
                tf.add_n([tf.reduce_sum(tf.cast(each, tf.float32)) for each in floats])
            ),
            autograph=False,
        )

    def keep_or_undo(self, losses_were_finite: bool) -> bool:
        """Keeps the update just made and returns True, or undoes it."""
        if losses_were_finite and self._all_finite():
            self.keep()
            self.in_a_row = 0
            return True
        self._undo()
        self.total, self.in_a_row = self.total + 1, self.in_a_row + 1
        if self.in_a_row >= self._most_in_a_row:
            raise SparringError(
                f"{self.in_a_row} updates in a row gave non-finite losses or weights, and were rolled back. "
                "Lower the learning rate, or look for NaN or huge values in the observations and rewards."
            )
        return False


def copy_variables(sources: Sequence[tf.Variable], targets: Sequence[tf.Variable]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.assign(source)
