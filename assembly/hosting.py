"""What runs in an actor's or the evaluator's process, and the files that it needs there."""

import contextlib
import dataclasses
import shutil
import sys
import sysconfig
import tempfile
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arena.match import Standing
from ..core.records import Weights
from ..core.user_code import split_name
from ..envs.registry import make_env
from ..training.actor import Experience
from ..training.fleet import Order
from ..training.run import LEARNER, POOL
from .players import Player
from .runtime import start_tensorflow, use_device

if TYPE_CHECKING:
    from .config import Config


class Host:
    """Builds the run's agent from its config, and then acts or evaluates with the weights that it is sent."""

    def __init__(
        self, text: str, overrides: dict[str, Any], seed: int, path: list[str], onednn: bool | None
    ) -> None:
        sys.path += [folder for folder in path if folder not in sys.path]
        start_tensorflow(threads=1, onednn=onednn)
        use_device("cpu")
        from .config import configured

        self._stack, self._seed = contextlib.ExitStack(), seed
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / "actor.gin").write_text(text, encoding="utf-8")
            self._config = config = self._stack.enter_context(configured(file, [], [], overrides, threads=1))
        with contextlib.closing(make_env(config.game, 1)) as env:
            self._agent = config.new_agent(env, seed)
        self._upcoming, self._most_upcoming, self._evaluate = deque(), 0, None

    def start_acting(self, seed: int) -> int:
        from .learner import new_actor, opponents_at_once

        env = self._stack.enter_context(contextlib.closing(self._config.make_env(self._config.run.tables)))
        self._most_upcoming = opponents_at_once(self._config.run)
        self._actor = new_actor(
            self._config,
            env,
            self._agent,
            np.random.SeedSequence(seed),
            lambda: self._upcoming.popleft() if self._upcoming else None,
        )
        return self._most_upcoming

    def collect(self, order: Order) -> tuple[Experience, int]:
        if order.weights is not None:
            self._agent.load_weights(order.weights)
        self._upcoming.extend(order.opponents)
        return self._actor.collect(order.version), self._most_upcoming - len(self._upcoming)

    def evaluate(self, weights: Weights) -> dict[str, Standing]:
        from .learner import evaluator

        self._evaluate = self._evaluate or evaluator(self._config, self._agent, self._seed)
        self._agent.load_weights(weights)
        return self._evaluate()

    def close(self) -> None:
        self._stack.close()


def pack(config: "Config", seed: int, folder: Path | None) -> Callable[[], Host]:
    """As `placement.Pack` describes. The files are the rules, players and the user's imported modules."""
    run = dataclasses.replace(config.run, game=config.game.name)
    if folder is None:
        return partial(Host, config.text, {"game": run.game}, seed, sys.path, run.onednn)
    _copy_user_modules(folder)
    players = {name: _shipped(getattr(run, name), folder) for name in ("players", "evaluation_opponent")}
    games = {name: getattr(run, name) for name in ("game", "evaluation_game")}
    overrides = players | {
        key: _shipped(name, folder) for key, name in games.items() if str(name).startswith("python:")
    }
    return partial(Host, config.text, overrides, seed, [], run.onednn)


def _shipped(name: Any, folder: Path) -> Any:
    """Copies the file or bot that each name stands for, and gives the names within `folder`."""
    if not isinstance(name, str):
        return tuple(_shipped(each, folder) for each in name)
    target = folder / f"named_{len(list(folder.glob('named_*')))}"
    if name.startswith("python:"):
        file, class_name = split_name(name)
        target.mkdir()
        shutil.copyfile(file, target / file.name)
        return f"python:{target.name}/{file.name}:{class_name}"
    if name not in (LEARNER, POOL) and (bot := Player.named(name).folder):
        shutil.copytree(bot, target, ignore=shutil.ignore_patterns("resume", "replay"))
        return f"./{target.name}"
    return name


def _copy_user_modules(folder: Path) -> None:
    """All Python files that this process has imported, but for Sparring's and the installed ones."""
    installed = {Path(sysconfig.get_path(kind)).resolve() for kind in ("stdlib", "purelib", "platlib")}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or not file.endswith(".py") or name.startswith(("sparring", "__")):
            continue
        path = Path(file).resolve()
        is_installed = any(map(path.is_relative_to, installed)) or {"site-packages", "dist-packages"} & {
            *path.parts
        }
        if path.is_file() and not is_installed:
            target = folder.joinpath(*name.split("."))
            target = target / path.name if path.name == "__init__.py" else target.with_suffix(".py")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
