"""A run's metrics, as TensorBoard scalars and as JSON lines."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import psutil
from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # type: ignore[attr-defined]
from tensorboard.compat.proto.summary_pb2 import Summary  # type: ignore[attr-defined]
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from ..core import files
from ..core.records import Progress


class Summaries:
    """Averages metrics between writes. Starting at `steps` drops what a lost stretch logged after that."""

    def __init__(self, run_dir: Path, steps: int) -> None:
        self._lines = run_dir / "metrics.jsonl"
        self._sums: dict[str, float] = defaultdict(float)
        self._weights: dict[str, float] = defaultdict(float)
        with files.writing(self._lines):
            _drop_lines_after(self._lines, steps)
            self._events = EventFileWriter(str(run_dir / "tensorboard"))
        restart = SessionLog(status=SessionLog.START)
        self._events.add_event(Event(step=steps + 1, session_log=restart))

    def add(self, metrics: Mapping[str, float], weight: float = 1) -> None:
        for name, value in metrics.items():
            self._sums[name] += weight * value
            self._weights[name] += weight

    def write(self, progress: Progress) -> dict[str, float]:
        """Logs and returns the means since the last write."""
        metrics = {name: total / self._weights[name] for name, total in self._sums.items()}
        metrics |= {
            "game/episodes": progress.episodes,
            "train/updates": progress.updates,
            "time/seconds": progress.seconds,
            "memory/resident_mib": psutil.Process().memory_info().rss / 2**20,
        }
        metrics = {name: value for name, value in sorted(metrics.items()) if math.isfinite(value)}
        self._sums.clear()
        self._weights.clear()
        values = [Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()]
        summary = Summary(value=values)
        with files.writing(self._lines), self._lines.open("a", encoding="utf-8") as lines:
            lines.write(json.dumps({"steps": progress.steps, **metrics}) + "\n")
            self._events.add_event(Event(wall_time=time.time(), step=progress.steps, summary=summary))
            self._events.flush()
        return metrics

    def close(self) -> None:
        self._events.close()


def _drop_lines_after(path: Path, steps: int) -> None:
    if not path.exists():
        return
    with path.open("rb+") as lines:
        kept = 0
        for line in lines:
            try:
                if not line.endswith(b"\n") or json.loads(line)["steps"] > steps:
                    break
            except (ValueError, KeyError, TypeError):
                pass  # Not ours to judge: an edited line stays.
            kept += len(line)
        lines.truncate(kept)
