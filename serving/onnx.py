"""Converts a bot to ONNX, and checks the result with onnxruntime."""

import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf

from ..core.actions import ActionSpec
from ..core.errors import SparringError, import_extra
from ..core.quiet import held_stderr
from ..core.records import Arrays
from .agreement import Agreement, required_alike
from .field_model import Tensors, specs_of

FILE_NAME, FIELDS_FILE = "model.onnx", "fields.onnx"
OPSET = 15  # The newest that Unity's runtime reads.
NEXT_STATE = "next_state"  # ONNX allows no output the name of an input.


class OnnxModel(NamedTuple):
    ops: list[str]
    agreement: Agreement


def write_onnx(
    path: Path, function: Callable[[Tensors], Tensors], spec: ActionSpec, inputs: Arrays, expected: Arrays
) -> OnnxModel:
    convert, runtime = import_extra("tf2onnx.convert", "onnx"), import_extra("onnxruntime", "onnx")
    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    names = {name: NEXT_STATE if name == "state" else name for name in expected}

    def positional(*tensors: Any) -> Tensors:
        outputs = function(dict(zip(inputs, tensors, strict=True)))
        return {names[name]: tensor for name, tensor in outputs.items()}

    try:
        with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
            graph = tf.function(positional, autograph=False)
            model, _ = convert.from_function(graph, list(specs_of(inputs).values()), opset=OPSET)
            for each in (*model.graph.input, *model.graph.output):
                each.type.tensor_type.shape.dim[0].dim_param = "batch"
            session = runtime.InferenceSession(content := model.SerializeToString())
    except Exception as error:  # Neither library has one class for its errors.
        raise SparringError(f"ONNX cannot hold this network: {str(error)[-600:]}") from None

    def run(rows: Arrays) -> Arrays:
        return dict(zip(names, session.run(list(names.values()), rows), strict=True))

    agreement = required_alike(path.name, spec, run, inputs, expected)
    path.write_bytes(content)
    return OnnxModel(sorted({node.op_type for node in model.graph.node}), agreement)
