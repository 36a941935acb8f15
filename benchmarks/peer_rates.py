"""Training rates against Stable-Baselines3, with the same network, batch and epochs.

    python -m benchmarks.peer_rates PEER_PYTHON [CASE...]

PEER_PYTHON is the interpreter of an environment with benchmarks/peer-requirements.txt installed.
"""

import multiprocessing
import subprocess
import sys

from benchmarks.machine import matmul_gflops
from benchmarks.peer_cases import CASES, Case
from benchmarks.timing import TWO_SHARDS, training_rate

_CARTPOLE = [
    "Run.game = 'gymnasium:CartPole-v1'",
    "ActorCritic.normalize_observations = False",
    "PPO.normalize_rewards = False",
]
_CONFIGS = {
    "big2": ("big2_ppo_original", []),
    "pong": ("atari_ppo_original", ["game.max_pool = True", "game.most_no_ops = 30"]),
    "dense": ("ppo", _CARTPOLE),
    "lstm": ("ppo", [*_CARTPOLE, "ActorCritic.core = @LSTM()"]),
}


def our_rate(case: Case) -> float:
    config, bindings = _CONFIGS[case.network]
    shared = [
        f"Run.tables = {case.games}",
        f"Run.rollout_length = {case.steps}",
        f"PPO.sequence_length = {case.sequence_length}",
        *([f"LSTM.width = {case.lstm_width}"] if case.lstm_width else []),
        *(TWO_SHARDS if case.sharded else []),
        "PPO.minibatches = @Shuffled()",
        "Shuffled.count = None",
        f"Shuffled.size = {case.minibatch}",
        f"Shuffled.epochs = {case.epochs}",
    ]
    return training_rate(config, [*bindings, *shared], case.seconds)


if __name__ == "__main__":
    print(f"NumPy: {matmul_gflops():.0f} GFLOP/s")
    for name in sys.argv[2:] or CASES:
        peer = float(subprocess.check_output([sys.argv[1], "-m", "benchmarks.peer_sb3", name]).split()[-1])
        with multiprocessing.get_context("spawn").Pool(1) as fresh:  # TensorFlow is set up once in a process.
            ours = fresh.apply(our_rate, [CASES[name]])
        print(f"{name}: {ours:,.0f} against {peer:,.0f} steps/s, {ours / peer:.2f} times", flush=True)
