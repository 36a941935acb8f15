"""Sends a run's config to an actor's or the evaluator's process, with the files that it needs there."""

import dataclasses
import pickle
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.user_code import split_name
from ..core.workers import pickled
from ..training.run import LEARNER, POOL
from .players import Player
from .runtime import start_tensorflow, use_device
from .shipping import Shipment

if TYPE_CHECKING:
    from .config import Config


def pack(config: "Config", seed: int, folder: Path | None) -> Callable[[], Any]:
    """As `placement.Pack` describes. The files are the rules, players and the user's imported modules."""
    run, game = config.run, config.game
    if folder is not None:
        shipment = Shipment(folder := folder.resolve())
        shipment.add_imported_modules()
        texts = [each for each in game.arguments.values() if isinstance(each, str)]
        shipped = partial(_shipped, shipment, folder, texts)
        names = {name: shipped(getattr(run, name)) for name in ("players", "evaluation_opponent")}
        if str(run.evaluation_game).startswith("python:"):
            names["evaluation_game"] = shipped(run.evaluation_game)
        if game.name.startswith("python:"):
            game = dataclasses.replace(game, name=shipped(game.name))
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


def _shipped(shipment: Shipment, folder: Path, texts: list[str], name: Any) -> Any:
    """Copies the file or bot that each name stands for, and gives the names within `folder`."""
    if not isinstance(name, str):
        return tuple(_shipped(shipment, folder, texts, each) for each in name)
    if name.startswith("python:"):
        file, class_name = split_name(name)
        return f"python:{shipment.add_file(file, texts).as_posix()}:{class_name}"
    if name not in (LEARNER, POOL) and (bot := Player.named(name)).folder:
        target = folder / f"named_{len(list(folder.glob('named_*')))}"
        shutil.copytree(bot.files, target, ignore=shutil.ignore_patterns("resume", "replay"))
        return f"./{target.name}"
    return name
