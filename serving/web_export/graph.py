"""Rewrites a TFLite model as the list of steps that `package/graph.js` runs."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

_OPS = {number: name for name, number in vars(schema.BuiltinOperator).items() if name.isupper()}
_TYPES = {number: name.lower() for name, number in vars(schema.TensorType).items() if name.isupper()}
_ACTIVATIONS = {
    number: name for name, number in vars(schema.ActivationFunctionType).items() if name.isupper()
}
_STORED = {"float32": "<f4", "uint8": "u1", "bool": "u1"}  # All other types are whole numbers.
_UNUSED_OPTIONS = {
    "fusedActivationFunction",
    "inDataType",
    "outDataType",
    "outputType",
    "outType",
    "newShape",
}


class Weights:
    """The constants of all graphs, end to end."""

    def __init__(self) -> None:
        self.content = bytearray()

    def add(self, array: np.ndarray) -> dict[str, Any]:
        own = stored(array)
        self.content += bytes(-len(self.content) % 4)
        self.content += own.tobytes()
        return {"shape": array.shape, "type": own.dtype.name, "at": len(self.content) - own.nbytes}


def stored(array: np.ndarray) -> np.ndarray:
    """In the type of the typed array that holds it in JavaScript."""
    return np.ascontiguousarray(array, _STORED.get(array.dtype.name, "<i4"))


def graph_of(content: bytes, weights: Weights) -> dict[str, Any]:
    """A step is [op, inputs, outputs, options]. Tensors are numbered, and -1 is an input that is left out."""
    model: Any = schema.ModelT.InitFromPackedBuf(content)
    (signature,), steps, constants = model.signatureDefs, [], {}
    graph = model.subgraphs[signature.subgraphIndex]
    spare = len(graph.tensors)
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        op, inputs = _OPS[max(code.builtinCode, code.deprecatedBuiltinCode)], operator.inputs.tolist()
        outputs, given = operator.outputs.tolist(), vars(operator.builtinOptions or schema.AbsOptionsT())
        options: dict[str, Any] = {
            name: value for name, value in given.items() if name not in _UNUSED_OPTIONS
        }
        options = {name: np.asarray(value).tolist() for name, value in options.items() if np.any(value)}
        if op == "CAST":
            options = {"to": _TYPES[graph.tensors[outputs[0]].type]}
        for place, index in enumerate(inputs):
            if index >= 0 and (array := _constant(model, graph.tensors[index])) is not None:
                if op == "FULLY_CONNECTED" and place == 1:  # By input, so that a zero skips a whole row.
                    array, inputs[1], options["byInput"], spare = array.T, spare, True, spare + 1
                constants[inputs[place]] = constants.get(inputs[place]) or weights.add(array)
        steps.append([op, inputs, outputs, options])
        if activation := given.get("fusedActivationFunction"):
            steps.append([_ACTIVATIONS[activation], outputs, outputs, {}])
    inputs = {
        each.name.decode(): {
            "tensor": each.tensorIndex,
            "shape": graph.tensors[each.tensorIndex].shape.tolist()[1:],
            "type": _TYPES[graph.tensors[each.tensorIndex].type],
        }
        for each in signature.inputs
    }
    outputs = {each.name.decode(): each.tensorIndex for each in signature.outputs}
    return {"inputs": inputs, "outputs": outputs, "constants": constants, "steps": steps}


def _constant(model: Any, tensor: Any) -> np.ndarray | None:
    data, shape = model.buffers[tensor.buffer].data, () if tensor.shape is None else tensor.shape
    if data is None and 0 not in shape:
        return None
    return np.frombuffer(b"" if data is None else data.tobytes(), _TYPES[tensor.type]).reshape(shape)
