"""Turns a game's name into an Env. A new game adds one line here."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

from ..core.errors import SparringError, unknown
from ..core.protocols import Env
from ..core.specs import GameId
from .game_env import GameEnv

# Each is "module:class" in this folder, imported on first use.
GAMES = {
    "big2": "big2.game:Big2",
}


def canonical_name(name: str) -> str:
    """A game's name as manifests store it."""
    if name.strip().lower() not in GAMES:
        raise unknown("game", name, GAMES)
    return name.strip().lower()


def make_env(game: GameId, num_tables: int) -> Env:
    rules = _load(GAMES[canonical_name(game.name)])
    parameters = inspect.signature(rules).parameters
    for argument in game.arguments:
        if not parameters:
            raise SparringError(f"{game.name} takes no arguments, but was given {argument!r}.")
        if argument not in parameters:
            raise unknown(f"{game.name} argument", argument, parameters)
    return GameEnv(rules(**game.arguments), num_tables)


def _load(entry: str) -> Callable[..., Any]:
    module, name = entry.split(":")
    return getattr(importlib.import_module(f".{module}", __package__), name)
