"""Games that fail, hang, crawl or change cost no training, and never hold a run past its time."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sparring import api
from sparring.core import files
from sparring.core.errors import SparringError
from sparring.core.records import Progress
from sparring.training import evaluations
from sparring.training.run import Run
from tests.helpers import binding_flags, warm_python

pytestmark = pytest.mark.slow
RULES = """\
import ctypes, itertools, pathlib, time
from tests.games import Nim
MADE = itertools.count()
PRIZE = int(pathlib.Path(__file__).with_name("prize.txt").read_text())

class Game(Nim):
    def __init__(self, rng, shape=None):
        assert shape in (None, ((1, 2), {{3: "a"}})), shape
        super().__init__(rng)
    def play(self, move):
        if pathlib.Path(__file__).with_name("run").joinpath("metrics.jsonl").exists() and next(MADE) > 200:
            pathlib.Path(__file__).with_name("struck").touch()
            {late}
        super().play(move)
    def scores(self):
        return [each + PRIZE * self.is_over() for each in super().scores()]
"""
SMALL = [
    "Run.tables = 4",
    "Run.rollout_length = 8",
    "Run.evaluation_games = 4",
    "Run.log_seconds = 1e-6",
    "Run.workers = 0",
    "tower/MLP.widths = (4,)",
    "PPO.optimizer = @adam",
]


def write_game(folder, late="pass", prize=0):
    folder.mkdir(exist_ok=True)
    (folder / "prize.txt").write_text(str(prize))
    (folder / "rules.py").write_text(RULES.format(late=late))
    return f"python:{folder}/rules.py:Game"


def train(folder, game, *bindings, **options):
    return api.train(
        "ppo", folder / "run", game=game, gin_bindings=[*SMALL, *bindings], show_progress=False, **options
    )


def saved(folder):
    return [int(each.name) for each in files.numbered_folders(folder)]


def test_a_late_error_keeps_the_last_update_and_the_command_shows_only_the_users_line(tmp_path):
    game = write_game(
        tmp_path, "print('talk'); ctypes.CDLL(None).puts(b'native talk'); raise KeyError('rare')"
    )
    command = [
        "-m",
        "sparring.cli.train",
        "ppo",
        f"--game={game}",
        f"--run_dir={tmp_path}/run",
        *binding_flags(SMALL),
    ]
    done = subprocess.run([*warm_python(), *command], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "") and "native talk" in done.stderr
    assert done.stderr.count('File "') == 1 and 'rules.py", line 13' in done.stderr
    assert saved(tmp_path / "run/checkpoints") >= [200]


HANGS = {
    "python": "time.sleep(1000)",
    "stubborn": "exec('while True:\\n try: time.sleep(1000)\\n except BaseException: pass')",
    "native": "sum(itertools.count())",
}
STOPPED = """
import os, sys
from pathlib import Path
from sparring import api
from sparring.training import signals
signals._GRACE, signals._LAST_GRACE, signals._SILENT_SECONDS = 0.5, 2, 4
folder = Path(sys.argv[1])
(folder / "pid").write_text(str(os.getpid()))
sys.exit(128 + api.train("ppo", folder / "run", game=sys.argv[2], gin_bindings=sys.argv[3:])["signal"])
"""


@pytest.mark.parametrize("hang", HANGS)
def test_a_signal_ends_a_game_that_hangs(tmp_path, hang):
    command = [*warm_python(), "-c", STOPPED, str(tmp_path), write_game(tmp_path, HANGS[hang]), *SMALL]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "struck").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        subprocess.run(["sh", "-c", f"kill {(tmp_path / 'pid').read_text()}"], check=True)
        errors = process.communicate(timeout=100)[1]
    if hang == "native":
        assert process.returncode and 'rules.py", line 13' in errors
    else:
        assert process.returncode == 143 and saved(tmp_path / "run/checkpoints") >= [200]


def test_a_rollout_and_an_evaluation_are_cut_to_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.training.actor._OVERTIME", 0)
    monkeypatch.setattr(evaluations, "_LEAST_SECONDS", 1e-6)
    long = ["Run.rollout_length = 100_000", "Run.evaluation_games = 10_000_000"]
    result = train(tmp_path, write_game(tmp_path), *long, minutes=1e-5)
    assert result["finished"] and result["steps"] < 400_000 and result["evaluation"]


def test_an_evaluation_in_which_no_game_ends_is_given_up(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(evaluations.Allowance, "terms", lambda self, progress: evaluations.Terms(2, 0.05))
    result = train(tmp_path, "gymnasium:tests.tasks:Count-v0", "game.steps = None", steps=32)
    assert result["evaluation"] is None and "game.move_limit" in caplog.text


def test_a_quick_game_is_evaluated_in_full():
    for seconds, games in [(1e-5, 2000), (1e-2, 128)]:
        allowance = evaluations.Allowance(Run(agent=object, minutes=10, tables=10))
        allowance.note(1000, 1000 * seconds)
        assert allowance.terms(Progress(steps=20_000, episodes=990)).games == games


def test_a_paused_run_keeps_its_schedules_and_its_arguments_and_notices_other_data(tmp_path, monkeypatch):
    folder, lines, shape = tmp_path / "teacher's", [], "game.shape = ((1, 2), {3: 'a'})"
    game, options = write_game(folder), {"steps": 128, "callback": lines.append}
    paused = train(folder, game, shape, pause_after=64, **options)
    assert (paused["steps"], paused["finished"], paused["evaluation"]) == (64, False, None)
    assert train(folder, game, shape, **options)["finished"]
    assert [each["train/learning_rate"] for each in lines] == pytest.approx([2e-3, 1.5e-3, 1e-3, 5e-4])

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: api.export(folder / "run", tmp_path / "out", games=0), range(3)))
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == ["1", "2", "3"]
    assert not [each for each in files.files_in(tmp_path / "out") if b"teacher" in each.read_bytes()]
    assert api.evaluate(tmp_path / "out", game=game, games=2)["games"] == 2

    monkeypatch.setitem(api.load_bot("random", game=game)._game._class.scores.__globals__, "PRIZE", -10)
    with pytest.raises(SparringError, match=r"(?s)the game: its scores.*--allow_changes"):
        train(folder, game, shape, steps=160)
    train(folder, game, shape, steps=160, allow_changes=True)
    assert saved(folder / "run/best") == [160]


def test_an_edited_task_is_noticed_on_resuming_and_on_loading(tmp_path, monkeypatch, caplog):
    module, game = tmp_path / "edited_task.py", "gymnasium:edited_task:Edited-v0"
    module.write_text("import gymnasium\ngymnasium.register('Edited-v0', 'tests.tasks:Count')\n")
    monkeypatch.chdir(tmp_path)
    train(tmp_path, game, steps=32)
    module.write_text(module.read_text() + "REWARD = 2\n")
    with pytest.raises(SparringError, match=r"(?s)the game's code.*--allow_changes"):
        train(tmp_path, game, steps=64)
    api.evaluate(tmp_path / "run", games=1)
    assert "has changed since" in caplog.text


def test_a_run_that_is_refused_leaves_nothing(tmp_path):
    with pytest.raises(SparringError, match="nobody"):
        train(tmp_path / "new", write_game(tmp_path), "Run.evaluation_opponent = 'nobody'")
    assert not (tmp_path / "new").exists()


def test_a_bot_of_a_run_that_is_training_outlasts_its_checkpoint(tmp_path):
    from sparring.assembly.players import Player

    named = []
    options = {"steps": 96, "callback": lambda _: named.append(Player.named(tmp_path / "run"))}
    train(tmp_path, write_game(tmp_path), "Run.checkpoint_updates = 1", "Run.checkpoints_kept = 1", **options)
    assert not named[0].folder.exists() and named[0].signature.signatures
    assert json.loads((named[0].files / "manifest.json").read_text())["training"]["steps"] == 32
    assert Player.named(tmp_path / "run").copy is None
