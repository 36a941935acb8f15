"""Prints SBX's training rate for one case. It runs in the peer's environment."""

import sys
from typing import Any

import flax.linen
from sbx import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.peer_cases import CASES, Case, steps_per_second


def build(case: Case) -> Any:
    env = make_vec_env("CartPole-v1", case.games)
    if case.network == "dqn":
        updates = {"train_freq": case.steps, "gradient_steps": case.epochs, "batch_size": case.minibatch}
        greedy = {"exploration_initial_eps": 0.05, "learning_starts": 0, "target_update_interval": 10_000}
        return DQN("MlpPolicy", env, 1e-4, 100_000, policy_kwargs={"net_arch": [64, 64]}, **updates, **greedy)
    network = {"net_arch": [64, 64], "activation_fn": flax.linen.tanh}
    return PPO(
        "MlpPolicy",
        env,
        n_steps=case.steps,
        batch_size=case.minibatch,
        n_epochs=case.epochs,
        policy_kwargs=network,
    )


if __name__ == "__main__":
    chosen = CASES[sys.argv[1]]
    print(steps_per_second(build(chosen), chosen))
