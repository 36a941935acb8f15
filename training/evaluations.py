"""Keeps a run's evaluations to a small share of a budget in minutes, however slow or long its games are."""

import logging
import math
from typing import NamedTuple

from ..core.records import Progress
from .run import Run

_SHARE, _LEAST_SECONDS = 0.1, 8
_LEAST_GAMES = 4


class Terms(NamedTuple):
    games: int
    patience: float  # It is given up after so many seconds in which no game ends.


class Allowance:
    def __init__(self, run: Run) -> None:
        self._run, self._games, self._seconds_each_step = run, run.evaluation_games, math.inf

    def note(self, steps: int, seconds: float) -> None:
        """Of a rollout. The first may have had to compile, so the quickest counts."""
        self._seconds_each_step = min(self._seconds_each_step, seconds / max(steps, 1))

    def terms(self, progress: Progress) -> Terms:
        if not self._run.minutes:  # Such a run can be repeated exactly, and so can its evaluations.
            return Terms(self._games, max(300, progress.seconds))
        seconds = max(_LEAST_SECONDS, _SHARE * 60 * self._run.minutes)
        if self._seconds_each_step < math.inf:
            length = max(1, progress.steps / (progress.episodes + self._run.tables))
            # Tables whose games have ended play on until the last has, which takes about as long again.
            fitting = max(_LEAST_GAMES, int(seconds / (2 * length * self._seconds_each_step)))
            if fitting < self._games:
                self._games = 1 << fitting.bit_length() - 1
                logging.getLogger("sparring").info(
                    "To keep to the budget, evaluations play %d games.", self._games
                )
        return Terms(self._games, max(30, 2 * seconds))
