"""The settings that Sparring and Stable-Baselines3 are both given."""

from typing import NamedTuple


class Case(NamedTuple):
    network: str
    games: int
    steps: int  # At each game, between updates.
    minibatch: int
    epochs: int
    seconds: float = 10


CASES = {
    "big2": Case("big2", 64, 20, 320, 5, seconds=15),
    "big2_large": Case("big2", 2048, 32, 2048, 1, seconds=15),
    "pong": Case("pong", 16, 64, 256, 3, seconds=15),
    "cartpole_8": Case("dense", 8, 128, 256, 4),
    "cartpole_64": Case("dense", 64, 32, 512, 4),
    "recurrent": Case("lstm", 16, 32, 256, 4),
}
LSTM_WIDTH = 128
