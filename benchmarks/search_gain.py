"""What search adds to a bot: its score with and without, on the same deals. All play their best moves.

    python -m benchmarks.search_gain BOT OPPONENT --seconds=0.05 [--games=4000] [--game=GAME] [--processes=2]

Each process takes one core and its share of the games.
"""

import argparse
import dataclasses
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from sparring.arena.match import interval, play_match
from sparring.assembly.players import Player, choose_game, fill_seats
from sparring.envs.registry import make_env
from sparring.search.budget import Budget


def scores(given: argparse.Namespace, seed: int) -> np.ndarray:
    """(2, deals): the bot's mean over the rotations of each deal, with search and without."""
    bot, opponent = Player.named(given.bot), Player.named(given.opponent)
    tables = partial(make_env, choose_game(given.game, None, [bot]))
    env, games, results = tables(1), given.games // given.processes, []
    for budget in Budget(given.seconds, given.simulations), None:
        players = [
            dataclasses.replace(bot, budget=budget).policy(env, True),
            opponent.policy(env, not given.sampling),
        ]
        match = play_match(
            tables, players, fill_seats(2, env), games, np.random.SeedSequence(seed), 1024, opening_moves=0
        )
        results.append(match.scores[match.seating == 0].reshape(-1, env.spec.num_seats).mean(axis=1))
    return np.array(results)


def described(values: np.ndarray) -> str:
    low, high = interval(values, np.arange(len(values))) or (np.nan, np.nan)
    return f"{values.mean():+.3f} +- {(high - low) / 2:.3f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bot")
    parser.add_argument("opponent")
    parser.add_argument("--game")
    parser.add_argument("--seconds", type=float, default=0.0)
    parser.add_argument("--sampling", action="store_true", help="The opponent samples its moves.")
    for name, default in {"simulations": 0, "games": 4000, "processes": 2, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
    with ProcessPoolExecutor(given.processes, multiprocessing.get_context("spawn")) as pool:
        seeds = range(given.seed, given.seed + given.processes)
        searching, plain = np.concatenate(list(pool.map(partial(scores, given), seeds)), axis=1)
    print(
        f"with search {described(searching)}, without {described(plain)}, gain {described(searching - plain)}"
    )
