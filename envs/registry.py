"""Turns a game's name into an Env. A new game, or family of games, adds one line here."""

import dataclasses
import importlib.util
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

from ..core.errors import NotInstalled, SparringError, check_arguments, check_count, import_extra, unknown
from ..core.protocols import Env
from ..core.quiet import held_stderr
from ..core.sources import source_checksum
from ..core.specs import GameId
from ..core.user_code import split_name
from .game_env import GameEnv
from .objects import FAMILY as OBJECT
from .objects import Borrowed, SameInstance, Source
from .parallel import ParallelEnv


class Family(NamedTuple):
    """Games named "prefix:NAME". One that needs a package has an extra that is named as the prefix is."""

    # A Game's maker takes NAME. An Env's takes NAME, the number of tables, `pictures`, `move_limit`, and
    # `threads` if it has any. Then come the game's arguments.
    maker: str
    package: str | None
    example: str
    is_game: bool = False
    has_threads: bool = False  # It steps its tables in parallel by itself.
    one_by_one: bool = False  # Python steps each table from its own seed, so workers change only the speed.
    shares_bots: bool = False  # A bot of one of its games may play any other.
    may_be_single: bool = False  # It may wrap a simulator that allows only one instance.
    own_arguments: tuple[str, ...] = ()  # Those that such a bot does not bring along.
    install: str | None = None  # The command, if the extra is not enough.
    spelling: Callable[[str], str] = str
    imports_code: Callable[[str], bool] = lambda name: ":" in name


def _rom_name(name: str) -> str:
    return name.lower().replace("-", "_").replace(" ", "_")


def _absolute(name: str) -> str:
    return "{}:{}".format(*split_name(f"python:{name}"))


# Entries are "module:name" in this folder, imported on first use.
GAMES = {
    "big2": "big2.game:Big2",
    "witches": "witches.game:Witches",
    "durak": "durak.game:Durak",
    "snake": "snake.game:Snake",
    "connect4": "connect4.game:ConnectFour",
    "chess": "chess.game:Chess",
}
FAMILIES = {
    "python": Family(
        "python_game:load_game", None, "rules.py:MyGame", is_game=True, one_by_one=True, spelling=_absolute
    ),
    "atari": Family("atari:AtariEnv", "ale_py", "pong", has_threads=True, spelling=_rom_name),
    "football": Family(
        "football.env:FootballEnv",
        "gfootball",
        "academy_empty_goal_close",
        one_by_one=True,
        shares_bots=True,
        own_arguments=("seats",),
        install="scripts/build_football.sh",
        spelling=str.lower,
    ),
    "starcraft": Family(
        "starcraft.env:StarcraftEnv",
        "pysc2_evolved.env.sc2_env",
        "MoveToBeacon",
        one_by_one=True,
        shares_bots=True,
        spelling=str.lower,
    ),
    "gymnasium": Family("gymnasium.tasks:make_task", "gymnasium", "CartPole-v1", may_be_single=True),
    "openspiel": Family("openspiel:OpenSpielGame", "pyspiel", "leduc_poker", is_game=True, one_by_one=True),
    "pettingzoo": Family(
        "pettingzoo:make_task",
        "pettingzoo",
        "pettingzoo.classic.tictactoe_v3",
        one_by_one=True,
        may_be_single=True,
        imports_code=lambda name: (
            (not name.startswith("pettingzoo.") and not re.fullmatch(r"\w+/[\w-]+", name)) or ":" in name
        ),
    ),
}
MOST_MOVE_LIMIT = 10_000_000


def canonical_name(name: str) -> str:
    """A game's name as manifests store it."""
    prefix, colon, rest = (part.strip() for part in name.partition(":"))
    if prefix == OBJECT:
        raise missing_object(name)
    if colon and rest and prefix.lower() in FAMILIES:
        return f"{prefix.lower()}:{FAMILIES[prefix.lower()].spelling(rest)}"
    if not colon and prefix.lower() in GAMES:
        return prefix.lower()
    raise unknown(
        "game", name, [*GAMES, *(f"{key}:{rest or each.example}" for key, each in FAMILIES.items())]
    )


def game_id(game: object) -> GameId:
    """Of a name, or of an object. An object gets its name from `opened`."""
    return (
        GameId(canonical_name(game)) if isinstance(game, str) else GameId(f"{OBJECT}:", source=Source(game))
    )


def is_object(name: str) -> bool:
    return name.startswith(f"{OBJECT}:")


def missing_object(name: str) -> SparringError:
    return SparringError(
        f"The game {name.partition(':')[2]} was a Python object, which no run or bot stores. Give it again, "
        "as in api.train(..., game=env) or api.evaluate(..., game=env)."
    )


