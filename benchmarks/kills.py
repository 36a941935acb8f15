"""Kills training at random moments, resumes it, and compares its end with an unbroken run's.

python -m benchmarks.kills [KILLS]
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keras
import numpy as np

from sparring.core import files
from sparring.training.checkpoints import read_checkpoint

_UPDATE, _INTERVAL = 128, 2  # Steps in an update, and updates between checkpoints.
_SHARED = [
    "Run.tables = 16",
    "Run.rollout_length = 8",
    f"Run.checkpoint_updates = {_INTERVAL}",
    "Run.log_seconds = 1e-9",
    "Run.evaluation_seconds = None",
    # A schedule must not depend on the budget, which is set only at the end.
    "rate/Linear.clock = 'steps'",
    "rate/Linear.span = 1e9",
]
_AGENTS = {
    "ppo": ("witches_ppo", "PPO.barrier_weight = 0.01"),
    "a2c": ("snake_a2c", "A2C.entropy_weight = 0.01"),
    "dqn": ("dqn", "Run.game = 'snake'", "DQN.warm_up = 64", "DQN.epsilon = 0.1"),
    "alphazero": ("connect4_alphazero", "WithReplacement.count = 2", "AlphaZero.learning_rate = 1e-3"),
    "td": ("td", "Run.game = 'connect4'", "TD.learning_rate = 1e-3"),
}


def start(agent: str, run_dir: Path, steps: int) -> subprocess.Popen:
    config, *own = _AGENTS[agent]
    flags = [
        f"--run_dir={run_dir}",
        f"--steps={steps}",
        *(f"--gin_bindings={each}" for each in _SHARED + own),
    ]
    command = [sys.executable, "-m", "sparring.cli.train", config, *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def logged_steps(run_dir: Path) -> int:
    path = run_dir / "metrics.jsonl"
    return max(map(int, re.findall(r'"steps": (\d+),', path.read_text() if path.exists() else "")), default=0)


def finish(agent: str, run_dir: Path, steps: int) -> list[np.ndarray]:
    """The arrays that the run ends with. Their files may differ, in the padding of a game's records."""
    if (process := start(agent, run_dir, steps)).communicate() and process.returncode:
        sys.exit(f"{run_dir} did not finish.")
    _, state = read_checkpoint(run_dir / "checkpoints" / str(steps))
    return [leaf for leaf in keras.tree.flatten(state) if isinstance(leaf, np.ndarray)]


def are_equal(ours: list[np.ndarray], theirs: list[np.ndarray]) -> bool:
    return 0 < len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))


def torment(agent: str, kills: int, folder: Path, rng: random.Random) -> None:
    run_dir, in_saves, most_lost = folder / agent, 0, 0
    for _ in range(kills):
        before, process = logged_steps(run_dir), start(agent, run_dir, 10**9)
        assert process.stderr
        log = ""
        while "Training" not in log and process.poll() is None:
            log += process.stderr.readline()
        resumed = re.search(r"from step ([\d,]+)", log)
        most_lost = max(most_lost, before - (int(resumed[1].replace(",", "")) if resumed else 0))
        if rng.random() < 0.85:  # Otherwise it dies while it starts.
            while logged_steps(run_dir) <= before and process.poll() is None:
                time.sleep(0.02)
        time.sleep(rng.uniform(0, 1.5))
        if process.poll() is not None or "damaged" in log:
            sys.exit(f"{agent} did not resume:\n{log}{process.stderr.read()}")
        process.kill()
        process.communicate()
        in_saves += any(map(files.is_unfinished, run_dir.glob("*/*")))
    steps = logged_steps(run_dir) + 2 * _INTERVAL * _UPDATE
    ends = [finish(agent, each, steps) for each in (run_dir, folder / f"{agent}_unbroken")]
    verdict = "with the same arrays" if are_equal(*ends) else "DIFFERENTLY"
    print(
        f"{agent}: {kills} kills, {in_saves} in a save; at most {most_lost // _UPDATE} of {_INTERVAL} "
        f"updates lost; it ends {verdict} after {steps // _UPDATE} updates",
        flush=True,
    )


if __name__ == "__main__":
    total, chance = int(sys.argv[1]) if sys.argv[1:] else 50, random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        for index, name in enumerate(_AGENTS):
            torment(name, len(range(index, total, len(_AGENTS))), Path(scratch), chance)
