"""TensorFlow Serving's `:predict` bodies, in row and column form. We accept nothing that it would refuse."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from starlette.exceptions import HTTPException

from ...core.errors import SparringError
from ...core.records import Arrays
from ..arrays import read_rows
from ..manifest import Manifest
from .batching import MOST_ROWS

_SIGNATURE = "serving_default"


class Prediction(NamedTuple):
    rows: Arrays
    size: int
    by_row: bool


def read_prediction(body: Any, manifest: Manifest) -> Prediction:
    if not isinstance(body, dict) or ("instances" in body) == ("inputs" in body):
        raise SparringError('The body must be an object with either "instances" or "inputs".')
    if body.get("signature_name", "") not in ("", _SIGNATURE):
        raise SparringError(f'The only "signature_name" is "{_SIGNATURE}".')
    specs, by_row = manifest.inputs, "instances" in body
    columns = _columns(body["instances"] if by_row else body["inputs"], by_row, list(specs))
    counts = {len(column) if isinstance(column, list) else 0 for column in columns.values()}
    if len(counts) > 1 or not (count := counts.pop()):
        raise SparringError("Each input must be a list of the same number of rows, at least one.")
    check_rows(count)
    rows = {name: read_rows(name, columns[name], spec, strict=True) for name, spec in specs.items()}
    if "legal_mask" in rows and not manifest.encoding.action.count_legal(rows["legal_mask"]).all():
        raise SparringError('"legal_mask" allows no action.')
    return Prediction(rows, count, by_row)


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise HTTPException(413, f"A request may hold at most {MOST_ROWS:,} positions, not {count:,}.")


def predict_all(
    model: Callable[[Arrays], Arrays], requests: list[Prediction]
) -> list[dict[str, Any] | bytes]:
    outputs = model(
        {name: np.concatenate([each.rows[name] for each in requests]) for name in requests[0].rows}
    )
    answers, first = [], 0
    for request in requests:
        own = {name: array[first : first + request.size] for name, array in outputs.items()}
        if request.by_row:
            answers.append(
                {"predictions": [{name: own[name][row] for name in own} for row in range(request.size)]}
            )
        else:
            answers.append({"outputs": own})
        first += request.size
    if all(np.isfinite(array).all() for array in outputs.values()):
        return answers
    # orjson would write null. Python, like TensorFlow Serving, writes NaN, Infinity and -Infinity.
    return [json.dumps(each, default=lambda array: array.tolist()).encode() for each in answers]


def _columns(given: Any, by_row: bool, names: list[str]) -> dict[str, Any]:
    """Each input's rows. A model's only input need not be named."""
    if by_row and not isinstance(given, list):
        raise SparringError('"instances" must be a list.')
    objects: list[Any] = given if by_row else [given]
    wanted = set(names)
    if len(names) == 1 and not any(isinstance(each, dict) for each in objects[:1]):
        return {names[0]: given}
    if not all(isinstance(each, dict) and each.keys() == wanted for each in objects):
        where = 'Each of "instances"' if by_row else '"inputs"'
        raise SparringError(f"{where} must be an object with exactly these keys: {', '.join(names)}.")
    return {name: [each[name] for each in objects] if by_row else objects[0][name] for name in names}