@contextmanager
def opened(game: GameId, *, one_table: bool = False) -> Iterator[GameId]:
    """Names an object. If the game allows only one instance, that one stays open for all to share.

    With `one_table`, a class or factory is taken to allow only one.
    """
    family, source = family_of(game.name), game.source
    if not (source or (family and family.may_be_single)):
        yield game
        return
    with closing(make_env(game, 1)) as first:
        game = dataclasses.replace(game, name=first.spec.name if source else game.name)
        is_single = source and (source.has_fixed_size or one_table)
        if first.game is None and (is_single or not _allows_another(game)):
            yield dataclasses.replace(game, only_env=first)
            return
    yield game


def _allows_another(game: GameId) -> bool:
    try:
        make_env(game, 1).close()
    except SameInstance:
        raise
    except Exception as error:
        logging.getLogger("sparring").warning(
            "A second instance of %s failed (%r), so the first plays every game.", game.name, error
        )
        return False
    return True


def family_of(name: str) -> Family | None:
    return FAMILIES.get(name.partition(":")[0])


def has_rules(name: str) -> bool:
    """Whether a game is a Game, with all that it needs installed. Bots of others take only observations."""
    if not (family := family_of(name)):
        return not is_object(name)
    return family.is_game and (family.package is None or importlib.util.find_spec(family.package) is not None)


def identity(name: str) -> str:
    """A canonical name less the path to its rules, which may move. An Env's spec has this name."""
    return f"python:{name.rpartition(':')[2]}" if name.startswith("python:") else name


def share_bots(first: str, second: str) -> bool:
    """Whether a bot of one of these games is meant for the other too."""
    if is_object(first) or is_object(second):  # An object is known only by its class or its id.
        return re.split("[:.]", first)[-1] == re.split("[:.]", second)[-1]
    family = family_of(first)
    return identity(first) == identity(second) or bool(
        family and family.shares_bots and family is family_of(second)
    )


def game_for(trained_on: GameId, name: str) -> GameId:
    """The game of a canonical name, with those arguments that a bot of `trained_on` needs there."""
    if not share_bots(trained_on.name, name):
        return GameId(name)
    family = family_of(name)
    left = family.own_arguments if family and name != trained_on.name else ()
    return GameId(name, {key: value for key, value in trained_on.arguments.items() if key not in left})


def rules_checksum(name: str) -> str | None:
    """Of the file that a canonical name holds, if it holds one."""
    return source_checksum(split_name(name)[0]) if name.startswith("python:") else None


def imports_user_code(game: GameId) -> bool:
    """Whether it names a module or file, as "gymnasium:module:Id" and game.wrappers do."""
    family = family_of(game.name)
    return bool(
        family and (family.imports_code(game.name.partition(":")[2]) or game.arguments.get("wrappers"))
    )


def make_env(
    game: GameId, num_tables: int, *, workers: int = 0, threads: int | None = None, pictures: bool = False
) -> Env:
    """Call its `reset` before anything else, and its `close` at the end.

    A compiled game shares many tables among `threads`.
    An env with threads of its own takes `workers` or else `threads` as their number. Only one that is made
    with `pictures` is sure to render, and to show a game's last position. A game that allows only one
    instance has its own number of tables.
    """
    if game.only_env:
        return Borrowed(game.only_env)  # type: ignore[return-value]
    prefix, _, name = (game.name if game.source else canonical_name(game.name)).partition(":")
    family, arguments = FAMILIES.get(prefix), dict(game.arguments)
    if (move_limit := arguments.pop("move_limit", None)) is not None:
        check_count("game.move_limit", move_limit, high=MOST_MOVE_LIMIT)
    if workers and not (family and family.has_threads):
        return ParallelEnv(partial(make_env, game, pictures=pictures), num_tables, min(workers, num_tables))
    if game.source:
        return game.source.make_env(num_tables, pictures, move_limit, arguments, threads or 1)

    def build(entry: str, *positional: Any) -> Any:
        module, attribute = entry.split(":")
        maker = getattr(importlib.import_module(f".{module}", __package__), attribute)
        check_arguments(game.name, arguments, maker, len(positional))
        try:
            return maker(*positional, **arguments)
        except ImportError as error:
            raise NotInstalled(f"{game.name} needs a package that cannot be imported: {error}.") from None

    if not family:
        return GameEnv(build(GAMES[prefix]), num_tables, move_limit, pictures)
    if family.package:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # It would land in a command's results.
        with held_stderr(shown_on_failure=False):  # Some greet whoever imports them.
            import_extra(family.package, prefix, family.install)
    if family.is_game:
        return GameEnv(build(family.maker, name), num_tables, move_limit, pictures, threads or 1)
    own_threads = [workers or threads or 0] if family.has_threads else []
    return build(family.maker, name, num_tables, pictures, move_limit, *own_threads)
