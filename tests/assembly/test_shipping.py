"""What goes to another machine with a user's code."""

import shutil
import subprocess
import sys

import pytest

from sparring.assembly import shipping
from sparring.assembly.shipping import Shipment

RULES = """
import pathlib
import calendar
from parts.costs import COST

HERE = pathlib.Path(__file__).parent

def total(argument):
    import late
    paths = [HERE / "../deck.csv", HERE / f"level_{2}.txt", *(HERE / "maps").iterdir(), "here.txt", argument]
    return calendar.DAYS + COST + late.ONE + sum(int(pathlib.Path(each).read_text()) for each in paths)

RUN, ODD = "runs", ["/", ".", "*", "..", "", "a[", "/etc/hostname"]
"""
NEEDED = {
    "game/rules.py": RULES,
    "game/calendar.py": "DAYS = 1",
    "game/late.py": "ONE = 2",
    "game/parts/__init__.py": "",
    "game/parts/costs.py": "from .base import COST",
    "game/parts/base.py": "COST = 4",
    "deck.csv": "8",
    "game/level_2.txt": "16",
    "game/maps/a.txt": "32",
    "here.txt": "64",
    "given.txt": "128",
}
UNNEEDED = ["game/diary.txt", "game/unused.py", "game/maps/.secret", "runs/a/checkpoints/1/manifest.json"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name, text in (NEEDED | dict.fromkeys(UNNEEDED, "")).items():
        (tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "home" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"


def test_code_runs_elsewhere_with_the_files_that_it_names_and_no_others(home, tmp_path):
    there = tmp_path / "there"
    rules = Shipment(there).add_file(home / "game" / "rules.py", ["given.txt"])
    shutil.rmtree(home)
    folder = str(there / rules.parent)
    program = f"import sys; sys.path[0] = {folder!r}; import rules; print(rules.total('given.txt'))"
    assert subprocess.check_output([sys.executable, "-BSc", program], cwd=there, text=True) == "255\n"
    sent = {each.name for each in there.rglob("*") if each.is_file()}
    assert sent == {name.rpartition("/")[2] for name in NEEDED}


def test_what_is_too_large_is_left_out_with_a_warning(home, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shipping, "MOST_BYTES", 10_000)
    (home / "game" / "maps" / "b.txt").write_text("8" * 10_000)
    Shipment(tmp_path / "there").add_file(home / "game" / "rules.py")
    sent = {each.name for each in (tmp_path / "there").rglob("*")}
    assert "maps is too large" in caplog.text and "deck.csv" in sent and "maps" not in sent
