"""Reads a request's nested lists or a program's arrays, and says what is wrong with those that do not fit."""

from collections.abc import Mapping
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..core.errors import SparringError
from ..core.records import Arrays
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
    return _checked(name, array, len(rows), spec)


def read_batch(parts: Mapping[str, tuple[str, Any, ArraySpec]]) -> tuple[Arrays, int | None]:
    """Each part is a name for messages, a value and its spec. Gives the rows, and their count: None for one
    row with no axis of its own."""
    rows, counts = {}, {}
    for key, (name, value, spec) in parts.items():
        if value is None:
            raise SparringError(f'This bot needs "{name}", of shape {spec.shape}.')
        try:
            given = np.asarray(value)
        except ValueError:  # Its lists differ in length.
            given = np.asarray(None)
        if given.dtype.kind not in "biuf":
            raise SparringError(f'"{name}" must be an array of numbers, of shape {spec.shape}.')
        if spec.shape not in (given.shape, given.shape[1:]) or not given.size:
            many = str(("rows", *spec.shape)).replace("'", "")
            raise SparringError(f'"{name}" must have shape {spec.shape} or {many}, not {given.shape}.')
        counts[name] = None if given.shape == spec.shape else len(given)
        rows[key] = _checked(name, _cast(given, spec.dtype), counts[name] or 1, spec)
    if len(set(counts.values())) > 1:
        sizes = ", ".join(f'"{name}" has {count or "no axis for them"}' for name, count in counts.items())
        raise SparringError(f"The arrays differ in their rows: {sizes}.")
    return rows, next(iter(counts.values()))


def _checked(name: str, array: np.ndarray | None, rows: int, spec: ArraySpec) -> np.ndarray:
    if array is None:
        raise SparringError(f'"{name}" holds a value that is not a finite {spec.dtype}.')
    if spec.binary and array.max() > 1:
        raise SparringError(f'"{name}" may hold only 0 and 1.')
    flat = array.reshape(rows, -1)
    if spec.counts and ((flat < spec.starts) | (flat - spec.starts >= spec.counts)).any():
        raise SparringError(f'"{name}" holds a category that the game does not have.')
    return array.reshape(rows, *spec.shape)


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
    return _cast(given, dtype)


def _cast(given: np.ndarray, dtype: str) -> np.ndarray | None:
    """None unless the type holds every entry."""
    with np.errstate(all="ignore"):
        array = given.astype(dtype, order="C")
    return array if (np.isfinite(array) if array.dtype.kind == "f" else array == given).all() else None


def _misshapen(name: str, row: Any, shape: tuple[int, ...]) -> SparringError:
    given, row = [], row.tolist() if isinstance(row, np.ndarray) else row
    while isinstance(row, list | tuple) and len(given) < _MOST_AXES:
        given.append(len(row))
        row = row[0] if len(row) else 0
    if tuple(given) != shape and isinstance(row, Real | np.bool_):
        return SparringError(f'"{name}" must have shape {list(shape)}, not {given}.')
    return SparringError(f'"{name}" must be an array of numbers, of shape {list(shape)}.')
