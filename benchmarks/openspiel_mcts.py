"""A player against OpenSpiel's MCTSBot, the one in C++, with one random play-out a leaf and its solver.

    python -m benchmarks.openspiel_mcts PLAYER --game=connect4 --seconds=0.02 [--games=200]

Both get these seconds a move. With --simulations, OpenSpiel's gets so many instead.
"""

import argparse
import time
from typing import Any

import numpy as np
import pyspiel

from sparring.arena.match import interval
from sparring.assembly.players import Player, choose_game, with_budgets
from sparring.core.protocols import encoding_of
from sparring.core.records import Rows
from sparring.envs.registry import make_env

spiel: Any = pyspiel


def their_bot(rules: Any, simulations: int, seconds: float) -> Any:
    evaluator, policy = spiel.RandomRolloutEvaluator(1, 0), spiel.ChildSelectionPolicy.UCT
    most, most_seconds = simulations or 10**9, -1 if simulations else seconds
    return spiel.MCTSBot(rules, evaluator, 2, most, 1000, True, 0, False, policy, most_seconds)


def match(
    name: str, game_name: str, seconds: float, simulations: int, games: int
) -> tuple[np.ndarray, np.ndarray]:
    """The player's share of the points in each game, and both sides' mean seconds a move."""
    (player,) = with_budgets([Player.named(name)], seconds, 0)
    env = make_env(choose_game(game_name, None, [player]), 1)
    game, policy, rng = env.game, player.policy(env, greedy=True), np.random.default_rng(0)
    assert game
    rules = spiel.load_game(
        {"connect4": "connect_four"}.get(game_name) or game_name.removeprefix("openspiel:")
    )
    bot, spent, shares = their_bot(rules, simulations, seconds), np.zeros((2, 2)), np.zeros(games)
    states, twins = game.start(np.zeros(games, np.uint64)), [rules.new_initial_state() for _ in range(games)]
    live, encoding = np.arange(games), encoding_of(game, policy.view.encoding)
    for ply in range(rules.max_game_length()):
        seats, moves = game.mover(states), np.zeros(len(live), np.int32)
        is_ours = seats == live % 2
        if ply < 2:  # Each opening is played from both sides.
            moves[:] = [
                np.random.default_rng([each // 2, ply]).choice(twins[each].legal_actions()) for each in live
            ]
        else:
            start = time.perf_counter()
            if len(own := np.flatnonzero(is_ours)):
                rows = Rows(
                    encoding.observe(states[own], seats[own]),
                    game_state=states[own],
                    seat=seats[own],
                    table=live[own],
                )
                rows.ply, rows.line = np.full(len(own), ply), rng.bit_generator.random_raw(len(own))
                moves[own] = policy.act(rows, rng).action
            middle = time.perf_counter()
            moves[~is_ours] = [bot.step(twins[each]) for each in live[~is_ours]]
            spent += [[middle - start, len(own)], [time.perf_counter() - middle, len(live) - len(own)]]
        for each, move in zip(live, moves.tolist(), strict=True):
            twins[each].apply_action(move)
            shares[each] = (1 + np.sign(twins[each].returns()[each % 2])) / 2
        goes_on = ~game.play(states, moves).terminated
        if not len(live := live[goes_on]):
            break
        states = states[goes_on]
    return shares, spent[:, 0] / spent[:, 1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--game", default="connect4")
    parser.add_argument("--seconds", type=float, default=0.02)
    parser.add_argument("--simulations", type=int, default=0)
    parser.add_argument("--games", type=int, default=200)
    given = parser.parse_args()
    shares, seconds = match(given.player, given.game, given.seconds, given.simulations, given.games)
    low, high = interval(shares, np.arange(len(shares)) // 2) or ()
    print(f"{shares.mean():.1%} of the points ({low:.1%} to {high:.1%})")
    print(f"{seconds[0]:.4f} s a move against {seconds[1]:.4f} s")
