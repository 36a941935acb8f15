"""Finds chance that a batched game draws without saying so. A search would foresee it."""

import numpy as np

from ..core.masks import random_legal
from ..core.protocols import Encoding, Game
from ..core.records import copied

_GAMES, _MOVES = 32, 200


def draws_unannounced(game: Game, encoding: Encoding) -> bool:
    """Whether two starts that look alike may part ways under the same moves."""
    states = game.start(np.arange(_GAMES, dtype=np.uint64))
    others = [copied(states), copied(np.roll(states, 1, axis=0))]
    for name in states.dtype.names or ():
        is_like_a_seed = states[name].dtype.itemsize >= 4 and len(np.unique(states[name], axis=0)) == _GAMES
        if is_like_a_seed:
            others.append(copied(states))
            others[-1][name] = np.roll(states[name], 1, axis=0)
    return any(_part_ways(game, encoding, copied(states), each) for each in others)


def _part_ways(game: Game, encoding: Encoding, ours: np.ndarray, theirs: np.ndarray) -> bool:
    rng, live = np.random.default_rng(0), _look_alike(game, encoding, ours, theirs)
    for _ in range(_MOVES):
        ours, theirs = ours[live], theirs[live]
        if not len(ours):
            break
        mask = encoding.spec.legal_mask(encoding.observe(ours, game.mover(ours)))
        moves = encoding.to_moves(ours, random_legal(mask, rng.random(len(mask))))
        first, second = game.play(ours, moves), game.play(theirs, moves)
        live = ~(first.terminated | first.truncated)
        if not all(map(np.array_equal, first[:3], second[:3])):
            return True
        if live.any() and not _look_alike(game, encoding, ours[live], theirs[live]).all():
            return True
    return False


def _look_alike(game: Game, encoding: Encoding, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    seats = game.mover(ours)
    first, second = encoding.observe(ours, seats), encoding.observe(theirs, seats)
    alike = [(first[name] == second[name]).reshape(len(seats), -1).all(axis=1) for name in first]
    return np.all([seats == game.mover(theirs), *alike], axis=0)
