"""Trains a best response to a player, for a lower bound on its exploitability."""

import signal
import tempfile
from contextlib import closing
from pathlib import Path

from ..core.protocols import Policy
from ..core.specs import GameId
from .opening import open_config
from .players import Player

_TARGET = "the player"


def train_best_response(
    target: Policy, game: GameId, seed: int, steps: int | None, minutes: float | None, show_progress: bool
) -> Policy:
    """A policy that plays its best move, trained in each seat in turn against `target` in all the others."""
    bindings = [f"game.{name} = {value!r}" for name, value in game.arguments.items()]
    bindings.append(f"Run.players = ('learner', {_TARGET!r})")
    with (
        open_config(
            "best_response", game.source.given if game.source else game.name, steps, minutes, [], bindings
        ) as config,
        tempfile.TemporaryDirectory() as run_dir,
    ):
        from .learner import assemble, training_env

        with closing(training_env(config)) as env:
            learner = assemble(config, env, Path(run_dir), seed, {_TARGET: target})
            if stopped_by := learner.learn(Path(run_dir), show_progress):
                signal.raise_signal(stopped_by)  # A response that was cut short would understate the bound,
                raise KeyboardInterrupt  # even where the caller ignores that signal.
        return Player.named(Path(run_dir)).saved_policy(greedy=True)
