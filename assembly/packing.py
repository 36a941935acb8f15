"""Sends a run's config to an actor's or the evaluator's process, with the files that it needs there."""

import dataclasses
import pickle
import shutil
import sys
import sysconfig
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.user_code import split_name
from ..core.workers import pickled
from ..training.run import LEARNER, POOL
from .players import Player
from .runtime import start_tensorflow, use_device

if TYPE_CHECKING:
    from .config import Config


def pack(config: "Config", seed: int, folder: Path | None) -> Callable[[], Any]:
    """As `placement.Pack` describes. The files are the rules, players and the user's imported modules."""
    run, game = config.run, config.game
    if folder is not None:
        _copy_user_modules(folder)
        names = {name: _shipped(getattr(run, name), folder) for name in ("players", "evaluation_opponent")}
        if str(run.evaluation_game).startswith("python:"):
            names["evaluation_game"] = _shipped(run.evaluation_game, folder)
        if game.name.startswith("python:"):
            game = dataclasses.replace(game, name=_shipped(game.name, folder))
        run = dataclasses.replace(run, **names)
    sent = pickled(dataclasses.replace(config, run=run, game=game, threads=1))
    return partial(_start_host, sent, seed, [] if folder else sys.path, run.onednn)


def _start_host(config: bytes, seed: int, path: list[str], onednn: bool | None) -> Any:
    """The config stays packed until TensorFlow is set up, since its parts import it."""
    sys.path += [folder for folder in path if folder not in sys.path]
    start_tensorflow(threads=1, onednn=onednn)
    use_device("cpu")
    from .host import Host

    return Host(pickle.loads(config), seed)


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
    if name not in (LEARNER, POOL) and (bot := Player.named(name)).folder:
        shutil.copytree(bot.files, target, ignore=shutil.ignore_patterns("resume", "replay"))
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
