"""Spells a dict of bindings as gin would."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import SparringError
from . import gin_internals
from .gin_files import Macro, Reference, listed, mapped

Bindings = Sequence[str] | Mapping[str, Any]
_NAME = r"\w+(?:[./]\w+)*"


def as_lines(bindings: Bindings) -> list[str]:
    """Text such as "@Name()" or "%MACRO" is a reference, except in a game's arguments."""
    if not isinstance(bindings, Mapping):
        for line in (lines := list(listed(bindings))):
            if not isinstance(line, str):
                raise SparringError(
                    f"gin_bindings must be a dict, or lines such as 'GAE.lam = 0.9', not {line!r}."
                )
        return lines
    for name in bindings:
        if not (isinstance(name, str) and re.fullmatch(_NAME, name.strip())):
            raise SparringError(f"{name!r} is not the name of a binding, such as 'GAE.lam'.")
    return [
        f"{name.strip()} = {mapped(value, partial(_literal, name))!r}" for name, value in bindings.items()
    ]


def _literal(name: str, value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str) and not re.search(r"(^|/)game\.", name.strip()):
        if match := re.fullmatch(rf"@({_NAME})(\(\))?", value.strip()):
            return Reference(match[1], is_called=bool(match[2]))
        if match := re.fullmatch(f"%({_NAME})", value.strip()):
            return Macro(match[1])
    if type(value) in (bool, int, str, type(None)) or (type(value) is float and np.isfinite(value)):
        return value
    if registered := gin_internals.lookup(value):
        return Reference(registered.short, is_called=False)
    raise SparringError(
        f"{name} cannot be {value!r}, since a run stores its bindings as text. Give a finite number, text, "
        "a list of them, or a part that gin knows, as in '@GAE()'. Register your own with gin.register."
    )
