"""Converts a SavedModel for LiteRT, and checks the result against it."""

import logging
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ..core.actions import ILLEGAL, ActionSpec, Continuous
from ..core.errors import SparringError, import_extra
from ..core.quiet import held_stderr
from ..core.records import Arrays

FILE_NAME = "model.tflite"
TOLERANCE, LEAST_AGREEMENT = 1e-4, 0.98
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
    litert = import_extra("ai_edge_litert.interpreter", "tflite")
    for weights in ("int8", "float16") if quantize else ("float32",):
        with held_stderr(shown_on_failure=False), warnings.catch_warnings(action="ignore"):
            model = _convert(folder, weights)
            outputs = litert.Interpreter(model_content=model).get_signature_runner()(**inputs)
        agreement = _agreement(spec, outputs["action"], expected["action"])
        error = max(_error(outputs[name], array) for name, array in expected.items() if name != "action")
        if agreement >= LEAST_AGREEMENT and (quantize or error <= TOLERANCE):
            (folder / FILE_NAME).write_bytes(model)
            return Conversion(weights, len(model), len(expected["action"]), agreement, error)
        problem = (
            f"With {weights} weights, {agreement:.1%} of best moves stay, and outputs differ by {error:.1e}."
        )
        logging.getLogger("sparring").info(problem)
    raise SparringError("The TFLite model does not answer as the SavedModel does, so nothing was exported.")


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
