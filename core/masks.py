"""Fast scans of legal masks and probabilities, which are wide and nearly empty in card games."""

import numpy as np

from .compiling import njit

_BLOCK = 128  # Empty blocks of a mask are passed over with a few vector instructions.


@njit(cache=True)
def count_legal(mask: np.ndarray) -> np.ndarray:
    """(R, A) bool -> (R,) legal actions in each row."""
    counts = np.empty(len(mask), np.int64)
    for row in range(len(mask)):
        total = 0
        for start in range(0, mask.shape[1], _BLOCK):
            total += _count_block(mask[row], start)
        counts[row] = total
    return counts


@njit(cache=True)
def nth_legal(mask: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """(R, A) bool, (R,) int -> (R,) each row's legal action of that rank, counting from 0."""
    actions = np.zeros(len(mask), np.int32)
    for row in range(len(mask)):
        legal, to_skip = mask[row], ranks[row]
        for start in range(0, len(legal), _BLOCK):
            count = _count_block(legal, start)
            if to_skip < count:
                action = start
                while to_skip > 0 or not legal[action]:
                    to_skip -= legal[action]
                    action += 1
                actions[row] = action
                break
            to_skip -= count
    return actions


@njit(cache=True, nogil=True)
def list_legal(mask: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(R, A) bool, (N,) int -> (P, 2) int32 pairs of (place in `rows`, legal action), in order."""
    pairs = np.empty((16 * len(rows) + mask.shape[1], 2), np.int32)
    listed = 0
    for place, row in enumerate(rows):
        if listed + mask.shape[1] > len(pairs):
            pairs = np.concatenate((pairs, np.empty_like(pairs)))
        for start in range(0, mask.shape[1], _BLOCK):
            action = start
            for _ in range(_count_block(mask[row], start)):
                while not mask[row, action]:
                    action += 1
                pairs[listed] = place, action
                listed, action = listed + 1, action + 1
    return pairs[:listed]


def random_legal(mask: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A uniform legal action for each row, from (R,) draws in [0, 1)."""
    return nth_legal(mask, (draws * count_legal(mask)).astype(np.int64))


@njit(cache=True)
def sample_weighted(weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """(R, A) weights, (R,) draws in [0, 1) -> (R,) actions. One of weight 0 is never drawn."""
    actions = np.zeros(len(weights), np.int32)
    for row in range(len(weights)):
        remaining = draws[row] * weights[row].sum()
        for action in range(weights.shape[1]):
            if weights[row, action] > 0:
                actions[row] = action
                remaining -= weights[row, action]
                if remaining < 0:
                    break
    return actions


@njit(cache=True, inline="always")
def _count_block(legal: np.ndarray, start: int) -> int:
    block = legal[start : start + _BLOCK].view(np.uint8)
    count = np.uint8(0)
    for index in range(len(block)):
        count = np.uint8(count + block[index])
    return int(count)
