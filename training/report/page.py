"""Writes the report: one HTML file that needs no other, its plots as PNGs, and the ranking as CSV."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

from . import html
from .plots import MOST_GROUPS, STYLE, plots
from .runs import EVALUATION, Group

_INTRODUCTION = """<p>Runs that differ only by seed form a group. A line is its mean, and a band goes from
its least to its most. An interval is Student's 95% over seeds.</p>"""


def write_report(groups: Sequence[Group], folder: Path) -> Path:
    parts, games = (
        [_INTRODUCTION],
        [(game, list(own)) for game, own in groupby(groups, lambda group: group.contest)],
    )
    for number, (game, own) in enumerate(games, start=1):
        how = (
            "the last evaluation" if own[0].measure == EVALUATION else "the training score in the last tenth"
        )
        more = f" The plots show the best {MOST_GROUPS}." * (len(own) > MOST_GROUPS)
        if any(name.startswith("game.") for name in own[0].differences):
            more += " The game's arguments differ, so the scores may not mean the same."
        parts += [f"<h2>{escape(game)}</h2><p>Ranked by {how}.{more}</p>", _ranking(own)]
        prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '_', game)[:60]}-" if len(games) > 1 else ""
        with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):  # Of missing glyphs.
            for name, caption, figure in plots(own):
                html.write(folder / f"{prefix}{name}.png", picture := html.png(figure))
                parts.append(html.picture(caption, picture))
        if varied := own[0].differences:
            rows = [[name, *(group.differences[name] for group in own)] for name in varied]
            header = ["binding", *(f"group {group.name.partition(':')[0]}" for group in own)]
            parts += ["<h3>Bindings that differ</h3>", html.table(header, rows)]
    html.write(folder / "ranking.csv", _csv(groups).encode("utf-8-sig", errors="replace"))
    return html.write_page(folder / "report.html", "Sparring report", parts)


def _summary(group: Group) -> dict[str, Any]:
    (score, ci95), (steps, seconds) = group.score, np.mean([run.end for run in group.runs], axis=0)
    return {
        "game": group.contest,
        "rank": group.rank,
        "group": group.name,
        "config": group.runs[0].record["config"],
        "seeds": len(group.runs),
        "measure": group.measure,
        "score": score if group.measure else None,
        "ci95_low": ci95 and ci95[0],
        "ci95_high": ci95 and ci95[1],
        "steps": round(steps),
        "minutes": round(seconds / 60, 2),
        "runs": "; ".join(str(run.folder) for run in group.runs),
    }


def _ranking(groups: Sequence[Group]) -> str:
    rows = []
    for each in map(_summary, groups):
        score = "-" if each["score"] is None else f"{each['score']:+.4g}"
        reach = "-" if each["ci95_low"] is None else f"{each['ci95_low']:+.4g} to {each['ci95_high']:+.4g}"
        first = [each["rank"] or "-", each["group"], each["config"], score, reach, each["seeds"]]
        rows.append([*first, f"{each['steps']:,}", f"{each['minutes']:.1f}", each["runs"]])
    return html.table(
        ["rank", "group", "config", "score", "interval", "seeds", "steps", "minutes", "runs"], rows
    )


def _csv(groups: Sequence[Group]) -> str:
    varied = sorted({name for group in groups for name in group.differences})
    rows = [_summary(group) | {name: group.settings.get(name) for name in varied} for group in groups]
    writer = csv.writer(text := io.StringIO())
    writer.writerows([*map(_inert, cells)] for cells in [rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = (
        isinstance(cell, str) and re.match(r"\s*[-+=@]", cell) and not re.fullmatch(r"-[\d.e-]+", cell)
    )
    return f"'{cell}" if is_formula else cell
