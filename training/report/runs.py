"""Reads runs' figures, groups those that differ only by seed, and ranks the groups."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...arena.match import interval
from ...core.errors import SparringError
from ...serving.manifest import RECORD
from ..run_folder import read_record, settings_of

MOST_RUNS = 1000
STEPS, SECONDS = "steps", "time/seconds"
EVALUATION, TRAINING = "evaluation/score", "game/score"
_LAST_SHARE = 0.1  # A training score is final over this share of the steps.


@dataclass(frozen=True)
class LoggedRun:
    folder: Path
    record: dict[str, Any]
    figures: dict[str, np.ndarray]  # By name: (N, 3) steps, seconds and the value.

    @property
    def end(self) -> np.ndarray:
        """The steps and seconds that it came to."""
        return self.figures[SECONDS][-1, :2]

    def final(self, name: str) -> float:
        steps, _, values = self.figures[name].T
        return float(
            values[-1] if name == EVALUATION else values[steps >= (1 - _LAST_SHARE) * steps[-1]].mean()
        )


@dataclass
class Group:
    settings: dict[str, str]
    runs: list[LoggedRun] = field(default_factory=list)
    name: str = ""
    differences: dict[str, str] = field(default_factory=dict)  # Its settings that a rival's are not.
    rank: int | None = None  # Among the groups of its contest.
    measure: str | None = None  # The figure by which those are ranked.

    @property
    def contest(self) -> str:
        """The game, and how it is evaluated: only within one can scores be compared."""
        game, rival, place = (
            self.settings.get(f"Run.{name}", "None").strip("'\"")
            for name in ("game", "evaluation_opponent", "evaluation_game")
        )
        return (
            game
            + f", against {rival}" * (rival not in ("random", "None"))
            + f", on {place}" * (place != "None")
        )

    def has(self, name: str) -> bool:
        return all(name in run.figures for run in self.runs)

    @property
    def score(self) -> tuple[float, list[float] | None]:
        """The mean over seeds, and its 95% interval."""
        finals = np.array([run.final(self.measure) if self.measure else math.nan for run in self.runs])
        return float(finals.mean()), interval(finals, np.arange(len(finals))) if self.measure else None


def read_groups(paths: Sequence[Path]) -> list[Group]:
    """By game, and the best first."""
    folders = [*{folder.resolve(): folder for path in paths for folder in _run_folders(path)}.values()]
    if len(folders) > MOST_RUNS:
        raise SparringError(f"A report holds at most {MOST_RUNS:,} runs, not {len(folders):,}.")
    by_settings: dict[str, Group] = {}
    for run in filter(None, map(_read_run, folders)):
        settings = settings_of(run.record)
        by_settings.setdefault(json.dumps(settings, sort_keys=True), Group(settings)).runs.append(run)
    if not by_settings:
        raise SparringError("No run has logged anything yet.")
    groups = []
    for contest in sorted({each.contest for each in by_settings.values()}):
        rivals = _ranked([each for each in by_settings.values() if each.contest == contest])
        _name(rivals, first=len(groups) + 1)
        groups += rivals
    return groups


def _name(groups: list[Group], first: int) -> None:
    """After the bindings that set each apart, or its first run's folder if those are too many."""
    names = sorted({name for group in groups for name in group.settings})
    varied = [name for name in names if len({group.settings.get(name) for group in groups}) > 1]
    for number, group in enumerate(groups, start=first):
        group.differences = {name: group.settings.get(name, "") for name in varied}
        told = ", ".join(f"{name} = {value}" for name, value in group.differences.items() if value)
        group.name = f"{number}: " + (told if 0 < len(told) <= 60 else group.runs[0].folder.resolve().name)


def _ranked(groups: list[Group]) -> list[Group]:
    """By the last evaluation if any has had one, and otherwise by the end of training."""
    measure = EVALUATION if any(group.has(EVALUATION) for group in groups) else TRAINING
    scored, others = ([group for group in groups if group.has(measure) == wanted] for wanted in (True, False))
    for group in scored:
        group.measure = measure
    scored.sort(key=lambda group: -group.score[0])
    for rank, group in enumerate(scored, start=1):
        group.rank = rank
    return scored + others


def _run_folders(path: Path) -> list[Path]:
    found = [path] if (path / RECORD).exists() else sorted(each.parent for each in path.glob(f"*/{RECORD}"))
    if not found:
        raise SparringError(
            f"{path} is no run, and holds none." if path.exists() else f"{path} does not exist."
        )
    return found


def _read_run(folder: Path) -> LoggedRun | None:
    record, path, points, skipped = read_record(folder / RECORD), folder / "metrics.jsonl", {}, 0
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.exists() else []
    except OSError as error:
        raise SparringError(f"Cannot read {path}: {error.strerror}.") from None
    for line in filter(str.strip, lines):
        try:
            figures = {name: float(value) for name, value in json.loads(line).items()}
            if not math.isfinite(sum(when := (figures[STEPS], figures[SECONDS]))):
                raise ValueError
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            skipped += 1
            continue
        for name, value in figures.items():
            if math.isfinite(value):
                points.setdefault(name, []).append((*when, value))
    if skipped or not points:
        problem = f"has {skipped:,} line(s) that cannot be read" if skipped else "has no figures yet"
        logging.getLogger("sparring").warning("Warning: %s %s.", path, problem)
    return (
        LoggedRun(folder, record, {name: np.array(sorted(each)) for name, each in points.items()})
        if points
        else None
    )
