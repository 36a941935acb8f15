"""Shows a run's rate, time left and latest score on standard error."""

import sys
import time
from collections.abc import Mapping

from tqdm import tqdm

from ..core.records import Progress

_SECONDS_BETWEEN_LINES = 30  # Where there is no terminal to redraw, such as in a log file.
_FORMAT = "{percentage:3.0f}%|{bar:12}| {desc}"


class ProgressBar:
    def __init__(self, progress: Progress, score_name: str, shown: bool) -> None:
        self._start = Progress(**vars(progress))
        self._shown, self._next_line = shown, 0.0
        self._score_name = score_name
        self._score: float | None = None
        self._bar = tqdm(total=1, bar_format=_FORMAT, mininterval=0.5, miniters=0) if self._redraws else None

    @property
    def _redraws(self) -> bool:
        return self._shown and sys.stderr.isatty()

    def note(self, metrics: Mapping[str, float]) -> None:
        self._score = metrics.get(self._score_name, self._score)

    def show(self, progress: Progress, *, last: bool = False) -> None:
        if self._bar is not None:
            self._bar.set_description_str(self._describe(progress), refresh=False)
            self._bar.update(progress.fraction - self._bar.n)
        elif self._shown and (last or time.monotonic() >= self._next_line):
            print(f"{progress.fraction:4.0%} {self._describe(progress)}", file=sys.stderr, flush=True)
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _describe(self, progress: Progress) -> str:
        seconds = max(progress.seconds - self._start.seconds, 1e-9)
        spent = max(progress.fraction - self._start.fraction, 1e-9)
        parts = [
            f"{tqdm.format_sizeof(progress.steps)} steps",
            f"{(progress.steps - self._start.steps) / seconds:,.0f}/s",
            f"{tqdm.format_interval(seconds * (1 - progress.fraction) / spent)} left",
        ]
        return ", ".join(parts if self._score is None else [*parts, f"score {self._score:+.2f}"])
