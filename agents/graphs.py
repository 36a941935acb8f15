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
        self._call: Callable[[Rows], Rows] | None = None

    def __call__(self, arrays: Rows) -> Rows:
        self._call = self._call or self._trace(arrays)
        return self._call(arrays)

    def _trace(self, example: Rows) -> Callable[[Rows], Rows]:
        names = list(example)
        specs = [tf.TensorSpec((None, *array.shape[1:]), array.dtype) for array in example.values()]

        def positional(*tensors: tf.Tensor) -> dict[str, tf.Tensor]:
            return self._function(dict(zip(names, tensors, strict=True)))

        concrete: Any = tf.function(positional, autograph=False).get_concrete_function(*specs)
        output_names, types = sorted(concrete.structured_outputs), [each.dtype for each in concrete.outputs]
        captured, config = concrete.captured_inputs, _config(concrete.graph)

        def call(arrays: Rows) -> Rows:
            # The raw op skips Python's argument binding, which costs as much as a small network.
            inputs = [arrays[name] for name in names] + captured
            outputs = (
                tf.raw_ops.StatefulPartitionedCall(args=inputs, Tout=types, f=concrete, config_proto=config)
                or []
            )
            return {name: tensor.numpy() for name, tensor in zip(output_names, outputs, strict=True)}

        return call


def _config(graph: tf.Graph) -> bytes:
    """Fused oneDNN kernels are compiled anew for each batch size. Only convolutions earn that back."""
    config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
    rewrites = config.graph_options.rewrite_options
    if not any(op.type == "Conv2D" for op in graph.get_operations()):
        rewrites.remapping = rewrites.OFF
    return config.SerializeToString()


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
