"""Turns a config and its overrides into a `Run`, and into the list of every binding that the run uses."""

import contextlib
import dataclasses
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gin

from ..agents.seeding import seeded
from ..core.errors import SparringError, check_type, unknown
from ..core.protocols import Agent, Env
from ..core.specs import EncodingSpec, GameId
from ..core.workers import usable_cores
from ..envs.registry import game_id, make_env, opened
from ..training.run import Run
from . import catalogue, gin_internals  # noqa: F401 (importing the catalogue registers its names)
from .bindings import Tree, built
from .gin_files import MACRO, Key, Reader, find_config
from .runtime import limit_threads_per_op

_GLOBAL_CONFIG = threading.RLock()


@dataclass(frozen=True)
class Config:
    name: str
    run: Run
    game: GameId
    bindings: dict[str, str]  # Defaults included, each value as gin would read it.
    defaults: dict[str, str]  # Those of them that are at their default.
    imports: list[str]
    threads: int | None
    # For the user's own `gin.configurable` functions, which their code calls without a reference.
    global_bindings: Mapping[Key, Any]
    command: str | None = None  # That trains it, for a bot's card.
    # Channel axes that are not the game's.
    layouts: Mapping[str, str] = dataclasses.field(default_factory=dict)
    chosen: str = ""  # The bindings that the config `auto` stands for, if it is in use.

    def make_env(self, num_tables: int) -> Env:
        return make_env(self.game, num_tables, workers=self.run.workers or 0, threads=self.threads)

    def encoding(self, env: Env) -> EncodingSpec:
        return env.spec.encoding(self.run.encoding).with_layouts(self.layouts)

    def new_agent(self, env: Env, seed: int) -> Agent:
        with seeded(seed):  # A user's agent may be handed layers, or build some of its own.
            return self.run.agent(self.encoding(env), seed, env.game)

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
    stored_choice: str | None = None,
) -> Iterator[Config]:
    """Later sources override earlier ones. The override "game" may be an object.

    The config `auto` stands for `stored_choice`, if that is given, and otherwise chooses now.
    """
    path, overrides = find_config(os.fspath(config)), dict(run_overrides)
    run_key = ("", gin_internals.find("Run").selector)

    def read(game: Env | None, chosen: str) -> tuple[Reader, set[Key]]:
        reader = Reader(game, chosen)
        reader.read_file(path)
        in_use_before = Tree(reader.bound, strict=False).used
        reader.read_overrides(gin_files, gin_bindings)
        reader.bound.setdefault(run_key, {}).update(overrides)
        return reader, in_use_before

    given = overrides.pop("game", None)
    reader, in_use_before = read(None, stored_choice or "")
    draft = Tree(reader.bound, strict=False)
    name, tables = (built(draft.resolved(reader.bound[run_key].get(each))) for each in ("game", "tables"))
    game = dataclasses.replace(game_id(_named(name) if given is None else given), arguments=draft.game())
    with opened(game, one_table=tables == 1) as game:
        if given is not None:
            reader.bound[run_key]["game"] = overrides["game"] = game.name if game.source else given
        chosen = stored_choice or ""
        if reader.met_auto and not chosen:
            minutes, steps = (
                built(draft.resolved(reader.bound[run_key].get(each))) for each in ("minutes", "steps")
            )
            chosen = _chosen(game, minutes, steps, threads)
        if reader.met_conditions or reader.met_auto:
            with contextlib.closing(make_env(game, 1)) as env:
                reader, in_use_here = read(env, chosen)
            in_use_before |= in_use_here  # What a condition replaces is no mistake either.
        tree = Tree(reader.bound, strict=True)
        _report_unused(reader.origins, tree, in_use_before)
        run, game = tree.run(), dataclasses.replace(game, arguments=tree.game())
        if run.threads_per_op:
            limit_threads_per_op(run.threads_per_op)
        if game.only_env and (run.actors or run.workers):
            raise SparringError(
                f"There is only one instance of {game.name}, so Run.actors and Run.workers must stay None."
            )
        texts, defaults = dict(tree.texts), dict(tree.defaults)
        unreferenced = _users_unreferenced(reader, tree)
        with bound_globally(unreferenced):
            yield Config(
                path.stem, run, game, texts, defaults, reader.imports, threads, unreferenced, chosen=chosen
            )


@contextlib.contextmanager
def bound_globally(bindings: Mapping[Key, Any]) -> Iterator[None]:
    """There is one global config, so runs that need it take turns."""
    if not bindings:
        yield
        return
    with _GLOBAL_CONFIG, gin_internals.global_bindings_kept():
        for key, value in bindings.items():
            gin.bind_parameter(key, built(value))
        yield


def _chosen(game: GameId, minutes: Any, steps: Any, threads: int | None) -> str:
    from .auto import choose

    minutes, steps = (
        each if isinstance(each, int | float) and each > 0 else None for each in (minutes, steps)
    )
    choice = choose(game, minutes, steps, threads or usable_cores())
    logging.getLogger("sparring").info("auto chose %s.\n%s", choice.what, choice.why)
    return f"{choice.bindings}Run.steps = None\nRun.minutes = {minutes or 10}\n"


def _named(game: object) -> object:
    if game is None:
        raise SparringError("This config names no game: give one with --game.")
    check_type("Run.game", game, str, "'big2'")
    return game


def _users_unreferenced(reader: Reader, tree: Tree) -> dict[Key, Any]:
    return {
        (scope, selector, argument): tree.resolved(value)
        for (scope, selector), values in reader.bound.items()
        for argument, value in values.items()
        if not selector.startswith(("sparring.", MACRO)) and (scope, selector, argument) not in tree.used
    }


def _report_unused(origins: Mapping[Key, str], tree: Tree, in_use_before: set[Key]) -> None:
    """gin passes over a misspelt scope in silence. What an override merely replaced is no mistake."""
    for (scope, selector, argument), where in origins.items():
        if (scope, selector, argument) in tree.used | in_use_before:
            continue
        short = gin_internals.find(selector).short
        name = scope if selector == MACRO else f"{scope}/{short}.{argument}".removeprefix("/")
        hint = unknown("binding", name, tree.texts).message.partition(". ")[2]
        hint = hint if hint.startswith("Did") else ""
        logging.getLogger("sparring").warning("%s: nothing in this run uses %s. %s", where, name, hint)
