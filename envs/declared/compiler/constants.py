"""Module constants and a game's settings in numba. Nested lists, tuples and dicts lie in one table."""

import copy
import dataclasses
import functools
from collections import namedtuple
from collections.abc import Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any

import numpy as np
from numba import typeof, types
from numba.core.errors import TypingError

from ..kinds import Item, Kind
from .code import I64, Code, Value
from .items import WORD, ItemType, WordType, is_tuple, type_of, word_of
from .sequences import KindView, View, as_handle

_LONGEST_TUPLE = 4  # A longer one is held as a list, if its entries are alike.


class Constant:
    """A global of compiled code. Its type says all about it."""

    def __init__(self, kind: Any) -> None:
        self._numba_type_ = kind


@as_handle
class ListView(View):
    """The handle points to the first entry, and holds the length."""

    def __init__(self, dtype: Any, name: str = "constant list") -> None:
        self.dtype = self.stored = dtype
        super().__init__(f"{name}({dtype})")

    def length(self, code: Code, view: Value) -> Value:
        return code.second(view)

    def item(self, code: Code, view: Value, index: Value) -> Value:
        return _load(code, self.dtype, code.pointer(view, code.add(0, index, _width(self.stored)), I64))


@as_handle
class DictView(ListView):
    """It lies as a list of pairs, and a loop gets its keys."""

    def __init__(self, pairs: Any) -> None:
        super().__init__(pairs, "constant dict")
        self.dtype = pairs[0]


def constant_type(values: Sequence[Any]) -> Any:
    """The one type that all these values have."""

    def all_are(kind: Any) -> bool:
        return all(isinstance(each, kind) for each in values)

    if not values:
        return types.int64
    if all_are(Item) and len({each._kind.digest for each in values}) == 1:
        return type_of(values[0]._kind)
    for kind, result in (
        (bool | np.bool_, types.boolean),
        (Integral, types.int64),
        (Real, types.float64),
        (str, WORD),
    ):
        if all_are(kind):
            return result
    if all_are(Mapping):
        return DictView(constant_type([pair for each in values for pair in each.items()] or [(0, 0)]))
    if len(values) == 1 and isinstance(values[0], np.ndarray):
        return typeof(values[0]).copy(readonly=True, layout="C")  # type: ignore[union-attr]
    if len(values) == 1 and isinstance(values[0], Kind | None):
        return types.none if values[0] is None else KindView(values[0])
    if all(map(_is_record, values)) and len({*map(type, values)}) == 1:
        return types.BaseTuple.from_types(_columns(values), _record_class(type(values[0])))
    if not all_are(list | tuple | range | Set):
        raise TypingError(f"A constant such as {values[0]!r:.60} does not compile, or its list mixes types.")
    are_tuples = all_are(tuple) and len({*map(len, values)}) == 1 and len(values[0]) > 0
    if not (are_tuples and len(values[0]) <= _LONGEST_TUPLE):
        try:
            return ListView(constant_type([entry for each in values for entry in each]))
        except TypingError:
            if not are_tuples:
                raise
    return types.BaseTuple.from_types(_columns(values))


def constant_value(code: Code, kind: Any, value: Any) -> Value:
    if isinstance(kind, KindView):
        return code.handle()
    if isinstance(kind, types.Array | types.NoneType):
        return code.context.get_constant_generic(code.builder, kind, copy.copy(value))
    if isinstance(kind, ItemType | WordType | types.Integer):
        return I64(word_of(value) if isinstance(value, str) else int(value))
    table = [0] * _width(kind)
    _store(table, 0, kind, value)
    return _load(code, kind, code.table(table))


def _is_record(value: Any) -> bool:
    return (isinstance(value, tuple) and hasattr(value, "_fields")) or dataclasses.is_dataclass(value)


@functools.cache
def _record_class(kind: Any) -> Any:
    return (
        kind
        if issubclass(kind, tuple)
        else namedtuple(kind.__name__, [each.name for each in dataclasses.fields(kind)])
    )


def _entries(value: Any) -> list[Any]:
    if dataclasses.is_dataclass(value):
        return [getattr(value, each.name) for each in dataclasses.fields(value)]
    if isinstance(value, Set):
        return sorted(value, key=repr)  # The same in every process.
    return list(value.items() if isinstance(value, Mapping) else value)


def _columns(values: Sequence[Any]) -> list[Any]:
    return [constant_type(column) for column in zip(*map(_entries, values), strict=True)]


def _width(kind: Any) -> int:
    """In the table. A list takes an offset from here and a length."""
    if is_tuple(kind):
        return sum(map(_width, kind))
    if not isinstance(kind, ListView | ItemType | WordType | types.Number | types.Boolean):
        raise TypingError(f"A constant list or tuple cannot hold {kind}.")
    return 2 if isinstance(kind, ListView) else 1


def _store(table: list[int], at: int, kind: Any, value: Any) -> None:
    if isinstance(kind, ListView):
        entries, width, first = _entries(value), _width(kind.stored), len(table)
        table[at : at + 2] = first - at, len(entries)
        table += [0] * (width * len(entries))
        for index, entry in enumerate(entries):
            _store(table, first + index * width, kind.stored, entry)
    elif is_tuple(kind):
        for own, entry in zip(kind, _entries(value), strict=True):
            _store(table, at, own, entry)
            at += _width(own)
    elif kind == types.float64:
        table[at] = int(np.float64(value).view(np.int64))
    else:
        table[at] = word_of(value) if kind == WORD else int(value)


def _load(code: Code, kind: Any, pointer: Value) -> Value:
    if is_tuple(kind):
        offsets = np.cumsum([0, *map(_width, kind)])
        entries = [
            _load(code, own, code.at(pointer, offset)) for own, offset in zip(kind, offsets, strict=False)
        ]
        return code.context.make_tuple(code.builder, kind, entries)
    first = code.load(pointer)
    if isinstance(kind, ListView):
        return code.handle(code.at(pointer, first), code.load(pointer, 1))
    if kind == types.float64:
        return code.builder.bitcast(first, code.context.get_value_type(kind))
    return code.compare(first, "!=", 0) if kind == types.boolean else first
