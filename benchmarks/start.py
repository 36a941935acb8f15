"""The time and memory from starting `sparring move` to its first answer, against another installation's.

    python -m benchmarks.start OTHER_PYTHON

OTHER_PYTHON is the interpreter of an environment with another release installed, such as 0.1.0.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_HAND = ["4C", "4H", "5D", "6S", "7D", "7C", "8H", "9S", "TD", "JC", "QH", "AS", "2D"]
REQUESTS = {"bot:connect4": {"moves": ["4", "4"]}, "bot:big2": {"hand": _HAND, "moves": ["3D", "pass", "5H"]}}
_ROUNDS = 5


def first_answer(python: str, bot: str) -> tuple[float, float]:
    """Seconds, and peak MiB."""
    command, pipe, start = [python, "-m", "sparring.cli.move", bot], subprocess.PIPE, time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=tempfile.gettempdir()) as process:
        print(json.dumps(REQUESTS[bot]), file=process.stdin, flush=True)
        assert process.stdout and "move" in json.loads(process.stdout.readline())
        seconds, status = time.perf_counter() - start, Path(f"/proc/{process.pid}/status").read_text()
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) / 1024


if __name__ == "__main__":
    for bot in REQUESTS:
        # The first round warms the caches.
        _, *rounds = [
            [first_answer(each, bot) for each in (sys.executable, sys.argv[1])] for _ in range(1 + _ROUNDS)
        ]
        ours, theirs = (
            [statistics.median(each) for each in zip(*side, strict=True)]
            for side in zip(*rounds, strict=True)
        )
        print(
            f"{bot}: {ours[0]:.2f} s and {ours[1]:.0f} MiB, against {theirs[0]:.2f} s and "
            f"{theirs[1]:.0f} MiB: {ours[0] / theirs[0]:.2f} and {ours[1] / theirs[1]:.2f}"
        )
