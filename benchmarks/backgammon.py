"""A bot of `openspiel:backgammon` against Tesauro's pubeval, or GNU Backgammon at 0 ply, in one-point games.

    pip install gnubg-nn==1.1.0a11
    python -m benchmarks.backgammon PLAYER [--engine=gnubg] [--games=2000] [--seconds=0.1]

That package is GPL, so Sparring itself never imports it.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import gnubg_nn  # type: ignore[import-not-found]
import numpy as np

from sparring.assembly.players import Player, choose_game, with_budgets
from sparring.core.records import Rows
from sparring.envs.registry import make_env


def board(state: Any, seat: int) -> list[list[int]]:
    """The other's checkers and the seat's, each from its own last point to its bar."""
    seen, sides = state.observation_tensor(0), []
    for side in (1 - seat, seat):
        points = [state.board(side, point) for point in range(24)]
        sides.append((points[::-1] if side == 0 else points) + [int(seen[192 + 3 * side])])
    return sides


def wanted(state: Any, engine: str) -> list[list[int]]:
    """The board after the engine's whole turn."""
    sides, dice = board(state, state.current_player()), [int(d) for d in state.observation_tensor(0)[-2:]]
    if engine == "gnubg":
        steps = [(source - 1, target - 1) for source, target in gnubg_nn.best_move(sides, *dice)]
    else:
        flat = gnubg_nn.pub_best_move(sides, *dice)
        steps = list(zip(flat[::2], flat[1::2], strict=False))
    for source, target in steps:
        sides[1][source] -= 1
        if target >= 0:
            sides[1][target] += 1
            if sides[0][23 - target] == 1:
                sides[0][23 - target], sides[0][24] = 0, sides[0][24] + 1
    return sides


def turns(state: Any, seat: int) -> Iterator[tuple[list[int], Any]]:
    """Each way to finish the turn: OpenSpiel plays a double as two actions."""
    for action in state.legal_actions():
        child = state.child(action)
        if child.current_player() == seat:
            yield from (([action, *rest], end) for rest, end in turns(child, seat))
        else:
            yield [action], child


def engine_turn(state: Any, engine: str) -> list[int]:
    seat, goal, best, least = state.current_player(), np.array(wanted(state, engine)), [], 99
    for actions, end in turns(state, seat):
        if (distance := np.abs(np.array(board(end, seat)) - goal).sum()) < least:
            best, least = actions, distance
        if not distance:
            break
    return best


def wins(name: str, engine: str, games: int, seconds: float) -> np.ndarray:
    (player,) = with_budgets([Player.named(name)], seconds, 0)
    env, rng = make_env(choose_game(None, None, [player]), 1), np.random.default_rng(1)
    game, policy = env.game, player.policy(env, greedy=True)
    assert game
    states, seats = game.start(rng.bit_generator.random_raw(games)), np.arange(games) % 2
    while True:
        for position, seat in zip(states, seats, strict=True):
            while position.mover() == 1 - seat:
                for action in engine_turn(position.state, engine):
                    position.play(action)
        if not len(live := np.flatnonzero([each.mover() >= 0 for each in states])):
            return np.array([each.scores()[seat] > 0 for each, seat in zip(states, seats, strict=True)])
        rows = Rows(game.encodings[0].observe(states[live], seats[live]), game_state=states[live])
        rows.seat, rows.table, rows.ply, rows.line = (
            seats[live],
            live,
            0 * live,
            rng.bit_generator.random_raw(len(live)),
        )
        game.play(states[live], policy.act(rows, rng).action)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--engine", choices=["pubeval", "gnubg"], default="pubeval")
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--seconds", type=float, default=0.0)
    given = parser.parse_args()
    won = wins(given.player, given.engine, given.games, given.seconds)
    print(f"It won {won.mean():.1%} +- {1.96 * won.std() / len(won) ** 0.5:.1%} against {given.engine}.")
