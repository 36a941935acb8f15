"""A random stream that fits in one uint64, so that a game's state can hold its own (SplitMix64)."""

from typing import Any

import numpy as np

from ..core.compiling import njit

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True)
def scramble(seed: np.uint64) -> np.uint64:
    """The next seed of a stream, unrelated in every bit to the one before."""
    mixed = seed + _INCREMENT
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@njit(cache=True)
def below(seed: np.uint64, bound: int) -> int:
    """A uniform number in [0, bound) from a scrambled seed, for bounds far below 2**32."""
    return int(((seed >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@njit(cache=True)
def shuffled(seed: np.uint64, count: int) -> np.ndarray:
    """A permutation of range(count)."""
    order = np.arange(count)
    for last in range(count - 1, 0, -1):
        seed = scramble(seed)
        other = below(seed, last + 1)
        order[last], order[other] = order[other], order[last]
    return order


@njit(cache=True)
def next_seeds(seeds: np.ndarray) -> np.ndarray:
    """The seeds of the games after these. The complement keeps them off the streams that the games use."""
    following = np.empty_like(seeds)
    for index in range(len(seeds)):
        following[index] = scramble(~seeds[index])
    return following


@njit(cache=True)
def followed_by(line: Any, move: Any) -> np.uint64:
    """The hash of a line of play with one more move."""
    return scramble(line ^ np.uint64(move))


@njit(cache=True)
def extend_lines(lines: np.ndarray, tables: np.ndarray, moves: np.ndarray) -> None:
    """Adds (R, ...) moves of 32-bit numbers to the (T,) hashes of their (R,) tables, in place."""
    parts = moves.reshape(len(tables), moves.size // max(1, len(tables))).view(np.uint32)
    for row, table in enumerate(tables):
        for column in range(parts.shape[1]):
            lines[table] = followed_by(lines[table], parts[row, column])
