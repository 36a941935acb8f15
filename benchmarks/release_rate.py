"""Steps a second of the config `ppo` on CartPole, against another installation's.

    python -m benchmarks.release_rate OTHER_PYTHON

Both sides run the command, with the other's own config. The rate is from the log, after its first line.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

_FLAGS = ["--game=gymnasium:CartPole-v1", "--steps=300000"]


def rates(python: str, config: Path) -> tuple[float, float]:
    """After compiling, and over all of training."""
    run_dir = Path(tempfile.mkdtemp(dir=config.parent))
    command = [python, "-m", "sparring.cli.train", config, f"--run_dir={run_dir}"]
    subprocess.run(command, check=True, capture_output=True, cwd=config.parent)
    first, *_, last = map(json.loads, (run_dir / "metrics.jsonl").read_text().splitlines())
    steps, seconds = (last[name] - first[name] for name in ("steps", "time/seconds"))
    return steps / seconds, last["steps"] / last["time/seconds"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "ppo.gin"
        config.write_bytes(
            subprocess.check_output([sys.argv[1], "-m", "sparring.cli.config", "ppo", *_FLAGS], cwd=folder)
        )
        sides = [rates(python, config) for python in (sys.executable, sys.argv[1])]
    for name, ours, theirs in zip(("After compiling", "In all"), *sides, strict=True):
        print(f"{name}: {ours:,.0f} against {theirs:,.0f} steps/s, {ours / theirs:.2f} times")
