"""The settings that Sparring and its peers are both given."""

import time
from typing import Any, NamedTuple


class Case(NamedTuple):
    network: str
    games: int
    steps: int  # At each game, between updates.
    minibatch: int
    epochs: int
    seconds: float = 10
    sharded: bool = False
    lstm_width: int = 0
    sequence_length: int = 1  # Ours. The peer backpropagates through a minibatch's whole episodes.


CASES = {
    "big2": Case("big2", 64, 20, 320, 5, seconds=15),
    "big2_large": Case("big2", 2048, 32, 2048, 1, seconds=10, sharded=True),
    "pong": Case("pong", 16, 64, 256, 3, seconds=15),
    "pong_sharded": Case("pong", 16, 64, 256, 3, seconds=15, sharded=True),
    "cartpole_8": Case("dense", 8, 128, 256, 4),
    "cartpole_64": Case("dense", 64, 32, 512, 4),
    "recurrent": Case("lstm", 16, 128, 256, 6, lstm_width=64, sequence_length=16),  # As in ppo_lstm.
    "recurrent_wide": Case("lstm", 16, 32, 256, 4, lstm_width=128, sequence_length=32),
    # For DQN, "epochs" are the gradient steps of an update. The first has the peer's defaults.
    "dqn_1": Case("dqn", 1, 4, 32, 1),
    "dqn_16": Case("dqn", 16, 4, 128, 16),  # As in the config dqn.
}

SEARCH_GAMES, SEARCH_MOVES, SEARCH_WIDTH = 512, 24, 192


def steps_per_second(model: Any, case: Case) -> float:
    """Of a model with Stable-Baselines3's interface, after two cycles that compile."""
    cycle = max(case.games * case.steps, 1024 * (case.network == "dqn"))
    model.learn(2 * cycle)
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < case.seconds:
        model.learn(cycle, reset_num_timesteps=False)
        steps += cycle
    return steps / (time.perf_counter() - start)
