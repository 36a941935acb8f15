"""Runs a stack of dense layers in numba. For a few rows, a call into TensorFlow costs more than the maths.

A stack is two arrays. `layers` (L, 3) int64 gives each layer's inputs, outputs and place in ACTIVATIONS.
`weights` (W,) float32 holds each layer's (inputs, outputs) kernel and then its biases.
"""

import numpy as np

from .compiling import njit

ACTIVATIONS = ("linear", "relu", "leaky_relu", "tanh", "elu", "silu")
_LINEAR, _RELU, _LEAKY_RELU, _TANH, _ELU, _SILU = range(len(ACTIVATIONS))
_LEAK = np.float32(0.2)  # Keras's slope below 0.
_FUSED = {"contract"}  # Multiplies and adds at once. Full fastmath would lose NaN, which training must see.


@njit(cache=True, nogil=True)
def forward(layers: np.ndarray, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(R, I) float32 -> (R, O). It needs at least one layer."""
    outputs = np.empty((len(inputs), layers[-1, 1]), np.float32)
    scratch, places = workspace(layers)
    for row in range(len(inputs)):
        result = forward_row(layers, weights, inputs[row], scratch, places)
        for unit in range(len(result)):
            outputs[row, unit] = result[unit]
    return outputs


@njit(cache=True, nogil=True)
def standardize(inputs: np.ndarray, moments: np.ndarray, limit: float) -> None:
    """(R, I) inputs become (x - moments[0]) * moments[1], within `limit`, in place."""
    for row in range(len(inputs)):
        for place in range(inputs.shape[1]):
            x = (inputs[row, place] - moments[0, place]) * moments[1, place]
            inputs[row, place] = limit if x > limit else -limit if x < -limit else x


@njit(cache=True, nogil=True)
def workspace(layers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scratch arrays that `forward_row` needs."""
    widest = 0
    for layer in layers:
        widest = max(widest, layer[0], layer[1])
    return np.empty((2, widest), np.float32), np.empty(widest, np.int64)


@njit(cache=True, nogil=True)
def forward_row(
    layers: np.ndarray, weights: np.ndarray, features: np.ndarray, scratch: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """One row, for compiled callers. It allocates nothing, so the result is a view of `scratch`."""
    start = 0
    for index in range(len(layers)):
        inputs, width = layers[index, 0], layers[index, 1]
        result = scratch[index % 2, :width]
        affine(weights[start : start + (inputs + 1) * width], features, result, places)
        _activate(result, layers[index, 2])
        features, start = result, start + (inputs + 1) * width
    return features


@njit(cache=True, nogil=True, fastmath=_FUSED)
def affine(weights: np.ndarray, features: np.ndarray, result: np.ndarray, places: np.ndarray) -> None:
    """Skips inputs that are 0, as most flags and ReLU outputs are, and takes the rest four at a time."""
    width, count = len(result), 0
    for place in range(len(features)):
        places[count] = place
        count += features[place] != 0
    biases = weights[len(features) * width :]
    for unit in range(width):
        result[unit] = biases[unit]
    for first in range(0, count - 3, 4):
        a, b, c, d = places[first], places[first + 1], places[first + 2], places[first + 3]
        xa, xb, xc, xd = features[a], features[b], features[c], features[d]
        wa, wb, wc, wd = (
            weights[a * width :],
            weights[b * width :],
            weights[c * width :],
            weights[d * width :],
        )
        for unit in range(width):
            result[unit] += xa * wa[unit] + xb * wb[unit] + xc * wc[unit] + xd * wd[unit]
    for rest in range(count - count % 4, count):
        x, row = features[places[rest]], weights[places[rest] * width :]
        for unit in range(width):
            result[unit] += x * row[unit]


@njit(cache=True, nogil=True, fastmath=_FUSED, error_model="numpy")
def _activate(values: np.ndarray, activation: int) -> None:
    zero, half = np.float32(0), np.float32(0.5)
    if activation == _RELU:
        for unit in range(len(values)):
            values[unit] = zero if values[unit] < 0 else values[unit]
    elif activation == _LEAKY_RELU:
        for unit in range(len(values)):
            values[unit] = _LEAK * values[unit] if values[unit] < 0 else values[unit]
    elif activation == _TANH:
        for unit in range(len(values)):
            values[unit] = _tanh(values[unit])
    elif activation == _ELU:
        for unit in range(len(values)):
            values[unit] = np.expm1(values[unit]) if values[unit] < 0 else values[unit]
    elif activation == _SILU:
        for unit in range(len(values)):
            values[unit] *= half + half * _tanh(half * values[unit])


@njit(cache=True, inline="always")
def _tanh(x: np.float32) -> np.float32:
    """Within 1e-6, and ten times as fast as libm's, because a loop over it vectorises.

    Lambert's continued fraction gives t = tanh(x / 2), and tanh(x) = 2t / (1 + t^2).
    """
    f = np.float32
    half = f(0.5) * (f(9) if x > f(9) else f(-9) if x < f(-9) else x)
    square = half * half
    above = half * (f(135135) + square * (f(17325) + square * (f(378) + square)))
    below = f(135135) + square * (f(62370) + square * (f(3150) + square * f(28)))
    return f(2) * above * below / (above * above + below * below)
