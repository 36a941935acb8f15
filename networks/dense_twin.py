"""A plain dense network's forward pass in numba, with a copy of its weights."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from ..core import dense
from ..core.records import Arrays
from .graphs import Graph
from .layers import MLP, Chain
from .moments import CLIP, VARIANCE_FLOOR
from .network import Branches, Network
from .observations import ObservationReader, PartReader, one_hot_columns


class DenseTwin:
    """Call `refresh` after the network's weights change. A test holds its outputs equal to Keras's."""

    def __init__(self, network: Network, branches: Branches, stacks: Sequence[list[Any]]) -> None:
        self._network, self._parts = network, [_Part(each) for each in network.reader.parts]
        self._layers = [np.array([_describe(each) for each in stack], np.int64) for stack in stacks]
        self.num_weights = sum(each.count_params() for stack in stacks for each in stack)

        def read(_: Any) -> dict[str, tf.Tensor]:
            arrays = {f"stack_{index}": _flat(stack) for index, stack in enumerate(stacks) if stack}
            for part in network.reader.parts:
                if part.moments:
                    factor = tf.math.rsqrt(part.moments.variance + VARIANCE_FLOOR)
                    arrays[part.input_name] = tf.stack([part.moments.mean.value, factor])
            if branches.log_scale is not None:
                arrays["log_scale"] = tf.identity(branches.log_scale.value)
            return arrays

        self._read, self._weights = Graph(read), {}

    @classmethod
    def of(cls, network: Network) -> Self | None:
        """None unless all of the network is flat inputs and ordinary dense layers."""
        branches, reader = network.branches(), network.reader
        if branches is None or type(reader) is not ObservationReader:
            return None
        stacks = [_unchained(each) for each in branches[:3]]
        is_flat = not reader.stacks and all(part.picture is None for part in reader.parts)
        is_dense = all(_is_plain(layer) for stack in stacks for layer in stack)
        return cls(network, branches, stacks) if is_flat and is_dense else None

    def refresh(self) -> None:
        self._weights = self._read({})

    def __call__(self, rows: Arrays) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        """Unmasked (R, K) scores, (R, V) values, and the (K,) log scales of a Gaussian policy."""
        parts = [part(rows[part.name], self._weights.get(part.name)) for part in self._parts]
        features = self._run(0, parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1))
        scores, values = self._run(1, features), None
        if self._network.wants_critic_view:
            view = rows["critic_view"] * np.float32(self._network.view_scale)
            features = np.concatenate([features, view], axis=1, dtype=np.float32)
        if len(self._layers[2]):
            values = self._run(2, features)
        return *self._network.finish(scores, values), self._weights.get("log_scale")

    def _run(self, stack: int, features: np.ndarray) -> np.ndarray:
        layers = self._layers[stack]
        return dense.forward(layers, self._weights[f"stack_{stack}"], features) if len(layers) else features


class _Part:
    """`PartReader` in NumPy."""

    def __init__(self, reader: PartReader) -> None:
        self.name, self._spec = reader.input_name, reader.spec
        self._one_hot = one_hot_columns(reader.spec) if reader.spec.counts else None

    def __call__(self, array: np.ndarray, moments: np.ndarray | None) -> np.ndarray:
        flat = array.reshape(len(array), -1)
        if self._one_hot:
            entry, category = self._one_hot
            return (flat.take(entry, axis=1) == category).astype(np.float32)
        features = flat.astype(np.float32, order="C")
        if self._spec.logarithmic:
            features = np.log1p(np.maximum(features, 0))
        if self._spec.divisor != 1:
            features *= 1 / self._spec.divisor
        if moments is not None:
            dense.standardize(features, moments, CLIP)
        return features


def _unchained(layers: Sequence[Any]) -> list[Any]:
    """A subclass of ours may compute anything, so only exact types count, here and below."""
    return [
        inner
        for layer in layers
        for inner in (_unchained(layer.stack) if type(layer) in (Chain, MLP) else [layer])
    ]


def _is_plain(layer: Any) -> bool:
    return (
        type(layer) is keras.layers.Dense
        and layer.dtype_policy.name == "float32"
        and layer.activation in map(keras.activations.get, dense.ACTIVATIONS)
    )


def _describe(layer: Any) -> tuple[int, int, int]:
    activations = [keras.activations.get(name) for name in dense.ACTIVATIONS]
    return layer.kernel.shape[0], layer.units, activations.index(layer.activation)


def _flat(stack: Sequence[Any]) -> tf.Tensor:
    pairs = [(each.kernel, each.bias if each.use_bias else tf.zeros(each.units)) for each in stack]
    return tf.concat([tf.reshape(weights, [-1]) for pair in pairs for weights in pair], axis=0)
