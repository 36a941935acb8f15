"""The flags that `evaluate` and `move` share."""

import ast
import re
from typing import Any

from absl import flags

from ..core.errors import SparringError

_GAME = flags.DEFINE_string("game", None, "The game. A trained player knows its own.")
_BINDINGS = flags.DEFINE_multi_string(
    "gin_bindings", [], "An argument for the game, such as 'game.size = 6'."
)
_GREEDY = flags.DEFINE_bool("greedy", False, "Trained bots play their best move instead of sampling.")


def options() -> dict[str, Any]:
    arguments = dict(map(_read_binding, _BINDINGS.value))
    return {"game": _GAME.value, "game_arguments": arguments, "greedy": _GREEDY.value}


def _read_binding(binding: str) -> tuple[str, Any]:
    if match := re.fullmatch(r"\s*game\.(\w+)\s*=\s*(.+)", binding, re.DOTALL):
        try:
            return match[1], ast.literal_eval(match[2])
        except (SyntaxError, TypeError, ValueError):
            pass
    raise SparringError(f"Only a game's arguments can be bound here, as in 'game.size = 6', not {binding!r}.")
