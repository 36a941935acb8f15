"""Reads a request's nested lists into arrays, and says what is wrong with those that do not fit."""

from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..core.errors import SparringError
from ..core.specs import ArraySpec

_LISTS = {list, tuple, np.ndarray}
_MOST_AXES = 8  # That a message shows.


def read_array(name: str, value: Any, spec: ArraySpec) -> np.ndarray:
    """One row. Any kind of number will do, if the spec's type holds it exactly."""
    if value is None:
        raise SparringError(f'The request has no "{name}".')
    return read_rows(name, [value], spec, strict=False)


def read_rows(name: str, rows: list[Any], spec: ArraySpec, *, strict: bool) -> np.ndarray:
    """If `strict`, as TensorFlow Serving is, 1 is no bool and 1.0 is no whole number."""
    entries = _flattened(name, rows, spec.shape)
    kinds, wanted = set(map(type, entries)), np.dtype(spec.dtype).kind
    if not all(issubclass(kind, Real | np.bool_) for kind in kinds):
        raise _misshapen(name, rows[0], spec.shape)
    if strict and not kinds <= {"b": {bool}, "f": {int, float}}.get(wanted, {int}):
        what = {"b": "true and false", "f": "numbers"}.get(wanted, "whole numbers")
        raise SparringError(f'"{name}" may hold only {what}.')
    array = _converted(entries, spec.dtype, all(issubclass(kind, Integral) for kind in kinds))
    if array is None:
        raise SparringError(f'"{name}" holds a value that is not a finite {spec.dtype}.')
    if spec.binary and array.max() > 1:
        raise SparringError(f'"{name}" may hold only 0 and 1.')
    flat = array.reshape(len(rows), -1)
    if spec.counts and ((flat < spec.starts) | (flat - spec.starts >= spec.counts)).any():
        raise SparringError(f'"{name}" holds a category that the game does not have.')
    return array.reshape(len(rows), *spec.shape)


def _flattened(name: str, rows: list[Any], shape: tuple[int, ...]) -> list[Any]:
    entries = rows
    for side in shape:
        if np.ndarray in (kinds := set(map(type, entries))):
            entries = [each.tolist() if isinstance(each, np.ndarray) else each for each in entries]
            kinds = set(map(type, entries))
        if not kinds <= _LISTS or set(map(len, entries)) != {side}:
            raise _misshapen(name, rows[0], shape)
        entries = entries[0] if len(entries) == 1 else list(chain.from_iterable(entries))
    return entries if shape else [each[()] if isinstance(each, np.ndarray) else each for each in entries]


def _converted(entries: list[Any], dtype: str, all_whole: bool) -> np.ndarray | None:
    try:
        if all_whole and dtype in ("uint8", "bool"):  # Several times as quick, for wide masks and pixels.
            array = np.frombuffer(bytearray(entries), np.uint8)
            return array.view(dtype) if dtype == "uint8" or array.max() <= 1 else None
        given = np.array(entries, np.int64 if all_whole and "int" in dtype else np.float64)
    except (OverflowError, ValueError):
        return None
    with np.errstate(all="ignore"):
        array = given.astype(dtype)
    return array if (np.isfinite(array) if array.dtype.kind == "f" else array == given).all() else None


def _misshapen(name: str, row: Any, shape: tuple[int, ...]) -> SparringError:
    given, row = [], row.tolist() if isinstance(row, np.ndarray) else row
    while isinstance(row, list | tuple) and len(given) < _MOST_AXES:
        given.append(len(row))
        row = row[0] if len(row) else 0
    if tuple(given) != shape and isinstance(row, Real | np.bool_):
        return SparringError(f'"{name}" must have shape {list(shape)}, not {given}.')
    return SparringError(f'"{name}" must be an array of numbers, of shape {list(shape)}.')
