import json
import signal
import subprocess
import time

import pytest

from sparring.core import files
from tests.helpers import COMMAND, TINY, binding_flags, sparring

pytestmark = pytest.mark.slow
STEPS = 20 * 256


def arguments(run_dir, steps, *bindings):
    return [
        "train",
        "big2_ppo",
        f"--run_dir={run_dir}",
        f"--steps={steps}",
        "--seed=3",
        "--json",
        *binding_flags([*TINY, *bindings]),
    ]


def interrupt(command, ready, number):
    with subprocess.Popen([*COMMAND, *command], stdout=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 200
            while not ready():
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            process.send_signal(number)
            return process.communicate(timeout=100)[0], process.returncode
        finally:
            process.kill()


def end_state(run_dir):
    folder = run_dir / "checkpoints" / str(STEPS) / "resume"
    index = json.loads((folder / "state.json").read_text())
    del index["state"]["progress"]["seconds"]
    return index["state"], index["files"]


def test_a_killed_run_ends_bit_for_bit_as_an_unbroken_one(tmp_path):
    broken, unbroken = tmp_path / "broken", tmp_path / "unbroken"
    assert sparring(*arguments(unbroken, STEPS, "Run.checkpoint_updates = None")).returncode == 0
    _, status = interrupt(arguments(broken, STEPS), (broken / "checkpoints" / "2560").exists, signal.SIGKILL)
    assert status == -signal.SIGKILL and not (broken / "checkpoints" / str(STEPS)).exists()
    assert "Resuming" in sparring(*arguments(broken, STEPS)).stderr
    assert end_state(broken) == end_state(unbroken)
    assert not any(map(files.is_unfinished, (broken / "checkpoints").iterdir()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first(tmp_path, number):
    command = arguments(tmp_path, 10**9, "Run.checkpoint_updates = None", "Run.log_seconds = 0.01")
    output, status = interrupt(command, (tmp_path / "metrics.jsonl").exists, number)
    result = json.loads(output)
    assert (status, result["signal"]) == (128 + number, number)
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == [str(result["steps"])]
