"""Random play with 412-feature observations and masks, on one core, against plain Python rules.

python -m benchmarks.big2_engine
"""

import random
import time

import numpy as np

from benchmarks.machine import matmul_gflops
from sparring.core.masks import random_legal
from sparring.core.records import View
from sparring.core.specs import GameId
from sparring.envs.registry import make_env
from tests.envs.plain_big2 import PlainBig2

TABLES, SECONDS = 1024, 4
ORIGINAL_RATE = 7000  # The original program's engine on this kind of machine. It is not rerun here.


def engine_rate() -> float:
    env, rng = make_env(GameId("big2"), TABLES), np.random.default_rng(0)
    env.reset(np.arange(TABLES, dtype=np.uint64))

    def step() -> None:
        env.step(random_legal(env.observe(View("slots"), env.turns)["legal_mask"], rng.random(TABLES)))

    for _ in range(200):  # Compiles, and spreads the tables over all stages of a game.
        step()
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS:
        step()
        steps += TABLES
    return steps / (time.perf_counter() - start)


def plain_rate() -> float:
    rng, deck = random.Random(0), [divmod(card, 4) for card in range(52)]
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < SECONDS:
        rng.shuffle(deck)
        game, scores = PlainBig2([deck[seat::4] for seat in range(4)]), None
        while scores is None:
            scores, steps = game.play(rng.choice(list(game.legal()))), steps + 1
    return steps / (time.perf_counter() - start)


if __name__ == "__main__":
    ours, plain = engine_rate(), plain_rate()
    print(f"{ours:,.0f} steps/s: {ours / ORIGINAL_RATE:.0f} times the original's {ORIGINAL_RATE:,}")
    print(f"Plain Python, without observations: {plain:,.0f} steps/s ({ours / plain:.0f} times slower)")
    print(f"NumPy: {matmul_gflops():.0f} GFLOP/s")
