"""Runs each page's examples in an empty folder, with tiny budgets.

A block with a title is saved as that file. One after a "not run" comment needs what a test does not have.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import write_bindings
from tests.helpers import warm_python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^(<!-- not run: .+ -->\n)?```(\w+)(?: title="(.+)")?\n((?s:.*?))^```$', re.MULTILINE)
# Later flags win, and a page cannot be clicked here.
SHRUNK = r"""
sparring() {
  local more=()
  case $1 in
    train) [[ $* == *runs/nim* ]] || {
      set -- "${@/--minutes=*/--steps=1}"
      more=(--steps=1 --gin_bindings=Run.{tables=4,rollout_length=4,evaluation_seconds=None})
    } ;;
    evaluate | export | rate) more=(--games=2) ;;
    play) more=(--terminal) ;;
    serve) exec "$PYTHON" -m sparring.cli."$@" ;;
  esac
  eval "$WARM_PYTHON" -m 'sparring.cli."$@" "${more[@]}"'
}
"""


def blocks(page):
    return [block[1:] for block in BLOCK.findall(page.read_text(encoding="utf-8")) if not block[0]]


def run(command, folder):
    options = {
        "cwd": folder,
        "env": {**os.environ, "PYTHON": sys.executable, "WARM_PYTHON": shlex.join(warm_python())},
        "stdin": subprocess.DEVNULL,
    }
    with (folder / "output").open("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
        try:
            status = process.wait(timeout=600)
        finally:
            with contextlib.suppress(ProcessLookupError):  # A server that the page left running.
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        text = output.read()
    assert status == 0 and not re.search('Traceback|"error"|nothing in this run uses', text), text
    return text


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    shown = ""
    for language, title, text in blocks(page):
        if title:
            (tmp_path / title).write_text(text, encoding="utf-8")
        elif language == "text":  # What the block before prints.
            assert text.strip().removesuffix("...") in shown
        else:
            program = {
                "sh": ["bash", "-eo", "pipefail", "-c", SHRUNK + text],
                "python": [*warm_python(), "-c", text],
            }
            shown = run(program[language], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_page_of_bindings_is_current_and_explains_each():
    page = write_bindings.page()
    assert page == write_bindings.PAGE.read_text(encoding="utf-8"), "Run: python -m scripts.write_bindings"
    assert "|  |\n" not in page
