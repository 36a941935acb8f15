"""What search does to a bot's exact exploitability, in a small OpenSpiel game that hides cards.

    python -m benchmarks.search_bluffing RUN [--simulations=1000]

The searching bot's policy at each decision point is the mean of several searches there.
"""

import argparse
import dataclasses

import numpy as np

from sparring.arena.exploitability import Solvable, exact_exploitability
from sparring.assembly.players import Player, choose_game
from sparring.core.records import Rows
from sparring.envs.registry import make_env
from sparring.search.budget import Budget

SEARCHES = 8

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bot")
    parser.add_argument("--simulations", type=int, default=1000)
    given = parser.parse_args()
    bot, rng = Player.named(given.bot), np.random.default_rng(0)
    env = make_env(choose_game(None, None, [bot]), 1)
    game = env.game
    if not (isinstance(game, Solvable) and (points := game.decision_points())):
        raise SystemExit("That game cannot be solved exactly.")
    states = np.array(list(points.values()))
    seats = game.mover(states)
    rows = Rows(game.encodings[0].observe(states, seats), game_state=states, seat=seats)
    searching = dataclasses.replace(bot, budget=Budget(simulations=given.simulations)).policy(env)
    policy = np.mean([searching.act(rows, rng).probabilities for _ in range(SEARCHES)], 0, np.float64)
    policy /= policy.sum(axis=1, keepdims=True)
    print(f"without search {exact_exploitability(game, bot.policy(env), False):.3f}")
    print(f"with search {game.exploitability(dict(zip(points, policy, strict=True))):.3f}")
