"""Training from a config."""

import contextlib
import dataclasses
import logging
import math
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ..assembly.binding_dicts import Bindings, as_lines
from ..assembly.gin_files import listed
from ..assembly.opening import open_config
from ..assembly.players import Name
from ..assembly.runtime import use_device
from ..core import files
from ..core.errors import SparringError, check_count, check_positive
from ..core.protocols import Env
from ..envs.registry import is_object, missing_object
from ..serving.manifest import CHECKPOINTS, RECORD, read_manifest
from ..training import run_folder
from .checking import check_quickly


def train(
    config: Name,
    run_dir: Name,
    *,
    game: object = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    start_from: Name | None = None,
    imitate: Name | None = None,
    gin_files: Sequence[Name] = (),
    gin_bindings: Bindings = (),
    callback: Callable[[dict[str, Any]], object] | None = None,
    pause_after: float | None = None,
    allow_changes: bool = False,
    threads: int | None = None,
    device: str = "auto",
    show_progress: bool = True,
) -> dict[str, Any]:
    """Trains in `run_dir` until the budget is spent. The same call again resumes.

    `game` is a name, a rules class, or a Gymnasium or PettingZoo environment, its class, or a function that
    makes one. `gin_bindings` are lines of gin, or a dict such as {"GAE.lam": 0.9}. `callback` gets each
    logged dict of metrics, and returns False to save and stop.
    `steps` or `minutes` is the run's total budget. `seed` defaults to the run's own, or 0 in a new run.
    `pause_after` saves and stops once this call has spent so many of the budget's steps, minutes or games.
    `start_from` names a trained player, whose weights a new run takes in place of random ones.
    `imitate` names a log or a player, whose moves the run first learns to copy.
    `device` is "auto" (a GPU if there is one), "cpu", "gpu" or "gpu:N".
    Returns "run_dir", "steps", "episodes", "updates", "seconds", "device", the latest "evaluation",
    "finished", and "signal": the number of the signal that ended the run early, or None.
    """
    if seed is not None:
        check_count("seed", seed, low=0, high=2**32 - 1)
    if pause_after is not None:
        check_positive("pause_after", pause_after)
    if not (callback is None or callable(callback)):
        raise SparringError(f"The callback must be a function of one dict, not {callback!r}.")
    folder, gin_bindings = files.user_path(run_dir), as_lines(gin_bindings)
    if game is None:
        _require_no_object(folder)
    stored = run_folder.stored_choice(folder)
    settings_in_use = open_config(
        config, game, steps, minutes, gin_files, gin_bindings, threads, start_from, stored, imitate
    )
    device = use_device(device)
    with settings_in_use as settings:
        from ..assembly.learner import assemble, training_env

        check_quickly(settings.game)
        with run_folder.claim(folder) as record, closing(training_env(settings)) as env:
            seed = seed if seed is not None else int(record["seed"]) if record else 0
            now = run_folder.new_record(settings.name, settings.game, env, settings.bindings, seed, device)
            changes = _changes(folder, record, now, settings.defaults, env)
            if record and changes and not allow_changes:
                raise SparringError(
                    f"{folder} holds a run of {record['config']} with other settings:\n  "
                    + "\n  ".join(changes)
                    + "\nUse a new --run_dir, or add --allow_changes to go on with the new settings. "
                    + f"To go on with its own, name {folder / 'config.gin'} as the config."
                )
            # Its own config.gin may stand in for the config.
            if record and not run_folder.changes(record, now, settings.defaults):
                now["config"] = record["config"]
            flags = {
                "game": settings.game.name if settings.game.source else game,
                "steps": steps,
                "minutes": minutes,
                "start_from": start_from,
                "imitate": imitate,
            }
            command = _command(config, gin_files, gin_bindings, **flags, seed=seed, threads=threads)
            settings = dataclasses.replace(settings, name=now["config"], command=command)
            learner = assemble(settings, env, folder, seed)
            learner.callback, learner.pause_after = callback, pause_after or math.inf
            if checkpoint := learner.checkpoints.load():
                manifest, state = checkpoint  # It may be older than the last change on record.
                is_alike = not (
                    changes or run_folder.changes(run_folder.record_of(manifest), now, settings.defaults)
                )
                learner.restore(state, games_in_progress=is_alike)
                del checkpoint, state  # A replay's copy may be large.
                _log("Resuming %s from step %s.", folder, f"{learner.progress.steps:,}")
            elif record:
                _log("%s has no checkpoint yet, so the run starts from step 0.", folder)
            for change in changes:
                _log("Changed %s", change)
            run_folder.write_record(folder, now | {"chosen": settings.chosen or stored}, settings.text)
            _log("Training %s on %s, on the %s.", settings.name, env.spec.name, device)
            signal = learner.learn(folder, show_progress)

    standing = learner.standing and dataclasses.asdict(learner.standing)
    return {
        "run_dir": str(folder),
        **{name: getattr(learner.progress, name) for name in ("steps", "episodes", "updates", "seconds")},
        "device": device,
        "evaluation": standing and {"opponent": learner.opponent, **standing},
        "finished": learner.progress.fraction >= 1,
        "signal": signal,
    }


def describe_config(
    config: Name,
    *,
    game: object = None,
    steps: int | None = None,
    minutes: float | None = None,
    start_from: Name | None = None,
    imitate: Name | None = None,
    gin_files: Sequence[Name] = (),
    gin_bindings: Bindings = (),
) -> str:
    """Every binding that `train` would use with these arguments, defaults included, as a gin file."""
    with open_config(
        config, game, steps, minutes, gin_files, as_lines(gin_bindings), None, start_from, imitate=imitate
    ) as settings:
        from ..assembly.learner import check_buildable

        check_buildable(settings)
        return settings.text


def _changes(
    run_dir: Path,
    before: Mapping[str, Any] | None,
    now: Mapping[str, Any],
    defaults: Mapping[str, str],
    env: Env,
) -> list[str]:
    """What a resumed run would go on with otherwise. One with no checkpoint has nothing to spoil."""
    from ..training.checkpoints import behaves_otherwise

    if not (before and (saved := files.numbered_folders(run_dir / CHECKPOINTS))):
        return []
    changes = run_folder.changes(before, now, defaults)
    if env.game and not changes:
        with contextlib.suppress(files.DamagedError):
            stored = read_manifest(saved[-1])[0]
            is_current = not run_folder.changes(run_folder.record_of(stored), now, defaults)
            if is_current and (difference := behaves_otherwise(stored, env.game)):
                changes.append(f"the game: {difference}")
    return changes


def _require_no_object(run_dir: Path) -> None:
    """Says that a run's game must be given again, if it was an object."""
    with contextlib.suppress(files.DamagedError):
        if (run_dir / RECORD).exists() and is_object(
            game := str(run_folder.read_record(run_dir / RECORD).get("game"))
        ):
            raise missing_object(game)


def _command(config: Name, gin_files: Sequence[Name], gin_bindings: Sequence[str], **flags: Any) -> str:
    """The same call on the command line. Gin files lose their folders, since a bot may be passed on."""
    words = [f"--{name}={value}" for name, value in flags.items() if value is not None]
    words += [f"--gin_file={Path(file).name}" for file in listed(gin_files)]
    words += [f"--gin_bindings={binding}" for binding in listed(gin_bindings)]
    return shlex.join(["sparring", "train", Path(config).name, "--run_dir=DIR", *words])


def _log(message: str, *values: object) -> None:
    logging.getLogger("sparring").info(message, *values)
