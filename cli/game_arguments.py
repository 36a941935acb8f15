"""The flag that gives a game its arguments, for commands that read no config."""

import ast
import re
from typing import Any

from absl import flags

from ..core.errors import SparringError

_BINDINGS = flags.DEFINE_multi_string(
    "gin_bindings", [], "An argument for the game, such as 'game.size = 6'."
)


def read() -> dict[str, Any]:
    return dict(map(read_binding, _BINDINGS.value))


def read_binding(binding: str) -> tuple[str, Any]:
    if match := re.fullmatch(r"\s*game\.(\w+)\s*=\s*(.+)", binding, re.DOTALL):
        try:
            return match[1], ast.literal_eval(match[2])
        except (SyntaxError, TypeError, ValueError):
            pass
    raise SparringError(f"Only a game's arguments can be bound here, as in 'game.size = 6', not {binding!r}.")
