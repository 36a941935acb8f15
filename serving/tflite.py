"""Converts a SavedModel for LiteRT, and checks the result against it."""

import logging
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from ..core.actions import ActionSpec, Continuous
from ..core.errors import SparringError
from ..core.quiet import held_stderr
from ..core.records import Arrays
from ..core.sampling import ILLEGAL
from .light import LightModel
from .manifest import RUNTIME_FILE, Manifest, Signature

FILE_NAME = "model.tflite"
TOLERANCE, LEAST_AGREEMENT = 1e-4, 0.98
_MOST_VALUE_ERROR = 0.005  # For a quantised model that only values positions, and so has no best move.
_CLOSE_ENOUGH = 0.05  # Two real actions count as one if they differ by this share of half their range.


class Conversion(NamedTuple):
    weights: str  # Their type.
    size: int  # Bytes.
    positions: int
    agreement: float  # The share of positions with the SavedModel's best move.
    error: float  # The largest in any other output, as a share of that output's size where it is above 1.


def write_tflite(
    folder: Path, spec: ActionSpec, inputs: Arrays, expected: Arrays, quantize: bool
) -> Conversion:
    """Adds the model to a SavedModel's folder. Quantised weights get 8 bits or, if those change moves, 16."""
    most_error = TOLERANCE if not quantize else np.inf if "action" in expected else _MOST_VALUE_ERROR
    for weights in ("int8", "float16") if quantize else ("float32",):
        with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
            model = _convert(folder, weights)
            outputs = Interpreter(model_content=model).get_signature_runner()(**inputs)
        agreement, error = _compare(spec, outputs, expected)
        if agreement >= LEAST_AGREEMENT and error <= most_error:
            (folder / FILE_NAME).write_bytes(model)
            return Conversion(weights, len(model), len(expected["value"]), agreement, error)
        problem = (
            f"With {weights} weights, {agreement:.1%} of best moves stay, and outputs differ by {error:.1e}."
        )
        logging.getLogger("sparring").info(problem)
    raise SparringError("The TFLite model does not answer as the SavedModel does, so nothing was exported.")


def write_runtime(folder: Path, manifest: Manifest, saved: Signature, inputs: Arrays) -> bool:
    """Adds the file that Sparring itself runs, unless LiteRT cannot answer as the SavedModel does."""
    path = folder / RUNTIME_FILE
    try:
        with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
            path.write_bytes(_convert(folder, "float32"))
            light = LightModel(path, manifest.inputs, saved.signatures)
            # A converted graph may suit only one size of batch, or keep something from the call before.
            for rows in (slice(None), slice(-1, None), slice(2)):
                batch = {name: array[rows] for name, array in inputs.items()}
                _require_alike(manifest.encoding.action, light(batch), saved(batch))
    except (SparringError, RuntimeError, ValueError) as error:
        path.unlink(missing_ok=True)
        reason = " ".join(str(error).split())
        logging.getLogger("sparring").warning("This bot will start slowly, through TensorFlow. %s", reason)
        return False
    return True


def _require_alike(spec: ActionSpec, outputs: Arrays, expected: Arrays) -> None:
    if any((outputs[name].shape, outputs[name].dtype) != (a.shape, a.dtype) for name, a in expected.items()):
        raise SparringError("With LiteRT, its outputs have other shapes or types.")
    agreement, error = _compare(spec, outputs, expected)
    if not (agreement >= LEAST_AGREEMENT and error <= TOLERANCE):
        raise SparringError(
            f"With LiteRT, {agreement:.1%} of best moves stay, and outputs differ by {error:.1e}."
        )


def _compare(spec: ActionSpec, outputs: Arrays, expected: Arrays) -> tuple[float, float]:
    """A `Conversion`'s agreement and error."""
    errors = [_error(outputs[name], array) for name, array in expected.items() if name != "action"]
    agreement = _agreement(spec, outputs["action"], expected["action"]) if "action" in expected else 1.0
    return agreement, float(np.max(errors))  # It keeps a NaN.


def _convert(folder: Path, weights: str) -> bytes:
    converter: Any = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    if weights != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if weights == "float16":
        converter.target_spec.supported_types = [tf.float16]
    try:
        return converter.convert()
    except Exception as error:  # The converter's own error class is private.
        raise SparringError(f"TFLite cannot hold this network: {str(error)[-600:]}") from None


def _agreement(spec: ActionSpec, actual: np.ndarray, expected: np.ndarray) -> float:
    allowed = _CLOSE_ENOUGH * spec.middle_and_reach[1] if isinstance(spec, Continuous) else 0
    return float((abs(actual - expected).reshape(len(expected), -1) <= allowed).all(axis=1).mean())


def _error(actual: np.ndarray, expected: np.ndarray) -> float:
    usual = expected > ILLEGAL / 10
    return float(
        abs(actual - expected).max(where=usual, initial=0) / abs(expected).max(where=usual, initial=1)
    )
