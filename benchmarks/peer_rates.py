"""Training rates against the faster of Stable-Baselines3 and SBX, with the same network, batch and epochs.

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
    "pong": ("atari_ppo_original", ["game.max_pool = True", "game.max_no_ops = 30"]),
    "dense": ("ppo", _CARTPOLE),
    "lstm": ("ppo", [*_CARTPOLE, "ActorCritic.core = @LSTM()"]),
}


def our_dqn_rate(case: Case) -> float:
    """Plain DQN, as the peer's is: dense 64, 64, Huber loss, and a hard copy every 10,000 steps."""
    ratio = case.epochs / (case.games * case.steps)
    network = ["torso/MLP.widths = (64, 64)", "QNetwork.action_tower = None", "QNetwork.value_tower = None"]
    plain = {
        "n_step": 1,
        "double": False,
        "penalty": "@huber_penalty",
        "epsilon": 0.05,
        "learning_rate": 1e-4,
    }
    plain |= {"warm_up": 1, "batch_size": case.minibatch, "replay_ratio": ratio}
    plain |= {"target_rate": 1, "target_period": int(10_000 * ratio)}
    tables = [f"Run.tables = {case.games}", f"Run.rollout_length = {case.steps}", _CARTPOLE[0]]
    bindings = [*tables, *network, "QNetwork.normalize_observations = False"]
    return training_rate(
        "dqn", bindings + [f"DQN.{key} = {value}" for key, value in plain.items()], case.seconds
    )


def our_rate(case: Case) -> float:
    if case.network == "dqn":
        return our_dqn_rate(case)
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


def peer_rate(python: str, library: str, case: str) -> float:
    return float(subprocess.check_output([python, "-m", f"benchmarks.peer_{library}", case]).split()[-1])


if __name__ == "__main__":
    print(f"NumPy: {matmul_gflops():.0f} GFLOP/s")
    for name in sys.argv[2:] or CASES:
        # SBX has no masks and no memory, and its pictures' network is another.
        libraries = ["sb3", "sbx"] if CASES[name].network in ("dense", "dqn") else ["sb3"]
        peers = {each: peer_rate(sys.argv[1], each, name) for each in libraries}
        with multiprocessing.get_context("spawn").Pool(1) as fresh:  # TensorFlow is set up once in a process.
            ours = fresh.apply(our_rate, [CASES[name]])
        theirs = " and ".join(f"{rate:,.0f} ({library})" for library, rate in peers.items())
        print(
            f"{name}: {ours:,.0f} against {theirs} steps/s, {ours / max(peers.values()):.2f} times",
            flush=True,
        )
