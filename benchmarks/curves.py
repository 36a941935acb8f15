"""Draws the shipped bots' learning curves for the docs, from runs that `benchmarks.strength --keep` left.

python -m benchmarks.curves RUN_DIR...

The points are kept beside the picture, so a bot that is retrained needs only its own run.
"""

import json
import math
import sys
from pathlib import Path

from matplotlib.figure import Figure

_POINTS = Path(__file__).parents[1] / "docs" / "curves.json"
_COLUMNS = 3


def read_curve(run: Path) -> tuple[str, dict]:
    """The config's name, and the run's evaluations."""
    record = json.loads((run / "run.json").read_text())
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    scored = [line for line in lines if "evaluation/score" in line]
    rival = record["bindings"]["Run.evaluation_opponent"].strip("'")
    return record["config"], {
        "label": f"score against {rival}" if "evaluation/win_rate" in scored[0] else "score",
        "minutes": [round(line["time/seconds"] / 60, 1) for line in scored],
        "scores": [round(line["evaluation/score"], 3) for line in scored],
    }


def draw(picture: Path, curves: dict[str, dict]) -> None:
    rows = math.ceil(len(curves) / _COLUMNS)
    figure = Figure((10, 2.5 * rows), layout="constrained")
    for index, (config, curve) in enumerate(sorted(curves.items()), start=1):
        axes = figure.add_subplot(rows, _COLUMNS, index)
        axes.plot(curve["minutes"], curve["scores"], marker=".")
        axes.set(title=config, xlabel="minutes on one core", ylabel=curve["label"], xlim=0)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    kept = json.loads(_POINTS.read_text()) if _POINTS.exists() else {}
    kept.update(read_curve(Path(run)) for run in sys.argv[1:])
    _POINTS.write_text(json.dumps(kept, sort_keys=True) + "\n")
    draw(_POINTS.with_suffix(".png"), kept)
