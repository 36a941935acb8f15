"""Turns a game's name into an Env. A new game, or family of games, adds one line here."""

import importlib
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..core.errors import SparringError, import_extra, unknown
from ..core.protocols import Env
from ..core.specs import GameId
from .game_env import GameEnv
from .parallel import ParallelEnv


class Family(NamedTuple):
    """Games named "prefix:NAME", from the extra that is named as the prefix is."""

    maker: str  # Takes NAME, the number of tables, `pictures`, `threads` if it has any, and the arguments.
    package: str
    example: str
    has_threads: bool = False  # It steps its tables in parallel by itself.
    spelling: Callable[[str], str] = str


def _rom_name(name: str) -> str:
    return name.lower().replace("-", "_").replace(" ", "_")


# Entries are "module:name" in this folder, imported on first use.
GAMES = {
    "big2": "big2.game:Big2",
    "witches": "witches.game:Witches",
    "durak": "durak.game:Durak",
    "snake": "snake.game:Snake",
}
FAMILIES = {
    "atari": Family("atari:AtariEnv", "ale_py", "pong", has_threads=True, spelling=_rom_name),
    "gymnasium": Family("gymnasium.tasks:make_task", "gymnasium", "CartPole-v1"),
}


def canonical_name(name: str) -> str:
    """A game's name as manifests store it."""
    prefix, colon, rest = (part.strip() for part in name.partition(":"))
    if colon and rest and prefix.lower() in FAMILIES:
        return f"{prefix.lower()}:{FAMILIES[prefix.lower()].spelling(rest)}"
    if not colon and prefix.lower() in GAMES:
        return prefix.lower()
    raise unknown(
        "game", name, [*GAMES, *(f"{key}:{rest or each.example}" for key, each in FAMILIES.items())]
    )


def imports_user_code(name: str) -> bool:
    """Whether a name holds a module or file, as "gymnasium:module:Id" does."""
    return name.count(":") > 1


def make_env(
    game: GameId, num_tables: int, *, workers: int = 0, threads: int | None = None, pictures: bool = False
) -> Env:
    """Call its `reset` before anything else, and its `close` at the end.

    An env with threads of its own takes `workers` or else `threads` as their number.
    """
    prefix, _, name = canonical_name(game.name).partition(":")
    family = FAMILIES.get(prefix)
    if workers and not (family and family.has_threads):
        return ParallelEnv(partial(make_env, game, pictures=pictures), num_tables, min(workers, num_tables))
    if not family:
        return GameEnv(_build(GAMES[prefix], game), num_tables)
    import_extra(family.package, prefix)
    return _build(
        family.maker,
        game,
        name,
        num_tables,
        pictures,
        *([workers or threads or 0] if family.has_threads else []),
    )


def _build(entry: str, game: GameId, *positional: Any) -> Any:
    module, name = entry.split(":")
    maker = getattr(importlib.import_module(f".{module}", __package__), name)
    parameters = list(inspect.signature(maker).parameters.values())[len(positional) :]
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        known = [parameter.name for parameter in parameters]
        for argument in game.arguments.keys() - known:
            if not known:
                raise SparringError(f"{game.name} takes no arguments, but was given game.{argument}.")
            raise unknown(f"{game.name} argument", argument, known)
    return maker(*positional, **game.arguments)
