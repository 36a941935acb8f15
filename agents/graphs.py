"""Calls from NumPy into TensorFlow graphs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.masks import list_legal
from ..core.records import Rows, take


class Graph:
    """A `tf.function` from named arrays to named arrays, traced once for any number of rows."""

    def __init__(self, function: Callable[[dict[str, tf.Tensor]], dict[str, tf.Tensor]]) -> None:
        self._function = function
        self._concrete: Any = None
        self._names: list[str] = []

    def __call__(self, arrays: Rows) -> Rows:
        if self._concrete is None:
            self._trace(arrays)
        outputs = self._concrete(*[arrays[name] for name in self._names])
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    def _trace(self, arrays: Rows) -> None:
        self._names = list(arrays)
        specs = [tf.TensorSpec((None, *array.shape[1:]), array.dtype) for array in arrays.values()]

        def positional(*tensors: tf.Tensor) -> dict[str, tf.Tensor]:
            return self._function(dict(zip(self._names, tensors, strict=True)))

        self._concrete = tf.function(positional, autograph=False).get_concrete_function(*specs)


def network_inputs(rows: Rows, index: np.ndarray | None = None) -> Rows:
    """The rows at `index` (or all), with their mask as a list of legal moves: far less to copy and scan."""
    inputs = {name: array for name, array in rows.items() if name != "legal_mask"}
    if index is not None:
        inputs = take(inputs, index)
    if "legal_mask" in rows:
        mask = rows["legal_mask"]
        inputs["legal_moves"] = list_legal(mask, np.arange(len(mask)) if index is None else index)
    return inputs


def served_inputs(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """`network_inputs` in plain TensorFlow ops, for exports."""
    converted = dict(inputs)
    if "legal_mask" in converted:
        converted["legal_moves"] = tf.cast(tf.where(converted.pop("legal_mask")), tf.int32)
    return converted
