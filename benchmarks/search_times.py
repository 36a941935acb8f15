"""The time that a searching player really takes over its moves, one at a time, against itself.

python -m benchmarks.search_times PLAYER --seconds=0.05 [--moves=1000] [--game=GAME]
"""

import argparse
import time

import numpy as np

from sparring.arena.tables import Tables
from sparring.assembly.players import Player, choose_game, with_budgets
from sparring.envs.registry import make_env

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--game")
    parser.add_argument("--seconds", type=float, default=0.05)
    parser.add_argument("--moves", type=int, default=1000)
    given = parser.parse_args()
    (player,) = with_budgets([Player.named(given.player)], given.seconds, 0)
    env, times = make_env(choose_game(given.game, None, [player]), 1), []
    tables = Tables(
        env, [player.policy(env)], np.zeros((1, env.spec.num_seats), int), np.random.default_rng(0)
    )
    while len(times) < given.moves:
        before, start = tables.seconds_choosing, time.perf_counter()
        tables.step()
        if tables.seconds_choosing > before:  # A forced move is made for it.
            times.append(time.perf_counter() - start)
    within = np.mean(np.array(times) <= 1.2 * given.seconds + 0.005)
    print(f"{within:.1%} within 1.2 times the budget and 5 ms")
    print(f"mean {np.mean(times):.4f} s, longest {max(times):.4f} s")
