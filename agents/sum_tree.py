"""Draws places in proportion to weights that keep changing."""

import numpy as np

from ..core.compiling import njit


class SumTree:
    """Node n holds the sum of nodes 2n and 2n + 1, and the last `size` nodes are the places' weights."""

    def __init__(self, size: int) -> None:
        self._size, self._nodes = size, np.zeros(2 * size)

    @property
    def total(self) -> float:
        return self._nodes[1]

    def get(self, places: np.ndarray) -> np.ndarray:
        return self._nodes[self._size + places]

    def set(self, places: np.ndarray, weights: np.ndarray) -> None:
        _set(self._nodes, self._size + places, weights)

    def draw(self, draws: np.ndarray) -> np.ndarray:
        """A place for each draw in [0, 1). One of weight 0 is never drawn."""
        return _descend(self._nodes, draws) - self._size


@njit(cache=True)
def _set(nodes: np.ndarray, leaves: np.ndarray, weights: np.ndarray) -> None:
    for index, node in enumerate(leaves):
        nodes[node] = weights[index]
        while node > 1:
            node //= 2
            nodes[node] = nodes[2 * node] + nodes[2 * node + 1]


@njit(cache=True)
def _descend(nodes: np.ndarray, draws: np.ndarray) -> np.ndarray:
    leaves = np.empty(len(draws), np.int64)
    for index, draw in enumerate(draws):
        node, rest = 1, draw * nodes[1]
        while 2 * node < len(nodes):
            node *= 2
            if rest >= nodes[node] and nodes[node + 1] > 0:  # Rounding may leave too much.
                node, rest = node + 1, rest - nodes[node]
        leaves[index] = node
    return leaves
