"""Checkpoints: each is a loadable bot, plus the state to resume from in its `resume` and `replay` folders."""

import dataclasses
import json
import logging
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ..arena.fingerprint import difference
from ..core import files
from ..core.protocols import Game
from ..core.records import Progress, State
from ..envs.registry import identity
from ..serving.manifest import CHECKPOINTS, SNAPSHOTS, Manifest, newest_whole, read_manifest
from ..serving.writer import BotWriter
from .pool import most_crowded
from .run_folder import has_other_sources

FORMAT_VERSION = 1
RESUME, REPLAY = "resume", "replay"
_REPLAYS_KEPT, SNAPSHOTS_KEPT = 2, 8
_ARRAY = "$array"  # In state.json, {"$array": name} stands for that entry of arrays.npz.


class Checkpoints:
    """A run's `checkpoints/<steps>` and `best/<steps>`. A spread of old bots stays in `snapshots/<steps>`."""

    def __init__(
        self, run_dir: Path, writer: BotWriter, manifest: Manifest, kept: int | None, game: Game | None = None
    ) -> None:
        self._game = game
        self._latest, self._best = run_dir / CHECKPOINTS, run_dir / "best"
        self._writer, self._manifest, self._kept = writer, manifest, kept
        files.remove_unfinished(self._latest)
        self._snapshots = run_dir / SNAPSHOTS
        files.remove_unfinished(self._best)
        files.remove_unfinished(self._snapshots)

    def save(self, progress: Progress, state: State) -> None:
        with files.new_folder(self._latest / str(progress.steps)) as folder:
            self._write_bot(folder, progress)
            agent = dict(state["agent"])
            if has_replay := "replay" in agent:
                _write_state(folder / REPLAY, agent.pop("replay"))
            _write_state(folder / RESUME, {**state, "agent": agent, "has_replay": has_replay})
        for old in files.numbered_folders(self._latest)[:-_REPLAYS_KEPT]:
            files.remove_unfinished(old)
            if (old / REPLAY).exists():
                files.remove_folder(old / REPLAY)
        if self._kept:
            for old in files.numbered_folders(self._latest)[: -self._kept]:
                self._retire(old)

    def save_snapshot(self, progress: Progress) -> None:
        """Between checkpoints, so that a short run has a spread of bots too."""
        if (target := self._snapshots / str(progress.steps)).exists():
            files.remove_folder(target)
        with files.new_folder(target) as folder:
            self._write_bot(folder, progress)
        self._thin_snapshots()

    def save_best(self, progress: Progress, score: float) -> None:
        """Stores the bot as the best, unless one with at least this score is there."""
        earlier = files.numbered_folders(self._best)
        if not np.isfinite(score) or any(self._stored_score(folder) >= score for folder in earlier):
            return
        target = self._best / str(progress.steps)
        if target in earlier:  # From a stretch that was lost, and has been played again.
            earlier.remove(target)
            files.remove_folder(target)
        with files.new_folder(target) as folder:
            self._write_bot(folder, progress, evaluation_score=score)
        for old in earlier:
            files.remove_folder(old)

    def load(self) -> tuple[Manifest, State] | None:
        """The newest whole checkpoint, or None in a new run. Damaged later ones are set aside."""
        saved = files.numbered_folders(self._latest)
        if not saved:
            return None
        whole, checkpoint = newest_whole(saved, read_checkpoint)
        for damaged in saved[saved.index(whole) + 1 :]:
            earlier = len(list(self._latest.glob(f"{damaged.name}.damaged*")))
            with files.writing(damaged):
                damaged.rename(damaged.with_name(f"{damaged.name}.damaged{earlier or ''}"))
        return checkpoint

    def _retire(self, checkpoint: Path) -> None:
        target = self._snapshots / checkpoint.name
        if target.exists():
            files.remove_folder(target)
        with files.writing(target):
            self._snapshots.mkdir(exist_ok=True)
            checkpoint.rename(target)
        for state in (RESUME, REPLAY):
            shutil.rmtree(target / state, ignore_errors=True)
        self._thin_snapshots()

    def _thin_snapshots(self) -> None:
        if len(kept := files.numbered_folders(self._snapshots)) > SNAPSHOTS_KEPT:
            files.remove_folder(kept[most_crowded([int(each.name) for each in kept])])

    def _write_bot(self, folder: Path, progress: Progress, **more: float) -> None:
        training = {**self._manifest.training, "steps": progress.steps, "seconds": progress.seconds, **more}
        self._writer.write(folder, dataclasses.replace(self._manifest, training=training))

    def _stored_score(self, folder: Path) -> float:
        """A score from other rules, or another opponent or number of games, is no rival to today's."""
        try:
            stored, _ = read_manifest(folder)
        except files.DamagedError:
            return -np.inf
        terms = [
            (
                identity(each.game.name),
                each.game.arguments,
                *(each.config.get(f"Run.evaluation_{name}") for name in ("opponent", "games", "game")),
            )
            for each in (stored, self._manifest)
        ]
        is_alike = terms[0] == terms[1] and not has_other_sources(stored.training, self._manifest.training)
        is_alike &= not (self._game and behaves_otherwise(stored, self._game))
        return stored.training["evaluation_score"] if is_alike else -np.inf


def behaves_otherwise(stored: Manifest, game: Game) -> str | None:
    """Where a game departs from the one that a bot learned. That may be its data, not its code."""
    is_known = any(each.spec == stored.encoding for each in game.encodings)
    return (
        difference(stored.fingerprint, game, stored.encoding.name)
        if stored.fingerprint and is_known
        else None
    )


def _write_state(folder: Path, state: State) -> None:
    arrays = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        arrays[name := f"array_{len(arrays)}"] = array
        return {_ARRAY: name}

    plain = json.loads(json.dumps(state, default=set_aside))
    folder.mkdir()
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
    index = {"format_version": FORMAT_VERSION, "files": files.checksums(folder), "state": plain}
    files.write_json(folder / "state.json", index)


def read_checkpoint(checkpoint: Path) -> tuple[Manifest, State]:
    manifest, _ = read_manifest(checkpoint)
    state = _read_state(checkpoint / RESUME)
    if (checkpoint / REPLAY).exists():
        state["agent"]["replay"] = _read_state(checkpoint / REPLAY)
    elif state["has_replay"]:
        logging.getLogger("sparring").warning("%s is gone, so the replay starts empty.", checkpoint / REPLAY)
    return manifest, state


def _read_state(folder: Path) -> State:
    index = files.read_json(folder / "state.json", FORMAT_VERSION)
    files.verify(folder, index["files"])
    with np.load(folder / "arrays.npz") as arrays:

        def fetch(entry: dict[str, Any]) -> Any:
            return arrays[entry[_ARRAY]] if _ARRAY in entry else entry

        return json.loads(json.dumps(index["state"]), object_hook=fetch)
