"""Peak memory of a run, and of one ten times as long. Both evaluate and save every 20 seconds.

python -m benchmarks.memory CONFIG SHORT_MINUTES
"""

import os
import subprocess
import sys
import tempfile


def peak_mib(config: str, minutes: float) -> float:
    with tempfile.TemporaryDirectory() as run_dir:
        often = [f"--gin_bindings=Run.{name}_seconds=20" for name in ("evaluation", "checkpoint")]
        command = ["sparring.cli.train", config, f"--run_dir={run_dir}", f"--minutes={minutes}", *often]
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", *command]).pid, 0)
    if status:
        sys.exit("The run failed.")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    for minutes in (float(sys.argv[2]), 10 * float(sys.argv[2])):
        print(f"{minutes:g} minutes: {peak_mib(sys.argv[1], minutes):,.0f} MiB", flush=True)
