"""A game that a program hands over as an object: an environment, a class, or a function that makes one."""

import inspect
import sys
from collections.abc import Mapping
from typing import Any

from ..core.errors import SparringError, check_arguments
from ..core.protocols import Env, Game
from .game_env import GameEnv
from .python_game import METHODS, game_of_class, is_whole_class

FAMILY = "object"  # Such a game is named "object:NAME".
_KINDS = (
    "Give a game's name, a rules class, or a Gymnasium or PettingZoo environment, "
    "its class, or a function that makes one."
)


class SameInstance(SparringError):
    pass


class Source:
    """Makes Envs of the object. A ready-made environment is used as it is, and never closed."""

    def __init__(self, given: Any) -> None:
        self.given, self._last = given, None
        self.is_rules = isinstance(given, type) and (
            is_whole_class(given) or any(hasattr(given, name) for name in ("legal_moves", "mover", "is_over"))
        )
        self.is_instance = _library_of(given) is not None
        self.has_fixed_size = self.is_instance  # Or it turns out to make vector environments.
        if not (self.is_instance or callable(given)):
            raise SparringError(f"{_describe(given)} is not a game. {_advice(given)}")
        if self.is_rules and not is_whole_class(self.given):
            for method in METHODS:
                if not callable(getattr(given, method, None)):
                    raise SparringError(f"{given.__name__} needs the method {method}().")

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.given,)

    def make_env(
        self,
        num_tables: int,
        pictures: bool,
        move_limit: int | None,
        arguments: Mapping[str, Any],
        threads: int,
    ) -> Env:
        if self.is_rules:
            return GameEnv(
                game_of_class(self.given, arguments, FAMILY), num_tables, move_limit, pictures, threads
            )
        if self.is_instance and arguments:
            raise SparringError(f"game.{min(arguments)} cannot reach an environment that is already made.")
        envs = [self.given if self.is_instance else self._new(arguments)]
        try:
            self.has_fixed_size |= _library_of(envs[0]) == "vector"
            while len(envs) < num_tables and not self.has_fixed_size:
                envs.append(self._new(arguments))
            env = _adapted(envs, move_limit)
        except BaseException:
            for each in [] if self.is_instance else envs:
                each.close()
            raise
        return Borrowed(env) if self.is_instance else env  # type: ignore[return-value]

    def _new(self, arguments: Mapping[str, Any]) -> Any:
        maker = _describe(self.given)
        try:
            check_arguments(maker, arguments, self.given, 0)
            inspect.signature(self.given).bind(**arguments)
        except ValueError:
            pass  # Native code may have no signature.
        except TypeError as error:
            raise SparringError(
                f"{maker} cannot be called: {error}. Bind game.NAME for each. {_KINDS}"
            ) from None
        env = self.given(**arguments)
        if _library_of(env) is None:
            raise SparringError(f"{maker} gives {type(env).__name__}, which is not a game. {_advice(env)}")
        if env.unwrapped is self._last:
            raise SameInstance(
                f"{maker} returned the same environment twice, so the tables would play one game. "
                "Make a new one in each call or, if there can be only one, pass that one as the game."
            )
        self._last = env.unwrapped
        return env


class Borrowed:
    """Someone else's Env, which `close` leaves open."""

    def __init__(self, env: Env) -> None:
        self._env = env

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def close(self) -> None:
        pass


def _adapted(envs: list[Any], move_limit: int | None) -> Env:
    first, library = envs[0], _library_of(envs[0])
    if library == "pettingzoo":
        from .pettingzoo import PettingZooEnv

        name = getattr(first, "metadata", {}).get("name") or type(first.unwrapped).__name__
        return PettingZooEnv(f"{FAMILY}:{name}", envs, move_limit)
    from .gymnasium.tasks import batch_of
    from .gymnasium.vector import VectorAdapter

    inner = getattr(first.unwrapped, "envs", [first])[0].unwrapped if library == "vector" else first.unwrapped
    name = f"{FAMILY}:{inner.spec.id if inner.spec else type(inner).__name__}"
    if library == "gymnasium":
        return batch_of(name, envs, move_limit)
    if move_limit:
        raise SparringError("game.move_limit cannot reach into a vector environment.")
    return VectorAdapter(name, first)


def _library_of(env: object) -> str | None:
    """An instance's library has been imported, so none is imported here."""
    gymnasium, pettingzoo = sys.modules.get("gymnasium"), sys.modules.get("pettingzoo")
    if gymnasium and isinstance(env, gymnasium.Env):
        return "gymnasium"
    if gymnasium and isinstance(env, gymnasium.vector.VectorEnv):
        return "vector"
    if pettingzoo and isinstance(env, pettingzoo.AECEnv | pettingzoo.ParallelEnv):
        return "pettingzoo"
    return None


def _describe(value: Any) -> str:
    if inspect.isclass(value) or inspect.isroutine(value):
        return f"{value.__name__}()"
    return f"An object of type {type(value).__name__}"


def _advice(value: object) -> str:
    if hasattr(value, "legal_moves") or Game in type(value).__mro__:
        return f"Pass the rules' class itself: game={type(value).__name__}."
    if hasattr(value, "reset") and hasattr(value, "step"):
        return "An environment must subclass gymnasium.Env, or PettingZoo's AECEnv or ParallelEnv."
    return _KINDS
