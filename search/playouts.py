"""Plays many positions on, side by side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.masks import random_legal
from ..core.protocols import Encoding, Game
from .budget import Clock

MOST_PLIES = 400  # Of one play-out.
_SURVEYED_GAMES = 48

# (live states, their (L,) rows, their (L,) movers, all rows' (R, S) rewards so far) -> (L,) actions.
# An action of -1 ends that play-out.
Choose = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def play_out(
    game: Game, encoding: Encoding, states: np.ndarray, choose: Choose, clock: Clock
) -> np.ndarray | None:
    """The (R, S) rewards, by seat, or None if the time runs out first. It uses the states up."""
    rewards, live = np.zeros((len(states), game.num_seats), np.float32), np.arange(len(states))
    for _ in range(MOST_PLIES):
        if not len(live):
            break
        if clock.left <= 0:
            return None
        actions = choose(states, live, game.mover(states), rewards)
        if actions.min() < 0:
            states, live, actions = (each.compress(actions >= 0, axis=0) for each in (states, live, actions))
            if not len(live):
                break
        outcome = game.play(states, encoding.to_moves(states, actions))
        rewards[live] += outcome.reward
        if np.count_nonzero(over := outcome.terminated | outcome.truncated):
            states, live = states.compress(~over, axis=0), live[~over]
    return rewards


def legal_mask(encoding: Encoding, states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    return (
        encoding.legal(states)
        if encoding.legal
        else encoding.spec.legal_mask(encoding.observe(states, seats))
    )


class Stakes(NamedTuple):
    """How the seats' scores go together in random games. Seats are counted from any one's."""

    slope: np.ndarray  # (S,): each seat's score is about `offset` + `slope` x this seat's.
    offset: np.ndarray  # (S,)
    spread: float  # The standard deviation of a score.


def stakes_of(game: Game, encoding: Encoding) -> Stakes:
    rng, seats = np.random.default_rng(0), game.num_seats

    def choose(states: np.ndarray, live: np.ndarray, movers: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        return random_legal(legal_mask(encoding, states, movers), rng.random(len(states)))

    scores = play_out(
        game, encoding, game.start(np.arange(_SURVEYED_GAMES, dtype=np.uint64)), choose, Clock()
    )
    assert scores is not None
    own, spread = scores.ravel(), float(scores.std())
    if not spread:  # Random games say nothing, as where nearly all are drawn: take it for zero-sum.
        return Stakes(np.array([1, *[-1 / max(1, seats - 1)] * (seats - 1)]), np.zeros(seats), 1.0)
    slope, offset = np.polyfit(
        own, np.stack([np.roll(scores, -step, 1).ravel() for step in range(seats)], 1), 1
    )
    return Stakes(slope, offset, spread)
