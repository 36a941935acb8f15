"""Draws the learning curves of runs that `benchmarks.strength --keep` left, for the docs.

python -m benchmarks.curves PICTURE RUN_DIR...
"""

import json
import math
import sys
from pathlib import Path

from matplotlib.figure import Figure

_COLUMNS = 3


def draw(picture: Path, runs: list[Path]) -> None:
    rows = math.ceil(len(runs) / _COLUMNS)
    figure = Figure((10, 2.5 * rows), layout="constrained")
    for index, run in enumerate(runs, start=1):
        record = json.loads((run / "run.json").read_text())
        lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        scored = [line for line in lines if "evaluation/score" in line]
        rival = record["bindings"]["Run.evaluation_opponent"].strip("'")
        axes = figure.add_subplot(rows, _COLUMNS, index)
        minutes = [line["time/seconds"] / 60 for line in scored]
        axes.plot(minutes, [line["evaluation/score"] for line in scored], marker=".")
        against = f" against {rival}" if "evaluation/win_rate" in scored[0] else ""
        axes.set(title=record["config"], xlabel="minutes on one core", ylabel=f"score{against}", xlim=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    draw(Path(sys.argv[1]), [Path(each) for each in sys.argv[2:]])
