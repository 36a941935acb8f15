"""Converts a SavedModel for LiteRT, and checks the result against it."""

import logging
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from ..core.actions import ActionSpec
from ..core.errors import SparringError
from ..core.quiet import held_stderr
from ..core.records import Arrays
from .agreement import TOLERANCE, Agreement, compared, required_alike
from .light import LightModel
from .loader import SavedModel
from .manifest import RUNTIME_FILE, Manifest

FILE_NAME = "model.tflite"
_MOST_VALUE_ERROR = 0.005  # For a quantised model that only values positions, and so has no best move.


class Conversion(NamedTuple):
    weights: str  # Their type.
    size: int  # Bytes.
    agreement: Agreement


def write_tflite(
    folder: Path, spec: ActionSpec, inputs: Arrays, expected: Arrays, quantize: bool
) -> Conversion:
    """Adds the model to a SavedModel's folder. Quantised weights get 8 bits or, if those change moves, 16."""
    most_error = TOLERANCE if not quantize else np.inf if "action" in expected else _MOST_VALUE_ERROR
    for weights in ("int8", "float16") if quantize else ("float32",):
        with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
            model = _convert(folder, weights)
            outputs = Interpreter(model_content=model).get_signature_runner()(**inputs)
        if (agreement := compared(spec, outputs, expected)).is_within(most_error):
            (folder / FILE_NAME).write_bytes(model)
            return Conversion(weights, len(model), agreement)
        logging.getLogger("sparring").info("With %s weights: %s", weights, agreement)
    raise SparringError("The TFLite model does not answer as the SavedModel does, so nothing was exported.")


def write_runtime(
    folder: Path, manifest: Manifest, saved: SavedModel, inputs: Arrays, expected: Arrays
) -> bool:
    """Adds the file that Sparring itself runs, unless LiteRT cannot answer as the SavedModel does."""
    path = folder / RUNTIME_FILE
    try:
        with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
            path.write_bytes(_convert(folder, "float32"))
            light = LightModel(path, manifest.inputs, saved.signatures)
            required_alike("LiteRT", manifest.encoding.action, light, inputs, expected)
    except (SparringError, RuntimeError, ValueError) as error:
        path.unlink(missing_ok=True)
        reason = " ".join(str(error).split())
        logging.getLogger("sparring").warning("This bot will start slowly, through TensorFlow. %s", reason)
        return False
    return True


def converted_function(function: Any) -> bytes:
    """Of a concrete function with no variables."""
    with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
        return _run(tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module()))


def _convert(folder: Path, weights: str) -> bytes:
    converter: Any = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    if weights != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if weights == "float16":
        converter.target_spec.supported_types = [tf.float16]
    return _run(converter)


def _run(converter: Any) -> bytes:
    try:
        return converter.convert()
    except Exception as error:  # The converter's own error class is private.
        raise SparringError(f"TFLite cannot hold this network: {str(error)[-600:]}") from None
