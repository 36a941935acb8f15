"""Whole runs whose actors are in other processes."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from benchmarks.isolation import NO_ISOLATION, isolated
from sparring import api
from sparring.core.workers import WorkerError
from tests.helpers import COMMAND, EXAMPLES, TINY_CONNECT4, binding_flags
from tests.tasks import named

pytestmark = pytest.mark.slow
ONE_PROCESS = ["Run.actors = @Processes()", "Processes.count = 1", "Run.evaluation_seconds = None"]


def figures(run_dir):
    return [json.loads(line) for line in (run_dir / "metrics.jsonl").read_text().splitlines()]


def test_a2c_with_v_trace_learns_through_a_killed_learner_that_leaves_nothing_behind(tmp_path):
    bindings = [
        *ONE_PROCESS[:2],
        "A2C.advantages = @VTrace()",
        "Run.checkpoint_updates = 100",
        "Run.evaluation_games = 20",
    ]
    command = [
        *COMMAND,
        "train",
        "a2c",
        "--game=gymnasium:CartPole-v1",
        "--steps=100000",
        f"--run_dir={tmp_path}",
    ]
    with subprocess.Popen([*command, *binding_flags(bindings)]) as learner:
        while not list(tmp_path.glob("checkpoints/[0-9]*/manifest.json")):
            assert learner.poll() is None
            time.sleep(0.05)
        children = psutil.Process(learner.pid).children(recursive=True)
        learner.kill()
    _, alive = psutil.wait_procs(children, timeout=30)
    assert children and all(each.status() == psutil.STATUS_ZOMBIE for each in alive)

    result = api.train("a2c", tmp_path, game="gymnasium:CartPole-v1", steps=100_000, gin_bindings=bindings)
    assert result["evaluation"]["mean"] > 100  # Random play scores 22.
    assert 0 < max(each.get("actors/lag", 0) for each in figures(tmp_path)) <= 4
    assert list(tmp_path.glob("best/*/manifest.json"))


def test_alphazero_plays_in_a_process_behind_its_gate(tmp_path):
    bindings = [*TINY_CONNECT4, *ONE_PROCESS, "Run.gate = @Gate()", "Gate.period = 3", "Gate.games = 2"]
    api.train("connect4_alphazero", tmp_path, steps=384, gin_bindings=bindings)
    assert {"train/policy_loss", "actors/queue", "gate/wins"} <= {*figures(tmp_path)[-1]}


def test_a_game_that_raises_in_an_actor_ends_the_run_with_its_traceback(tmp_path):
    bindings = [*ONE_PROCESS, "game.steps = 5", "game.fault = 'raise in a worker'"]
    with pytest.raises(WorkerError, match=r"tasks.py[\s\S]*the third step is broken"):
        api.train("ppo", tmp_path, game=named("Count"), gin_bindings=bindings)


@pytest.mark.parametrize("kind", ["private", "cluster"])
def test_ray_gets_the_users_files_survives_a_lost_node_and_calls_nobody(kind, tmp_path):
    command = isolated([sys.executable, "-m", "tests.training.ray_runs", kind, str(tmp_path)]) or pytest.skip(
        NO_ISOLATION
    )
    done = subprocess.run(
        command, cwd=EXAMPLES.parent, capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == 0, done.stderr
    result, logged = json.loads(done.stdout.splitlines()[-1]), figures(tmp_path / "run")
    assert result["left"] == [] and result["attempts"] == 0
    assert any(name.startswith("self_play/") for line in logged for name in line)
    if kind == "cluster":
        assert max(line.get("actors/restarts", 0) for line in logged) >= 1 and result["evaluation"]
