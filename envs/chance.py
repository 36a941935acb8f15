"""Random streams that a game's state can hold: in one uint64 (SplitMix64), or in four int32 cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import register_jitable

from ..core.compiling import njit

_MASK, _SIGN = 0xFFFFFFFF, 0x80000000
Cells = Any  # An array, a memoryview or a pointer.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True)
def scramble(seed: np.uint64) -> np.uint64:
    """The next seed of a stream, unrelated in every bit to the one before."""
    mixed = seed + _INCREMENT
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def next_share(seed: int) -> tuple[int, float]:
    """The next seed and a uniform share, in Python's integers: a call into numba would cost more."""
    seed = mixed = (seed + 0x9E3779B97F4A7C15) % 2**64
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % 2**64
    return seed, (mixed >> 11) / 2**53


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


def hash_rows(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """(R,) uint64, from each row of some (R, ...) arrays."""
    keys = np.zeros(len(arrays[0]), np.uint64)
    for array in arrays:
        _hash_into(keys, np.ascontiguousarray(array).reshape(len(keys), -1).view(np.uint8))
    return keys


@njit(cache=True, nogil=True)
def _hash_into(keys: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(keys)):
        key = keys[row]
        for byte in rows[row]:
            key = (key ^ np.uint64(byte)) * np.uint64(0x100000001B3)  # FNV-1a.
        keys[row] = scramble(key)


@njit(cache=True, nogil=True)
def seed_chance(cells: np.ndarray, seed: np.uint64) -> None:
    for index in range(4):
        seed = scramble(seed)
        cells[index] = np.int32(seed >> np.uint64(32)) | (index == 0)  # They must not all be 0.


@register_jitable
def random_bits(cells: Cells) -> int:
    """32 bits of xoshiro128++ (Blackman and Vigna 2019)."""
    a, b, c, d = cells[0] & _MASK, cells[1] & _MASK, cells[2] & _MASK, cells[3] & _MASK
    total = (a + d) & _MASK
    result = ((total << 7 | total >> 25) + a) & _MASK
    c, d = c ^ a, d ^ b
    a, b, c, d = a ^ d, b ^ c, (c ^ b << 9) & _MASK, (d << 11 | d >> 21) & _MASK
    cells[0], cells[1] = (a ^ _SIGN) - _SIGN, (b ^ _SIGN) - _SIGN
    cells[2], cells[3] = (c ^ _SIGN) - _SIGN, (d ^ _SIGN) - _SIGN
    return result


@njit(cache=True, inline="always")
def draw_next(cells: np.ndarray, bits: int) -> None:
    """Makes these the next `random_bits`."""
    turned = (bits - cells[0]) & _MASK
    cells[3] = np.int32(((turned >> 7 | turned << 25) - cells[0]) & _MASK)


@register_jitable
def random_below(cells: Cells, bound: int) -> int:
    if not 0 < bound < _SIGN:
        raise ValueError("There is nothing to draw from, or more than 2**31 things.")
    return random_bits(cells) * bound >> 32


@register_jitable
def random_share(cells: Cells) -> float:
    return (random_bits(cells) + random_bits(cells) / 2.0**32) / 2.0**32 % 1.0
