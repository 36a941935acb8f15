"""SOAP (Vyas et al. 2024, arXiv 2409.11321): Adam, along the axes in which each matrix's gradients vary.

Inputs such as cards and board cells are strongly correlated, so Adam spends its steps on a few common
patterns. Along these axes, rare patterns are learned as quickly.
"""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from ..core.bounds import Count, NonNegative, Positive
from .optimizers import Decay

_WIDEST = 512  # A wider side of a matrix is not rotated: finding its eigenbasis takes cubic time.


class _Side(NamedTuple):
    """The rows (axis 0) or the columns (axis 1) of a matrix, N of them."""

    axis: int
    covariance: Any  # (N, N): a moving average of G G^T, or of G^T G
    basis: Any  # (N, N): its eigenvectors as last found, in columns


class Soap(keras.optimizers.Optimizer):
    supports_jit = False  # XLA's eigenvectors are slow to compile and to run.

    def __init__(self, beta_1: float, beta_2: float, epsilon: float, period: int, **options: Any) -> None:
        super().__init__(learning_rate=0.001, **options)
        self.beta_1, self.beta_2, self.epsilon, self.period = beta_1, beta_2, epsilon, period

    def build(self, variables: Any) -> None:
        super().build(variables)
        # Keras hands `update_step` either its own variable or TensorFlow's.
        self._places = {id(each): place for place, own in enumerate(variables) for each in (own, own.value)}
        self._means, self._squares, self._sides = [], [], []
        for variable in variables:
            shape: Any = _as_matrix(variable).shape
            self._means.append(self.add_variable(shape))
            self._squares.append(self.add_variable(shape))  # Along the bases.
            self._sides.append(
                [
                    _Side(axis, self.add_variable((size, size)), self.add_variable((size, size), "identity"))
                    for axis, size in enumerate(shape)
                    if len(variable.shape) > 1 and 1 < size <= _WIDEST
                ]
            )

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, gradient = self._places[id(variable)], _as_matrix(gradient)
        mean, square, sides = self._means[index].value, self._squares[index].value, self._sides[index]
        for side in sides:
            product = tf.matmul(gradient, gradient, transpose_a=side.axis == 1, transpose_b=side.axis == 0)
            _update_average(side.covariance.value, product, self.beta_2)
        count: Any = tf.convert_to_tensor(self.iterations) + 1
        if sides:
            tf.cond(count % self.period == 1 % self.period, lambda: _find_bases(sides, square), lambda: None)

        rotated = _rotate(gradient, sides), _rotate(_update_average(mean, gradient, self.beta_1), sides)
        size = tf.sqrt(_update_average(square, tf.square(rotated[0]), self.beta_2))
        time: Any = tf.cast(count, tf.float32)
        unbiased = tf.sqrt(1 - self.beta_2**time) / (1 - self.beta_1**time)
        step = _rotate(rotated[1] / (size + self.epsilon), sides, back=True)
        self.assign_sub(variable, tf.reshape(step, variable.shape) * (learning_rate * unbiased))


def soap(
    beta_1: Decay = 0.9,  # How slowly the mean gradient moves.
    beta_2: Decay = 0.99,  # How slowly its mean square and its covariances move.
    epsilon: Positive = 1e-7,  # Added to the root mean square.
    weight_decay: NonNegative = 0.0,  # Decoupled, and times the learning rate.
    period: Count = 40,  # Gradient steps between updates of the eigenbases.
) -> keras.optimizers.Optimizer:
    """Adam, along the axes in which gradients vary. A step costs as much as a few hundred rows do."""
    return Soap(beta_1, beta_2, epsilon, period, weight_decay=weight_decay or None)


def _as_matrix(weights: Any) -> tf.Tensor:
    """A convolution's kernel gets a row for each of its inputs."""
    return tf.reshape(weights, [-1, weights.shape[-1] if len(weights.shape) else 1])


def _update_average(average: tf.Variable, value: tf.Tensor, decay: float) -> tf.Tensor:
    return average.assign_add((1 - decay) * (value - average))


def _rotate(matrix: tf.Tensor, sides: list[_Side], back: bool = False) -> tf.Tensor:
    for side in sides:
        matrix = _times(matrix, side.basis.value, side.axis, back)
    return matrix


def _times(matrix: Any, basis: Any, axis: int, back: bool = False) -> tf.Tensor:
    if axis == 0:
        return tf.matmul(basis, matrix, transpose_a=not back)
    return tf.matmul(matrix, basis, transpose_b=back)


def _find_bases(sides: list[_Side], square: tf.Variable) -> None:
    """Carries the mean squares over to the new eigenbases, as the variances of independent parts."""
    for side in sides:
        scaled = side.covariance.value / tf.linalg.trace(side.covariance.value)
        finite = tf.where(tf.math.is_finite(scaled), scaled, 0.0)  # Or eigh would raise, before any rollback.
        _, basis = tf.linalg.eigh(finite + 1e-9 * tf.eye(scaled.shape[0]))
        shares = tf.square(tf.matmul(side.basis.value, basis, transpose_a=True))
        square.assign(_times(square, shares, side.axis))
        side.basis.value.assign(basis)
