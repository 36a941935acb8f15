"""Clipping gradients, applying them, and undoing an update that went non-finite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gin
import keras
import tensorflow as tf

from ..core.errors import SparringError, check_number, check_positive

ClipGradients = Callable[[list[tf.Tensor]], list[tf.Tensor]]


@gin.register
@dataclass(frozen=True)
class GlobalNorm:
    """Scales all gradients alike, so that their joint norm is at most `limit`."""

    limit: float = 0.5  # The largest norm.

    def __post_init__(self) -> None:
        check_positive("GlobalNorm.limit", self.limit)

    def __call__(self, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        return tf.clip_by_global_norm(gradients, float(self.limit))[0]


@gin.register
@dataclass(frozen=True)
class TensorNorm:
    """Scales each gradient by itself, so that its own norm is at most `limit`."""

    limit: float = 20.0  # The largest norm.

    def __post_init__(self) -> None:
        check_positive("TensorNorm.limit", self.limit)

    def __call__(self, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        return [tf.clip_by_norm(gradient, float(self.limit)) for gradient in gradients]


@gin.register
def unclipped(gradients: list[tf.Tensor]) -> list[tf.Tensor]:
    """Leaves the gradients as they are."""
    return gradients


@gin.register
def adam(
    beta_1: float = 0.9,  # How slowly the mean gradient moves.
    beta_2: float = 0.999,  # How slowly its mean square moves.
    epsilon: float = 1e-5,  # Added to the root of that.
    weight_decay: float = 0.0,  # Decoupled, and times the learning rate.
) -> keras.optimizers.Optimizer:
    """Keras's Adam, with decoupled weight decay. The agent sets its learning rate before each step."""
    check_number("adam.weight_decay", weight_decay)
    check_number("adam.beta_1", beta_1, high=0.999999)
    check_number("adam.beta_2", beta_2, high=0.999999)
    check_positive("adam.epsilon", epsilon)
    return keras.optimizers.Adam(
        beta_1=beta_1, beta_2=beta_2, epsilon=epsilon, weight_decay=weight_decay or None
    )


@gin.register
def sgd(
    momentum: float = 0.0,  # The share of the last step that carries over.
) -> keras.optimizers.Optimizer:
    """Plain gradient descent."""
    check_number("sgd.momentum", momentum, high=1)
    return keras.optimizers.SGD(momentum=float(momentum))


class Descent:
    """One optimizer over some weights."""

    def __init__(
        self, optimizer: keras.optimizers.Optimizer, weights: Sequence[Any], clip: ClipGradients
    ) -> None:
        optimizer.build(weights)
        self.variables: list[tf.Variable] = [variable.value for variable in optimizer.variables]
        self._optimizer, self._weights, self._clip = optimizer, weights, clip
        # XLA fuses Adam's dozen passes over each weight into one.
        compiles = getattr(optimizer, "supports_jit", True)
        self._apply = tf.function(self._clip_and_apply, jit_compile=compiles, autograph=False)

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

    def settle(self, losses_were_finite: bool) -> bool:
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
