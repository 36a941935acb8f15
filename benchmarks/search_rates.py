"""Simulations a second in Connect Four self-play, against Pgx + mctx with the same network and 512 games.

    python -m benchmarks.search_rates PEER_PYTHON

Both search by Gumbel with an untrained network. Ours neither reuses trees nor stops at a proof, so that each
side makes the same number of simulations.
"""

import subprocess
import sys
import time
from contextlib import closing

import numpy as np

from benchmarks.machine import matmul_gflops
from benchmarks.peer_cases import SEARCH_GAMES, SEARCH_MOVES, SEARCH_WIDTH
from sparring.arena.tables import Tables
from sparring.assembly.opening import open_config


def our_rate(simulations: int) -> float:
    bindings = [
        "Run.encoding = 'stones'",
        f"Run.tables = {SEARCH_GAMES}",
        f"ResidualMLP.width = {SEARCH_WIDTH}",
        "ResidualMLP.blocks = 2",
        f"Gumbel.simulations = {simulations}",
        "Gumbel.reuse = False",
        "Gumbel.prove = False",
    ]
    with open_config("connect4_alphazero", None, None, None, [], bindings) as config:
        agent = config.run.agent
        with closing(config.make_env(SEARCH_GAMES)) as env:
            policy = agent(env.spec.encoding("stones"), 0, env.game).explorer.policy
            tables = Tables(env, [policy], np.zeros((SEARCH_GAMES, 2), int), np.random.default_rng(0))
            tables.step(), tables.step()
            start = time.perf_counter()
            for _ in range(SEARCH_MOVES):
                tables.step()
            return SEARCH_GAMES * SEARCH_MOVES * simulations / (time.perf_counter() - start)


if __name__ == "__main__":
    print(f"NumPy: {matmul_gflops():.0f} GFLOP/s")
    for simulations in (32, 200):
        peer = float(subprocess.check_output([sys.argv[1], "-m", "benchmarks.peer_mctx", str(simulations)]))
        ours = our_rate(simulations)
        print(
            f"{simulations} a move: {ours:,.0f} against {peer:,.0f} a second, {ours / peer:.2f} times",
            flush=True,
        )
