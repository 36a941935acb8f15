"""The report's plots. A line is the mean over a group's seeds, and its band their least and most."""

from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from .runs import EVALUATION, SECONDS, TRAINING, Group, LoggedRun

MOST_GROUPS = 10  # In one game's plots: its best.
_POINTS, _POOLS = 200, 6
_LOSSES = {"loss": "Loss", "policy_loss": "Policy loss", "value_loss": "Value loss"}
_PHASES = {"time/collect": "playing", "time/update": "learning"}
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A name with a dollar sign is just a name.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "font.size": 10,
}


def plots(groups: Sequence[Group]) -> Iterator[tuple[str, str, Figure]]:
    """The file name, caption and figure of each plot that these groups of one game have figures for."""
    groups = groups[:MOST_GROUPS]
    curves = {
        "evaluation": ("Evaluation score", [(EVALUATION, "Score", 0), (EVALUATION, "Score", 1)]),
        "training": ("Score in training", [(TRAINING, "Score", 0), (TRAINING, "Score", 1)]),
        "losses": ("Losses", [(f"train/{name}", title, 0) for name, title in _LOSSES.items()]),
        "value": ("How well the value predicts", [("train/explained_variance", "Explained variance", 0)]),
        "entropy": (
            "Entropy and exploring",
            [("train/entropy", "Entropy", 0), ("train/epsilon", "Epsilon", 0)],
        ),
    }
    for file, (caption, panels) in curves.items():
        if present := [panel for panel in panels if any(group.has(panel[0]) for group in groups)]:
            yield file, caption, _curves(groups, present)
    if timed := [group for group in groups if all(map(group.has, [*_PHASES, "train/updates"]))]:
        yield "time", "Where the time goes", _time(timed)
    if pooled := [(group.name, run) for group in groups for run in group.runs if _opponents(run)][:_POOLS]:
        yield "pool", "The learner's win rate against each snapshot in its pool", _pools(pooled)


def band(runs: Sequence[LoggedRun], name: str, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """(N,) places on the axis of steps (0) or seconds (1), and each run's (N,) values there.

    They end where the shortest run does. Many points are averaged, so that none is merely skipped.
    """
    series = [_averaged(run.figures[name])[:, [axis, 2]].T for run in runs]
    end = min(x[-1] for x, _ in series)
    places = np.linspace(min(end, max(x[0] for x, _ in series)), end, _POINTS)
    places = series[0][0] if len(series) == 1 else np.unique(places)
    return places, np.array([np.interp(places, x, y) for x, y in series])


def _averaged(points: np.ndarray) -> np.ndarray:
    return np.array([part.mean(axis=0) for part in np.array_split(points, min(_POINTS, len(points)))])


def _curves(groups: Sequence[Group], panels: list[tuple[str, str, int]]) -> Figure:
    figure, lines = Figure((10, 3.3 + 0.2 * -(-len(groups) // 2)), layout="constrained"), {}
    for axes, (name, title, axis) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        for index, group in enumerate(groups):
            if group.has(name):
                x, values = band(group.runs, name, axis)
                x, colour = x / 60 if axis else x, f"C{index}"
                marker = "o" if len(x) < 12 else None
                (lines[index],) = axes.plot(x, values.mean(axis=0), color=colour, marker=marker, markersize=4)
                axes.fill_between(
                    x, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.18, linewidth=0
                )
        axes.set(xlabel="Minutes" if axis else "Steps", ylabel=title, xlim=(0, None))
        if not axis:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    order = sorted(lines)
    figure.legend(
        [lines[each] for each in order],
        [groups[each].name for each in order],
        loc="outside lower center",
        ncols=2,
    )
    return figure


def time_shares(run: LoggedRun) -> np.ndarray:
    """The shares of playing, learning and the rest. A line has the mean of the updates since the last."""
    steps, _, updates = run.figures["train/updates"].T
    done = [np.diff(np.interp(run.figures[name][:, 0], steps, updates), prepend=0) for name in _PHASES]
    spent = np.array([each @ run.figures[name][:, 2] for name, each in zip(_PHASES, done, strict=True)])
    total = max(run.figures[SECONDS][-1, 2], spent.sum(), 1e-9)
    return np.append(spent, total - spent.sum()) / total


def _time(groups: Sequence[Group]) -> Figure:
    figure = Figure((10, 1.3 + 0.35 * len(groups)), layout="constrained")
    axes, shares = (
        figure.subplots(),
        100 * np.array([np.mean([*map(time_shares, each.runs)], axis=0) for each in groups]),
    )
    labels, colours = (
        [*_PHASES.values(), "evaluating, saving and the rest"],
        ["#7fb2d9", "#f2c14e", "#c9ced4"],
    )
    for index, (label, colour) in enumerate(zip(labels, colours, strict=True)):
        bars = axes.barh(
            range(len(groups)),
            shares[:, index],
            left=shares[:, :index].sum(axis=1),
            label=label,
            color=colour,
        )
        axes.bar_label(
            bars, [f"{each:.0f}%" * bool(each >= 4) for each in shares[:, index]], label_type="center"
        )
    axes.set(yticks=range(len(groups)), yticklabels=[each.name for each in groups], xlim=(0, 100), xticks=[])
    axes.invert_yaxis()
    axes.grid(False)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _opponents(run: LoggedRun) -> dict[int, np.ndarray]:
    names = {name.removeprefix("self_play/"): name for name in run.figures if name.startswith("self_play/")}
    return {int(steps): run.figures[name] for steps, name in names.items() if steps.isdecimal()}


def _pools(runs: Sequence[tuple[str, LoggedRun]]) -> Figure:
    columns = min(len(runs), 2)
    rows = -(-len(runs) // columns)
    figure, dots = Figure((10, 3.4 * rows), layout="constrained"), None
    for index, (name, run) in enumerate(runs, start=1):
        axes = figure.add_subplot(rows, columns, index)
        for taken, points in _opponents(run).items():
            shades = {"c": points[:, 2], "cmap": matplotlib.colormaps["RdYlBu"], "vmin": 0, "vmax": 1}
            dots = axes.scatter(
                points[:, 0], np.full(len(points), taken), marker="s", edgecolors="#0003", **shades
            )
        axes.set(title=f"{name}, seed {run.record['seed']}", xlabel="Steps", ylabel="Snapshot taken at step")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(EngFormatter(sep=""))
    if dots:
        figure.colorbar(dots, ax=figure.axes, label="Win rate")
    return figure
