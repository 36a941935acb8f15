"""A balance report as one HTML file that needs no other."""

import warnings
from collections.abc import Sequence
from html import escape
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ...arena.balance_table import Study, remarks_of, studies_of, table_of, title_of
from . import html
from .plots import STYLE

_MOST_MOVES = 50


def write_balance(result: Study, folder: Path) -> Path:
    studies = studies_of(result)
    parts = [f"<p>{escape(result['player'])} played every seat. Intervals are 95%.</p>"]
    for heading, lines in remarks_of(result).items():
        parts.append(f"<h2>{heading}</h2><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>")
    parts += ["<h2>Figures</h2>", html.table(["", *map(title_of, studies)], table_of(result))]
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):  # Of missing glyphs.
        figures = {"Each seat's advantage": _seats(studies)} if len(result["seats"]) > 1 else {}
        figures["Lengths and scores"] = _histograms(studies)
        parts += [html.picture(caption, html.png(figure)) for caption, figure in figures.items()]
    for study in studies:
        listed = [(kind, each) for kind, moves in study["moves"].items() for each in moves[:_MOST_MOVES]]
        if rows := [[each["move"], f"nearly {kind}", each["chosen"], each["legal"]] for kind, each in listed]:
            parts.append(f"<h3>Moves that stand out: {escape(title_of(study))}</h3>")
            parts.append(html.table(["move", "is chosen", "times chosen", "times legal"], rows))
    return html.write_page(folder / "balance.html", f"The balance of {result['game']}", parts)


def _seats(studies: Sequence[Study]) -> Figure:
    axes = (figure := Figure((10, 3.2), layout="constrained")).subplots()
    width = 0.6 / len(studies)
    for index, study in enumerate(studies):
        edges, highs = (
            100 * np.array([[seat["advantage"], seat["advantage_ci95"][1]] for seat in study["seats"]])
        ).T
        places = np.arange(len(edges)) + width * (index - (len(studies) - 1) / 2)
        axes.bar(places, edges, width, yerr=highs - edges, capsize=4, label=title_of(study))
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(
        xlabel="Seat",
        ylabel="Wins in 100, less a fair share",
        xticks=range(max(len(each["seats"]) for each in studies)),
    )
    if len(studies) > 1:
        axes.legend()
    return figure


def _histograms(studies: Sequence[Study]) -> Figure:
    figure = Figure((10, 3.2), layout="constrained")
    for axes, (key, label) in zip(
        figure.subplots(1, 2), [("length", "Moves in a game"), ("scores", "A seat's score")], strict=True
    ):
        for study in studies:
            counts, edges = (np.array(study[key]["histogram"][each]) for each in ("counts", "edges"))
            axes.stairs(
                100 * counts / counts.sum() / np.diff(edges),
                edges,
                fill=True,
                alpha=0.6,
                label=title_of(study),
            )
        axes.set(xlabel=label, ylabel="% for each unit")
    if len(studies) > 1:
        figure.axes[0].legend()
    return figure
