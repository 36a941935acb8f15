"""The usual work, then ten times as much: how do processor time and peak memory grow?

python -m benchmarks.growth [CASE...]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

_REQUEST = json.dumps({"moves": ["4", "4", "5"]}) + "\n"


def cost(*arguments: str, requests: int = 0) -> tuple[float, float]:
    """A command's processor seconds and peak MiB."""
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "requests").open("w+") as stdin:
        stdin.write(_REQUEST * requests)
        stdin.seek(0)
        command = [sys.executable, "-m", f"sparring.cli.{arguments[0]}", *arguments[1:]]
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, stdin=stdin, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def train(steps: int, *bindings: str) -> tuple[float, float]:
    flags = [f"--gin_bindings={each}" for each in ("Run.evaluation_seconds = None", *bindings)]
    return cost("train", "witches_ppo", "--run_dir=run", f"--steps={steps}", *flags)


def with_pool(size: int) -> tuple[float, float]:
    """It fills the pool, with a snapshot after each update."""
    pool = [
        "Run.pool = @Pool()",
        "Run.players = ('learner', 'pool')",
        "Pool.period = 1",
        f"Pool.size = {size}",
    ]
    return train(size * 16 * 68, "Run.tables = 16", *pool)


CASES: dict[str, tuple[int, Callable[[int], tuple[float, float]]]] = {
    "games": (10_000, lambda games: cost("evaluate", "bot:witches", "random", f"--games={games}")),
    "steps": (400_000, train),
    "pool": (50, with_pool),
    "requests": (10_000, lambda requests: cost("move", "bot:connect4", requests=requests)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        usual, run = CASES[name]
        # These two differ by little more than the noise, so each is the least of three runs.
        (start_up, _), (seconds, mib) = (min(run(size) for _ in range(3)) for size in (2, usual))
        more_seconds, more_mib = run(10 * usual)
        print(
            f"{name}: 2, {usual:,} and {10 * usual:,} take {start_up:.1f}, {seconds:.1f} and "
            f"{more_seconds:.1f} s; the last two {mib:,.0f} and {more_mib:,.0f} MiB",
            flush=True,
        )
