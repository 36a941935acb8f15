import subprocess
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from sparring.arena.players import RandomPlayer
from sparring.core.errors import SparringError
from sparring.core.specs import GameId
from sparring.envs.registry import make_env
from tests.helpers import COMMAND, actor_for
from tests.tasks import named

pytestmark = pytest.mark.slow


def random_play(game, workers, encoding=None):
    with closing(make_env(game, 5, workers=workers)) as env:
        return actor_for(env, RandomPlayer(env.spec.encoding(encoding)), length=90).collect(0)


@pytest.mark.parametrize(
    ("game", "encoding"),
    [
        (GameId("snake", {"size": 5, "patience": 4}), "head_view"),
        (GameId("big2"), "cards"),
        (GameId(named("VectorCount"), {"mode": "NextStep", "steps": 4, "cut": True}), None),
    ],
    ids=str,
)
def test_workers_play_the_same_games_with_the_same_arguments(game, encoding):
    here, there = random_play(game, 0, encoding), random_play(game, 2, encoding)
    assert len(here.lengths)
    np.testing.assert_equal(there._replace(metrics={}), here._replace(metrics={}))  # Those are times.


def test_a_worker_that_dies_is_reported():
    with pytest.raises(SparringError, match=r"Worker \d+ died, with exit code 7"):
        random_play(GameId(named("Count"), {"steps": 5, "fault": "exit"}), 2)


def train_until_it_has_workers(run_dir, *bindings):
    flags = [f"--gin_bindings={binding}" for binding in ["Run.workers = 2", "game.steps = 5", *bindings]]
    command = [
        *COMMAND,
        "train",
        "ppo",
        f"--game={named('Count')}",
        f"--run_dir={run_dir}",
        "--minutes=2",
        *flags,
    ]
    trainer = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
    while sum("popen_loky" in " ".join(each.cmdline()) for each in trainer.children()) < 2:
        assert trainer.poll() is None
        time.sleep(0.05)
    return trainer, trainer.children()


def assert_all_end(processes):
    deadline = time.monotonic() + 30
    while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_game_that_raises_ends_the_run_with_its_traceback_and_leaves_no_process(tmp_path):
    trainer, children = train_until_it_has_workers(tmp_path, "game.fault = 'raise in a worker'")
    errors = trainer.communicate(timeout=200)[1]
    assert trainer.returncode == 1
    assert 'tasks.py", line' in errors and "ZeroDivisionError: the third step is broken" in errors
    assert_all_end(children)


def test_a_killed_trainer_leaves_no_process(tmp_path):
    trainer, children = train_until_it_has_workers(tmp_path)
    assert any("Training" in line for line in trainer.stderr)
    trainer.kill()
    trainer.communicate(timeout=60)
    assert_all_end(children)
