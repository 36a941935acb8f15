"""Peak memory with a full replay of 20,000 steps of the source's 20 planes, through a save and a resume.

python -m benchmarks.replay_memory
"""

import tempfile
from pathlib import Path

from benchmarks.strength import sparring

BINDINGS = [
    "DQN.replay_size = 20_000",
    "DQN.warm_up = 20_000",
    "DQN.replay_ratio = 0.01",
    "Run.tables = 16",
    "Run.rollout_length = 8",
    "Run.workers = 0",
]

if __name__ == "__main__":
    flags = ["--game=starcraft:stand_in", *(f"--gin_bindings={each}" for each in BINDINGS)]
    with tempfile.TemporaryDirectory() as folder:
        for steps in (21_000, 21_500, 22_000):
            run = sparring(
                "train", "starcraft_dqn_original", f"--run_dir={folder}", f"--steps={steps}", *flags
            )
            sizes = [path.stat().st_size >> 20 for path in Path(folder).glob("checkpoints/*/replay/*.npz")]
            print(f"{run['steps']:,} steps: peak {run['mib']:,.0f} MiB; stored replays, MiB: {sizes}")
