"""Prints Stable-Baselines3's training rate for one case. It runs in the peer's environment."""

import sys
from typing import Any

import ale_py
import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack

from benchmarks.peer_cases import CASES, Case, steps_per_second
from sparring.core.records import View
from sparring.core.specs import GameId
from sparring.envs.registry import make_env


class Big2(VecEnv):
    """Our batched engine, one move a step. Only the rate matters, so only the mover is paid."""

    def __init__(self, games: int) -> None:
        self._env = make_env(GameId("big2"), games)
        super().__init__(games, gymnasium.spaces.Box(0, 1, (412,)), gymnasium.spaces.Discrete(1695))

    def reset(self) -> np.ndarray:
        self._env.reset(np.arange(self.num_envs, dtype=np.uint64))
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        movers = self._env.turns
        outcome = self._env.step(self._actions.astype(np.int32))
        return self._observe(), outcome.reward[movers] / 5, outcome.terminated, [{}] * self.num_envs

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> np.ndarray:
        return self._masks  # Only `action_masks` is ever asked for.

    def get_attr(self, attr_name: str, indices: Any = None) -> list[None]:
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self._env.close()

    def _observe(self) -> np.ndarray:
        rows = self._env.observe(View("slots"), self._env.turns)
        self._masks = rows["legal_mask"]
        return rows["observation"].astype(np.float32)


class SharedLayer(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.Space) -> None:
        super().__init__(space, 512)
        self.linear = torch.nn.Linear(412, 512)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.linear(observations))


def build(case: Case) -> Any:
    shared = {"n_steps": case.steps, "batch_size": case.minibatch, "n_epochs": case.epochs, "device": "cpu"}
    if case.network == "big2":
        network = {"features_extractor_class": SharedLayer, "net_arch": [256], "activation_fn": torch.nn.ReLU}
        return MaskablePPO("MlpPolicy", Big2(case.games), policy_kwargs=network, **shared)
    if case.network == "pong":
        gymnasium.register_envs(ale_py)
        return PPO("CnnPolicy", VecFrameStack(make_atari_env("PongNoFrameskip-v4", case.games), 4), **shared)
    env = make_vec_env("CartPole-v1", case.games)
    if case.network == "dqn":
        updates = {"train_freq": case.steps, "gradient_steps": case.epochs, "batch_size": case.minibatch}
        greedy = {"exploration_initial_eps": 0.05, "learning_starts": 0}
        return DQN("MlpPolicy", env, 1e-4, 100_000, device="cpu", **updates, **greedy)
    if case.network == "lstm":
        network = {"lstm_hidden_size": case.lstm_width, "shared_lstm": True, "enable_critic_lstm": False}
        return RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=network, **shared)
    return PPO("MlpPolicy", env, **shared)


def rate(case: Case, threads: int) -> float:
    torch.set_num_threads(threads)
    return steps_per_second(build(case), case)


if __name__ == "__main__":
    chosen, cores = CASES[sys.argv[1]], torch.get_num_threads()
    # A tiny network can be quicker on one thread, so the peer gets the better of both.
    print(
        max(
            rate(chosen, threads)
            for threads in ({cores, 1} if chosen.network in ("dense", "lstm", "dqn") else {cores})
        )
    )
