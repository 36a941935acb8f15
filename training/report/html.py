"""HTML files that need no other. Text enters them only escaped."""

import base64
import io
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ...core import files

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body { max-width: 64rem; margin: 0 auto; padding: 1rem; font: 1rem/1.45 system-ui, sans-serif; }
h1, h2, li { overflow-wrap: anywhere; } h2 { margin-top: 2.2rem; border-bottom: 2px solid #f2c14e; }
h3 { margin: 1.4rem 0 .3rem; } img { width: 100%; } div { overflow-x: auto; } p { color: #55606c; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .9rem .3rem 0; border-bottom: 1px solid #dde1e6; text-align: left; }
</style>"""


def write_page(path: Path, title: str, parts: Sequence[str]) -> Path:
    lines = [_HEAD, f"<title>{escape(title)}</title>", f"<h1>{escape(title)}</h1>", *parts, "</html>\n"]
    write(path, "\n".join(lines).encode(errors="replace"))
    return path


def write(path: Path, content: bytes) -> None:
    with files.new_file(path) as draft:
        draft.write_bytes(content)


def png(figure: Figure) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", dpi=130)
    return content.getvalue()


def picture(caption: str, content: bytes) -> str:
    source = "data:image/png;base64," + base64.b64encode(content).decode()
    return f'<h3>{escape(caption)}</h3><img alt="{escape(caption)}" src="{source}">'


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    return "<div><table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table></div>"
