"""Turns a config and its overrides into a `Run`, and into the list of every binding that the run uses."""

import contextlib
import inspect
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gin
from gin import config as gin_config

from ..agents import a2c, alphazero, dqn, ppo, soap
from ..core.errors import SparringError, check_type, unknown
from ..core.protocols import Agent, Env
from ..core.specs import EnvSpec, GameId
from ..envs.registry import canonical_name, make_env
from ..networks import big2_moves, football, points, recurrent, starcraft
from ..training import ray_placement
from ..training.run import Run, game_arguments
from .gin_files import Key, Reader, find_config, find_configurable, parameters

# Importing a module makes its names known to gin. A new agent or network is added here.
_REGISTERED = (
    a2c,
    alphazero,
    dqn,
    ppo,
    soap,
    big2_moves,
    football,
    points,
    recurrent,
    starcraft,
    ray_placement,
)


@dataclass(frozen=True)
class Config:
    name: str
    run: Run
    game: GameId
    bindings: dict[str, str]  # Defaults included, each value as gin would read it.
    defaults: dict[str, str]  # Those of them that are at their default.
    imports: list[str]
    threads: int | None
    command: str | None = None  # That trains it, for a bot's card.

    def make_env(self, num_tables: int) -> Env:
        return make_env(self.game, num_tables, workers=self.run.workers or 0, threads=self.threads)

    def new_agent(self, env: Env, seed: int) -> Agent:
        return self.run.agent(env.spec.encoding(self.run.encoding), seed, env.game)

    @property
    def text(self) -> str:
        """A gin file that builds the same run."""
        lines, previous = [f"import {module}" for module in self.imports], None
        for name, value in self.bindings.items():
            owner = name.rpartition(".")[0]
            lines += [""] * (owner != previous and bool(lines)) + [f"{name} = {value}"]
            previous = owner
        return "\n".join(lines) + "\n"


@contextlib.contextmanager
def configured(
    config: str | os.PathLike[str],
    gin_files: Sequence[str | os.PathLike[str]],
    gin_bindings: Sequence[str],
    run_overrides: Mapping[str, Any],
    threads: int | None = None,
) -> Iterator[Config]:
    """Fills gin's global config for the length of the block. Later sources override earlier ones."""
    path, callers_own = find_config(os.fspath(config)), dict(gin_config._CONFIG)

    def read(game: EnvSpec | None) -> tuple[Reader, set[Key]]:
        gin.clear_config()
        reader = Reader(game)
        reader.read_file(path)
        in_use_before = _Walk(strict=False).used
        reader.read_overrides(gin_files, gin_bindings)
        for name, value in run_overrides.items():
            gin.bind_parameter(f"Run.{name}", value)
        return reader, in_use_before

    try:
        reader, in_use_before = read(None)
        if reader.met_conditions:
            with contextlib.closing(make_env(_bound_game(), 1)) as env:
                reader, in_use_here = read(env.spec)
            in_use_before |= in_use_here  # What a condition replaces is no mistake either.
        walk = _Walk(strict=True)
        _report_unused(reader.origins, walk, in_use_before)
        run = gin.get_configurable(Run)()
        yield Config(path.stem, run, _bound_game(), walk.bindings, walk.defaults, reader.imports, threads)
    except SparringError as error:
        raise SparringError(error.message) from None  # Without the call stack that gin adds.
    finally:
        gin.clear_config()
        gin_config._CONFIG.update(callers_own)


def _bound_game() -> GameId:
    name = gin.get_bindings(Run).get("game")
    if name is None:
        raise SparringError("This config names no game: give one with --game.")
    check_type("Run.game", name, str, "'big2'")
    return GameId(canonical_name(name), gin.get_configurable(game_arguments)())


class _Walk:
    """Follows references from `Run`, as building the run would."""

    def __init__(self, strict: bool) -> None:
        self.bindings: dict[str, str] = {}
        self.defaults: dict[str, str] = {}
        self.used: set[Key] = set()
        self._strict, self._path = strict, []
        self._visit([], find_configurable("Run"), called=True)
        self._visit([], find_configurable("game"), called=True)

    def _visit(self, scopes: list[str], configurable: Any, called: bool) -> None:
        name = "/".join([*scopes, gin_config._REGISTRY.minimal_selector(configurable.selector)])
        if name in self._path:
            raise SparringError(f"{name} refers to itself: {' -> '.join([*self._path, name])}.")
        bound, winners = {}, {}
        for depth in range(len(scopes) + 1):  # An inner scope's binding hides an outer one's.
            key = ("/".join(scopes[:depth]), configurable.selector)
            bound |= gin_config._CONFIG.get(key, {})
            winners |= {argument: (*key, argument) for argument in gin_config._CONFIG.get(key, {})}
        self.used.update(winners.values())

        values = {}
        for argument, parameter in parameters(configurable.wrapped).items():
            if argument in bound or parameter.default is not inspect.Parameter.empty:
                values[argument] = _as_reference(parameter.default)
                if argument not in bound and values[argument] is not parameter.default:
                    # gin hands bindings only to what a reference names, not to a plain default.
                    gin.bind_parameter(("", configurable.selector, argument), values[argument])
            elif self._strict and (called or parameter.kind == parameter.KEYWORD_ONLY):
                raise SparringError(f"{name}.{argument} has no default: bind it.")
        defaults = _as_text(name, values)
        values |= self._expand_macros(bound)
        self.bindings |= (texts := _as_text(name, values))
        self.defaults |= dict(defaults.items() & texts.items())
        self._path.append(name)
        for reference in gin_config.iterate_references(values):
            self._visit(reference.scopes or scopes, reference.configurable, reference.evaluate)
        self._path.pop()

    def _expand_macros(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, dict):
            return {key: self._expand_macros(item, depth) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._expand_macros(item, depth) for item in value)
        if not isinstance(value, gin_config.ConfigurableReference) or value.selector != "gin.macro":
            return value
        self.used.add((*value.config_key, "value"))
        macros = {
            scope: bound for (scope, selector), bound in gin_config._CONFIG.items() if selector == "gin.macro"
        }
        name = value.config_key[0]
        if name in macros and depth < len(macros):
            return self._expand_macros(macros[name]["value"], depth + 1)
        if self._strict:
            raise (
                SparringError(f"%{name} refers to itself.")
                if name in macros
                else unknown("macro", name, macros)
            )
        return None


def _as_text(owner: str, values: Mapping[str, Any]) -> dict[str, str]:
    return {f"{owner}.{argument}": repr(value) for argument, value in values.items()}


def _as_reference(default: Any) -> Any:
    """A default that is a registered function or class as `@name`; any other as it is."""
    if callable(default) and (configurable := gin_config._inverse_lookup(default)):
        return gin_config.ConfigurableReference(
            gin_config._REGISTRY.minimal_selector(configurable.selector), False
        )
    return default


def _report_unused(origins: Mapping[Key, str], walk: _Walk, in_use_before: set[Key]) -> None:
    """gin passes over a misspelt scope in silence. What an override merely replaced is no mistake."""
    for (scope, selector, argument), where in origins.items():
        if (scope, selector, argument) in walk.used | in_use_before:
            continue
        short = gin_config._REGISTRY.minimal_selector(selector)
        name = scope if selector == "gin.macro" else f"{scope}/{short}.{argument}".removeprefix("/")
        hint = unknown("binding", name, walk.bindings).message.partition(". ")[2]
        hint = hint if hint.startswith("Did") else ""
        logging.getLogger("sparring").warning("%s: nothing in this run uses %s. %s", where, name, hint)
