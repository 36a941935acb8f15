"""Stores what every later release must still open and obey: tiny runs, their exports, and the public names.

python -m scripts.store_release
"""

import contextlib
import dataclasses
import importlib
import importlib.metadata
import inspect
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scripts.write_bindings import bindings, registered
from sparring import api
from sparring.cli.main import COMMANDS
from sparring.envs.registry import FAMILIES, GAMES

_ROOT = Path(__file__).resolve().parent.parent
RELEASED = _ROOT / "tests" / "released"
_TINY = ["Run.tables = 4", "Run.rollout_length = 8", "Run.evaluation_seconds = None"]
_SNAKE, _TOWERS, _TORSO = "game.size = 4", "tower/MLP.widths = (4,)", "torso/MLP.widths = (4,)"
_POOL = ["Run.pool = @Pool()", "Run.players = ('learner', 'pool')", "Pool.period = 1"]
_SEARCH = ["ResidualMLP.width = 4", "Gumbel.simulations = 4", "WithReplacement.size = 8"]
_GATE = ["Run.gate = @Gate()", "Gate.period = 1", "Gate.games = 2", "PUCT.simulations = 4"]
_VALUES = ["ValueNetwork.width = 8", "ValueNetwork.hidden = 4"]
_RUNS = {  # The config, the game and the bindings.
    "ppo": ("ppo", "openspiel:kuhn_poker", [_TOWERS, *_POOL]),
    "ppo_lstm": ("ppo_lstm", "gymnasium:Pendulum-v1", [_TOWERS, _TORSO, "LSTM.width = 4"]),
    "a2c": ("snake_a2c", None, [_SNAKE, _TORSO, "A2C.optimizer = @adam"]),
    "dqn": ("dqn", "snake", [_SNAKE, _TOWERS, _TORSO, "DQN.warm_up = 8", "DQN.replay_size = 100"]),
    "alphazero": ("connect4_alphazero", None, [*_SEARCH, *_GATE, "AlphaZero.optimizer = @adam"]),
    "td": ("td", "python:game_2048.py:Game2048", [*_VALUES, "TD.replay_size = 100", "TD.batch_size = 8"]),
    "declared": ("ppo", "python:hearts.py:Hearts", [_TOWERS, _TORSO, "PPO.optimizer = @adam"]),
}
_RULES = ("game_2048.py", "hearts.py")  # Stored too: they are programs that were written against the release.


def public_names() -> set[str]:
    return {*_python_names(), *_bindings(), *_flags(), *_routes()}


def _python_names() -> Iterator[str]:
    for module in ("sparring.api", "sparring.api.rules", "sparring.api.parts"):
        for name in importlib.import_module(module).__all__:
            yield f"{module}.{name}"
            yield from _arguments(f"{module}.{name}", getattr(sys.modules[module], name))
    for method in (api.Bot.move, api.Bot.moves):
        yield from _arguments(f"sparring.api.{method.__qualname__}", method)


def _arguments(name: str, target: Any) -> Iterator[str]:
    if inspect.isfunction(target) or dataclasses.is_dataclass(target):
        for place, each in enumerate(inspect.signature(target).parameters.values()):
            yield f"{name}({'*' if each.kind == each.KEYWORD_ONLY else place}: {each.name})"


def _bindings() -> Iterator[str]:
    """With their defaults, on which a stored run relies."""
    for name, target in registered().items():
        yield f"gin @{name}"
        yield from (f"gin {name}.{each.name} {each.default}".strip() for each in bindings(target))
    yield from (f"config {name}" for name in api.catalog()["configs"])
    yield from (f"player {name}" for name in api.catalog()["bots"])
    yield from (f"game {name}" for name in [*GAMES, *FAMILIES])


def _flags() -> Iterator[str]:
    for command in COMMANDS:
        text = subprocess.check_output([sys.executable, "-m", f"sparring.cli.{command}", "--help"], text=True)
        yield from (f"sparring {command} {flag}" for flag in re.findall(r"^  (--\w+)", text, re.MULTILINE))


def _routes() -> Iterator[str]:
    from sparring.serving.service.app import service_app

    for path, methods in service_app([]).openapi()["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)


def store(folder: Path) -> None:
    # Runs name their rules by a whole path, which should not be anyone's own.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        _write_here()
        shutil.copytree(scratch, folder)  # It refuses to write over what a release stored.


def _write_here() -> None:
    Path("names.txt").write_text("\n".join(sorted(public_names())) + "\n", encoding="utf-8")
    for name in _RULES:
        shutil.copy(_ROOT / "examples" / name, name)
    for name, (config, game, own) in _RUNS.items():
        api.train(config, run := Path(name, "run"), game=game, steps=64, gin_bindings=[*_TINY, *own])
        api.export(run, Path(name, "export"), games=0)
        shutil.rmtree(run / "tensorboard")  # Its files are named after the machine.
        (run / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    store(RELEASED / importlib.metadata.version("sparring"))
