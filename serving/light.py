"""Runs an export's runtime file with LiteRT, which starts far sooner than TensorFlow."""

import struct
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from ..core.errors import SparringError
from ..core.files import DamagedError
from ..core.quiet import held_stderr
from ..core.records import Arrays
from ..core.specs import ArraySpec
from ..core.workers import usable_cores

# These call code from outside LiteRT's own kernels. TensorFlow's file and Python ops convert to CUSTOM.
_REFUSED = {
    getattr(schema.BuiltinOperator, name): name for name in ("CUSTOM", "DELEGATE", "STABLEHLO_CUSTOM_CALL")
}
# A batch is shared among threads only if each gets this many rows, or this many bytes of input.
_ROWS_PER_THREAD, _BYTES_PER_THREAD = 64, 1 << 17


class LightModel:
    """A `serving_default` signature as a function of NumPy arrays, for any number of threads at once."""

    def __init__(
        self,
        path: Path,
        inputs: Mapping[str, ArraySpec],
        signatures: Mapping[str, Any],
        threads: int | None = None,
    ) -> None:
        self.signatures, self._inputs = signatures, inputs
        self._threads = threads or usable_cores()
        self._helpers = ThreadPoolExecutor(self._threads)
        self._idle: SimpleQueue[Any] = SimpleQueue()  # An interpreter serves one call at a time.
        try:
            self._content = path.read_bytes()
            _refuse_side_effects(path, self._content)
            with held_stderr(shown_on_failure=False):  # A process's first one announces XNNPACK.
                runner = self._new_runner()
            _check_signature(runner, inputs, signatures["serving_default"])
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, struct.error) as error:
            reason = " ".join(str(error).split()).rstrip(".")
            raise DamagedError(f"{path} is damaged, or needs a newer ai-edge-litert: {reason}.") from None
        self._idle.put(runner)

    def __call__(self, inputs: Arrays) -> Arrays:
        arrays = {name: np.ascontiguousarray(inputs[name], spec.dtype) for name, spec in self._inputs.items()}
        rows = len(next(iter(arrays.values())))
        for name, array in arrays.items():  # LiteRT would resize its graph to any shape.
            if array.shape != (shape := (rows, *self._inputs[name].shape)):
                raise SparringError(f"{name} must have the shape {shape}, not {array.shape}.")
        if not rows:  # Some kernels refuse an empty batch.
            ones = {name: np.ones((1, *array.shape[1:]), array.dtype) for name, array in arrays.items()}
            return {name: array[:0] for name, array in self._run(ones).items()}
        size = sum(array.nbytes for array in arrays.values())
        count = min(self._threads, rows, max(rows // _ROWS_PER_THREAD, size // _BYTES_PER_THREAD))
        if count < 2:
            return self._run(arrays)
        first, *rest = (
            {name: array[rows * part // count : rows * (part + 1) // count] for name, array in arrays.items()}
            for part in range(count)
        )
        others = self._helpers.map(self._run, rest)
        parts = [self._run(first), *others]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _run(self, inputs: Arrays) -> Arrays:
        try:
            runner = self._idle.get_nowait()
        except Empty:
            runner = self._new_runner()
        outputs = runner(**inputs)  # These are copies. A runner that raises is not used again.
        self._idle.put(runner)
        return outputs

    def _new_runner(self) -> Any:
        interpreter = Interpreter(model_content=self._content)
        interpreter.allocate_tensors()
        return interpreter.get_signature_runner("serving_default")


def _refuse_side_effects(path: Path, content: bytes) -> None:
    if not schema.Model.ModelBufferHasIdentifier(content, 0):
        raise ValueError("it is no TFLite model")
    model: Any = schema.Model.GetRootAs(content)
    for code in map(model.OperatorCodes, range(model.OperatorCodesLength())):
        if kind := _REFUSED.get(max(code.BuiltinCode(), code.DeprecatedBuiltinCode())):
            op = (code.CustomCode() or b"").decode(errors="replace") or kind
            raise SparringError(f"{path} is refused: it holds the op {op}, which no bot needs.")
    if model.ExternalBuffersLength():
        raise SparringError(f"{path} is refused: it reads weights from other files, which no bot needs.")


def _check_signature(runner: Any, inputs: Mapping[str, ArraySpec], signature: Mapping[str, Any]) -> None:
    taken = {
        name: (tuple(each["shape"][1:]), np.dtype(each["dtype"]))
        for name, each in runner.get_input_details().items()
    }
    wanted = {name: (tuple(spec.shape), np.dtype(spec.dtype)) for name, spec in inputs.items()}
    if taken != wanted or set(runner.get_output_details()) != set(signature["outputs"]):
        raise ValueError("its inputs and outputs are not the manifest's")
