"""Opens a config: TensorFlow is set up as it asks, before anything that needs TensorFlow is imported."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from ..core.errors import SparringError, check_count, check_positive
from ..envs.registry import canonical_name
from .gin_files import Preview, find_config
from .players import Name
from .runtime import start_tensorflow

if TYPE_CHECKING:
    from .config import Config


def start_tensorflow_for(
    config: Name, gin_files: Sequence[Name], gin_bindings: Sequence[str], threads: int | None = None
) -> None:
    preview = Preview()
    preview.read_file(find_config(os.fspath(config)))
    preview.read_overrides(gin_files, gin_bindings)
    start_tensorflow(threads, preview.run.get("threads_per_op"), preview.run.get("onednn"))


def open_config(
    config: Name,
    game: object,
    steps: int | None,
    minutes: float | None,
    gin_files: Sequence[Name],
    gin_bindings: Sequence[str],
    threads: int | None = None,
    start_from: Name | None = None,
    stored_choice: str | None = None,
    imitate: Name | None = None,
) -> AbstractContextManager["Config"]:
    overrides: dict[str, Any] = (
        {} if game is None else {"game": canonical_name(game) if isinstance(game, str) else game}
    )
    players = {"start_from": start_from, "imitate": imitate}
    overrides |= {name: os.fspath(each) for name, each in players.items() if each is not None}
    if steps is not None and minutes is not None:
        raise SparringError("Give the budget as steps or as minutes, not both.")
    if steps is not None:
        steps = int(steps) if isinstance(steps, float) and steps.is_integer() else steps  # As 1e6 is.
        check_count("steps", steps)
        overrides |= {"steps": steps, "minutes": None, "games": None}
    if minutes is not None:
        check_positive("minutes", minutes)
        overrides |= {"steps": None, "minutes": minutes, "games": None}
    start_tensorflow_for(config, gin_files, gin_bindings, threads)
    from .config import configured

    return configured(config, gin_files, gin_bindings, overrides, threads, stored_choice)
