"""A game's settings are shared by all its tables, so their containers refuse to change."""

from typing import Any

import numpy as np

_CHANGERS = (
    *("__setitem__", "__delitem__", "__iadd__", "__imul__", "__ior__", "__iand__", "__isub__", "__ixor__"),
    *("append", "extend", "insert", "pop", "popitem", "remove", "discard", "clear", "sort", "reverse"),
    *("add", "update", "setdefault"),
)


def not_declared(name: str) -> str:
    return f"{name} is not a declared field, so it cannot change. Declare it, as in {name} = Count(most=9)."


def frozen(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.copy()
        value.setflags(write=False)
    if type(value) not in (list, tuple, dict, set):
        return value
    kind = type(value)
    content = (
        {key: frozen(name, each) for key, each in value.items()}
        if kind is dict
        else [frozen(name, each) for each in value]
    )
    if kind is tuple:
        return tuple(content)
    result = _FROZEN[kind](content)
    result.name = name
    return result


def _refuse(self: Any, *arguments: Any, **keywords: Any) -> None:
    raise TypeError(not_declared(self.name))


def _frozen_type(kind: type) -> type:
    changers = {name: _refuse for name in _CHANGERS if hasattr(kind, name)}
    return type(kind.__name__, (kind,), {**changers, "__reduce_ex__": lambda self, _: (kind, (kind(self),))})


_FROZEN = {kind: _frozen_type(kind) for kind in (list, dict, set)}
