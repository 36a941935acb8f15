"""Loads a SavedModel, unless its graphs could do more than compute."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.json_format import MessageToDict
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import op_def_registry  # Private, and used nowhere else. A test watches it.

from ..core.errors import SparringError
from ..core.records import Arrays, Weights, take
from ..networks.graphs import fewest_rows

# An op that touches files or runs Python is stateful, takes a string (a file's name), or is in _REFUSED.
_HARMLESS_STATEFUL = {"If", "ReadVariableOp", "ResourceGather", "StatefulPartitionedCall", "While"}
_REFUSED = {"ImmutableConst", "PyFuncStateless"}


class SavedModel:
    """A `serving_default` signature as a function of NumPy arrays."""

    def __init__(self, folder: Path) -> None:
        path = folder / "saved_model.pb"
        meta_graphs = saved_model_pb2.SavedModel.FromString(path.read_bytes()).meta_graphs
        _refuse_side_effects(path, meta_graphs)
        self.signatures = {  # As TensorFlow Serving's metadata has them.
            name: MessageToDict(
                each, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
            )
            for name, each in meta_graphs[0].signature_def.items()
        }
        self._loaded: Any = tf.saved_model.load(str(folder))  # The signature does not keep its weights alive.
        self.function = self._loaded.signatures["serving_default"]
        self._fewest_rows = fewest_rows(self.function.variables)

    def __call__(self, inputs: Arrays) -> Arrays:
        count = len(next(iter(inputs.values())))
        if 0 < count < self._fewest_rows:
            inputs = take(inputs, np.arange(self._fewest_rows) % count)
        return {name: tensor.numpy()[:count] for name, tensor in self.function(**inputs).items()}

    def weights(self) -> Weights:
        """Its model's `stored_variables`."""
        return [variable.numpy() for variable in self._loaded.weights]


def _refuse_side_effects(path: Path, meta_graphs: Any) -> None:
    for meta_graph in meta_graphs:
        library = {function.signature.name: function for function in meta_graph.graph_def.library.function}
        # The functions that save and restore the weights are not among these.
        pending, seen = list(meta_graph.object_graph_def.concrete_functions), set()
        if not pending:
            raise SparringError(f"{path} was not written by TensorFlow 2, so it cannot be checked.")
        while pending:
            name = pending.pop()
            if name not in seen:
                seen.add(name)
                for node in library[name].node_def:
                    if node.op not in library and not _only_computes(node.op):
                        raise SparringError(
                            f"{path} is refused: it holds the op {node.op}, which no bot needs."
                        )
                    pending.extend(called for called in _mentioned_functions(node) if called in library)


def _only_computes(op: str) -> bool:
    definition = op_def_registry.get(op)
    if definition is None or op in _REFUSED:
        return False
    takes_text = any(argument.type == tf.string.as_datatype_enum for argument in definition.input_arg)
    return op in _HARMLESS_STATEFUL or not (definition.is_stateful or takes_text)


def _mentioned_functions(node: Any) -> Iterator[str]:
    yield node.op
    for value in node.attr.values():
        yield value.func.name
        yield from (function.name for function in value.list.func)
