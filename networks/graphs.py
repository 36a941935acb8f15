"""Calls from NumPy into TensorFlow graphs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.masks import list_legal
from ..core.records import Arrays, take

Batch = dict[str, tf.Tensor]


class Graph:
    """A `tf.function` of one or more dicts of arrays, traced once for any number of rows of one shape."""

    def __init__(self, function: Callable[..., Batch]) -> None:
        self._function = function
        self._calls: dict[tuple[Any, ...], Callable[[Sequence[Arrays]], Arrays]] = {}

    def __call__(self, *shards: Arrays) -> Arrays:
        form = (len(shards), *(array.shape[1:] for array in shards[0].values()))
        if form not in self._calls:
            self._calls[form] = self._trace(shards)
        return self._calls[form](shards)

    def _trace(self, examples: Sequence[Arrays]) -> Callable[[Sequence[Arrays]], Arrays]:
        names = list(examples[0])
        specs = [tf.TensorSpec((None, *array.shape[1:]), array.dtype) for array in examples[0].values()]

        def positional(*tensors: tf.Tensor) -> Batch:
            remaining = iter(tensors)
            return self._function(*({name: next(remaining) for name in names} for _ in examples))

        concrete: Any = tf.function(positional, autograph=False).get_concrete_function(*specs * len(examples))
        output_names, types = sorted(concrete.structured_outputs), [each.dtype for each in concrete.outputs]
        captured, config = concrete.captured_inputs, _config(concrete.graph)

        def call(shards: Sequence[Arrays]) -> Arrays:
            inputs = [shard[name] for shard in shards for name in names]
            if len(shards) > 1:  # Only an ordinary call runs a graph's branches side by side.
                return {name: tensor.numpy() for name, tensor in concrete(*inputs).items()}
            # The raw op skips Python's argument binding, which costs as much as a small network.
            outputs = tf.raw_ops.StatefulPartitionedCall(
                args=inputs + captured, Tout=types, f=concrete, config_proto=config
            )
            return {name: tensor.numpy() for name, tensor in zip(output_names, outputs or [], strict=True)}

        return call


def _config(graph: tf.Graph) -> bytes:
    """Fused oneDNN kernels are compiled anew for each batch size. Only convolutions earn that back."""
    config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
    rewrites = config.graph_options.rewrite_options
    if not any(op.type == "Conv2D" for op in graph.get_operations()):
        rewrites.remapping = rewrites.OFF
    return config.SerializeToString()


def fewest_rows(variables: Sequence[tf.Variable]) -> int:
    """How few rows to give a network. oneDNN can take 100 times as long to convolve one picture as two."""
    return 2 if any(len(each.shape) == 4 for each in variables) else 1


def network_inputs(rows: Arrays, index: np.ndarray | None = None) -> Arrays:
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
