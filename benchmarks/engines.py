"""Random play on one core: each numba engine, with observations and masks, against its plain Python twin.

    python -m benchmarks.engines

The twins are the tests' rules. They build the legal moves, but no observation.
"""

import random
import time
from collections.abc import Callable

import numpy as np

from benchmarks.machine import matmul_gflops
from sparring import api
from sparring.core.masks import random_legal
from sparring.core.records import View
from sparring.core.specs import GameId
from sparring.envs.registry import make_env
from tests.envs.plain_big2 import PlainBig2
from tests.envs.plain_durak import plain_durak
from tests.envs.plain_witches import PlainWitches

TABLES, SECONDS = 1024, 3


def engine_rate(game: str, encoding: str) -> float:
    env, rng = make_env(GameId(game), TABLES), np.random.default_rng(0)
    env.reset(np.arange(TABLES, dtype=np.uint64))

    def step() -> int:
        env.step(random_legal(env.observe(View(encoding), env.turns)["legal_mask"], rng.random(TABLES)))
        return TABLES

    for _ in range(200):  # Compiles, and spreads the tables over all stages of a game.
        step()
    return rate(step)


def rate(work: Callable[[], int]) -> float:
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS:
        steps += work()
    return steps / (time.perf_counter() - start)


def big2_game() -> int:
    deck = random.sample([divmod(card, 4) for card in range(52)], 52)
    game, steps = PlainBig2([deck[seat::4] for seat in range(4)]), 1
    while game.play(random.choice(list(game.legal()))) is None:
        steps += 1
    return steps


def witches_game() -> int:
    deck = random.sample([(colour, value) for colour in "BGRY" for value in range(1, 16)], 60)
    game, steps = PlainWitches([deck[seat::4] for seat in range(4)], 0, 1), 1
    while not game.play(random.choice(list(game.legal()))):
        steps += 1
    game.scores()
    return steps


def durak_game() -> int:
    deck = random.sample([(value, suit) for value in range(6, 15) for suit in range(4)], 36)
    game, steps, move = plain_durak([deck[seat:24:4] for seat in range(4)], deck[24:], 0), 0, None
    try:
        while steps < 500:
            move, steps = random.choice(list(game.send(move)[1])), steps + 1
    except StopIteration:
        pass
    return steps


if __name__ == "__main__":
    random.seed(0)
    print(f"NumPy: {matmul_gflops():.0f} GFLOP/s")
    for name, encoding, twin in [
        ("big2", "slots", big2_game),
        ("witches", "basic", witches_game),
        ("durak", "basic", durak_game),
    ]:
        ours, plain = engine_rate(name, encoding), rate(twin)
        print(f"{name}: {ours:,.0f} against {plain:,.0f} steps/s, {ours / plain:.0f} times", flush=True)
    for example in ("tic_tac_toe", "fast_tic_tac_toe"):
        speed = api.check(f"python:examples/{example}.py:TicTacToe", games=2)["steps_per_second"]
        print(f"examples/{example}.py: {speed:,.0f} steps/s")
