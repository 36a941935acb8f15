"""Softmax over logits of which most may be illegal. Heads lie end to end, and `ends` (H,) splits them.

A head with a non-finite logit counts as uniform over its legal choices.
"""

import numpy as np

from .compiling import njit

ILLEGAL = -1e30  # As a logit or a Q-value. It is finite, so that no infinity ever meets a zero.
_ILLEGAL = np.float32(ILLEGAL)


@njit(cache=True, nogil=True)
def draw(logits: np.ndarray, ends: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(R, K) logits, (R, H) draws in [0, 1) -> (R, H) choices, and their log-probabilities."""
    choices, log_probabilities = np.zeros(draws.shape, np.int32), np.zeros(draws.shape, np.float32)
    weights = np.empty(logits.shape[1], np.float32)
    for row in range(len(logits)):
        start = 0
        for head, end in enumerate(ends):
            total = _exponentiate(logits[row, start:end], weights)
            remaining, chosen = draws[row, head] * total, 0
            for choice in range(end - start):
                if weights[choice] > 0:
                    chosen, remaining = choice, remaining - weights[choice]
                    if remaining < 0:
                        break
            choices[row, head], log_probabilities[row, head] = chosen, np.log(weights[chosen] / total)
            start = end
    return choices, log_probabilities


@njit(cache=True, nogil=True)
def softmax(logits: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(R, K) logits -> (R, K) probabilities."""
    probabilities = np.empty(logits.shape, np.float32)
    for row in range(len(logits)):
        start = 0
        for end in ends:
            weights = probabilities[row, start:end]
            share = np.float32(1 / _exponentiate(logits[row, start:end], weights))
            for choice in range(len(weights)):
                weights[choice] *= share
            start = end
    return probabilities


@njit(cache=True, nogil=True)
def logits_of(probabilities: np.ndarray) -> np.ndarray:
    """(R, K) probabilities -> (R, K) logits, ILLEGAL for 0. NumPy's log is slow where most entries are 0."""
    logits = np.empty(probabilities.shape, np.float32)
    for row in range(len(logits)):
        for choice in range(probabilities.shape[1]):
            probability = probabilities[row, choice]
            logits[row, choice] = np.log(probability) if probability != 0 else _ILLEGAL
    return logits


@njit(cache=True, nogil=True)
def apply_mask(scores: np.ndarray, legal: np.ndarray) -> None:
    """Writes ILLEGAL into (R, K) scores where their (R, A) mask says so. A <= K."""
    for row in range(len(legal)):
        for choice in range(legal.shape[1]):
            if not legal[row, choice]:
                scores[row, choice] = _ILLEGAL
            elif scores[row, choice] <= _ILLEGAL:
                scores[row, choice] = np.nan  # Otherwise an illegal choice would outscore it.


@njit(cache=True, nogil=True)
def count_non_finite(scores: np.ndarray) -> int:
    """How many of (R, K) scores' rows hold a NaN or an infinity."""
    count = 0
    for row in scores:
        is_finite = True
        for score in row:
            is_finite &= abs(score) < np.inf
        count += not is_finite
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _exponentiate(logits: np.ndarray, weights: np.ndarray) -> float:
    """Writes exp(logit - the largest) to the start of `weights`, and returns their sum."""
    top, is_finite, total = _ILLEGAL, True, 0.0
    for logit in logits:
        if logit != _ILLEGAL:
            top, is_finite = max(top, logit), is_finite and -np.inf < logit < np.inf
    for choice, logit in enumerate(logits):
        weights[choice] = 0 if logit == _ILLEGAL else np.exp(logit - top) if is_finite else 1
        total += weights[choice]
    return max(total, 1.0)
