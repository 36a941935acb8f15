"""Writes the report: one HTML file that needs no other, its plots as PNGs, and the ranking as CSV."""

import base64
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

from ...core import files
from .plots import MOST_GROUPS, STYLE, plots
from .runs import EVALUATION, Group

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Sparring report</title><link rel="icon" href="data:,">
<style>
body { max-width: 64rem; margin: 0 auto; padding: 1rem; font: 1rem/1.45 system-ui, sans-serif; }
h2 { margin-top: 2.2rem; border-bottom: 2px solid #f2c14e; overflow-wrap: anywhere; }
h3 { margin: 1.4rem 0 .3rem; } img { width: 100%; } div { overflow-x: auto; } p { color: #55606c; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .9rem .3rem 0; border-bottom: 1px solid #dde1e6; text-align: left; }
</style>
<h1>Sparring report</h1>
<p>Runs that differ only by seed form a group. A line is its mean, and a band goes from its least to its most.
An interval is Student's 95% over seeds.</p>"""


def write_report(groups: Sequence[Group], folder: Path) -> Path:
    parts, games = [_HEAD], [(game, list(own)) for game, own in groupby(groups, lambda group: group.contest)]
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
                figure.savefig(picture := io.BytesIO(), format="png", dpi=130)
                _write(folder / f"{prefix}{name}.png", picture.getvalue())
                source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
                parts.append(f'<h3>{escape(caption)}</h3><img alt="{escape(caption)}" src="{source}">')
        if varied := own[0].differences:
            rows = [[name, *(group.differences[name] for group in own)] for name in varied]
            header = ["binding", *(f"group {group.name.partition(':')[0]}" for group in own)]
            parts += ["<h3>Bindings that differ</h3>", _table(header, rows)]
    _write(folder / "ranking.csv", _csv(groups).encode("utf-8-sig", errors="replace"))
    _write(folder / "report.html", "\n".join([*parts, "</html>\n"]).encode(errors="replace"))
    return folder / "report.html"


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
    return _table(["rank", "group", "config", "score", "interval", "seeds", "steps", "minutes", "runs"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    return "<div><table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table></div>"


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


def _write(path: Path, content: bytes) -> None:
    with files.new_file(path) as draft:
        draft.write_bytes(content)
