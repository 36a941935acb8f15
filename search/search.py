"""A batched search: numba picks leaves, the game steps them in one call, the model scores them in one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.masks import list_legal
from ..core.protocols import Encoding, Game, Model, encoding_of
from ..core.records import copied
from . import forest, selection
from .forest import EDGE, NODE, NONE, Proof
from .methods import Method

_KEPT_SEARCHES = 2  # A subtree is reused if it is no larger than this many searches.
_USUAL_MOVES = 40  # Room for each node's edges, at first.
_OBJECT_BYTES = 4096  # A guess at a state that is a Python object.
_LEAST_BATCH = 16  # Fewer leaves cost the network as much.


class Found(NamedTuple):
    action: np.ndarray  # (R,) int32
    policy: np.ndarray  # (R, A) float32
    values: np.ndarray  # (R, S) float32, by seat


def searchable(game: Game | None, encoding: str) -> tuple[Game, Encoding]:
    """The game and its encoding of that name, or an error that says why search cannot play it."""
    if game is None:
        raise SparringError(
            "Search tries moves on copies of a position, so it needs the game's rules: "
            "a built-in board game, or a python: or openspiel: one."
        )
    if game.hidden_information:
        raise SparringError(f"{game.name} has hidden information, and search would peek at it. Use PPO.")
    if game.has_chance():
        raise SparringError(f"{game.name} has chance in its moves, and search would foresee it. Use PPO.")
    chosen = encoding_of(game, encoding)
    if not isinstance(chosen.spec.action, Discrete):
        raise SparringError(f"Search needs moves that are one choice from a list, and {game.name}'s are not.")
    return game, chosen


def tree_bytes(game: Game, encoding: Encoding, method: Method) -> int:
    states = game.start(np.zeros(1, np.uint64))
    edges = min(encoding.spec.action.mask_size, _USUAL_MOVES) * EDGE.itemsize
    state = _OBJECT_BYTES if states.dtype == object else states[0:1].nbytes
    return _capacity(method) * (NODE.itemsize + 8 * game.num_seats + edges + state)


class Search:
    """Room for `num_trees` searches at once. Each tree keeps what it found for its next search."""

    def __init__(self, game: Game, encoding: Encoding, model: Model, method: Method, num_trees: int) -> None:
        self.num_trees, self._version = num_trees, model.version
        self._game, self._encoding, self._model, self._method = game, encoding, model, method
        self._actions, self._capacity = encoding.spec.action.mask_size, _capacity(method)
        edges = self._capacity * min(self._actions, _USUAL_MOVES)
        self._forest = forest.empty_forest(num_trees, self._capacity, edges, game.num_seats)
        sample = game.start(np.zeros(1, np.uint64))
        self._states = np.empty((num_trees * self._capacity, *sample.shape[1:]), sample.dtype)  # By node.
        worst, best = map(float, game.score_range or (-np.inf, np.inf))
        self._proof = Proof(method.prove, worst, best)
        self._rule = method.rule(scale=(best - worst) / 2 if game.score_range else 0.0)

    def run(
        self,
        trees: np.ndarray,
        states: np.ndarray,
        lines: np.ndarray,
        plies: np.ndarray,
        rng: np.random.Generator,
        go_on: Callable[[int], bool] | None = None,
        allowed: np.ndarray | None = None,
    ) -> Found:
        """Searches R states in as many different trees, from the (R, A) `allowed` moves if those are given.

        `go_on` hears of the simulations so far, and may end the search early.
        """
        if self._version != self._model.version:  # Trees must not outlive the weights that grew them.
            self._forest.trees["nodes"], self._version = 0, self._model.version
        method, temperature = self._method, self._method.temperature(plies)
        self._set_roots(trees, states, lines, allowed)
        counts = self._forest.nodes["count"][trees, 0]
        roots = selection.Roots(*(np.zeros((self.num_trees, counts.max()), kind) for kind in ("f4", "i4")))
        roots.noise[trees] = method.noise(np.arange(counts.max()) < counts[:, None], temperature, rng)

        leaves_each = max(1, min(_LEAST_BATCH // len(trees), method.simulations // 16))
        while self._simulate(roots, trees, leaves_each):
            if go_on and not go_on(int(self._forest.trees["spent"][trees].sum())):
                break
        best, policy, values = selection.root_results(
            self._forest, roots, trees, self._actions, self._rule, self._proof
        )
        is_open = self._forest.nodes["plies"][trees, 0] == NONE
        return Found(
            method.choose(best, policy, temperature * is_open, rng.random(len(trees))), policy, values
        )

    def _set_roots(
        self, trees: np.ndarray, states: np.ndarray, lines: np.ndarray, allowed: np.ndarray | None
    ) -> None:
        most_kept = self._capacity - 1 - self._method.simulations if allowed is None else 0
        lines = lines if allowed is None else ~lines  # A later search must not find a root that lacks moves.
        origins, roots = forest.set_roots(self._forest, trees, lines, most_kept), trees * self._capacity
        rows, places = np.nonzero(origins != NONE)
        self._store(roots[rows] + places, self._states.take(roots[rows] + origins[rows, places], axis=0))
        if len(new := np.flatnonzero(origins[:, 0] == NONE)):
            self._store(roots[new], copied(states[new]))
            self._expand(roots[new].astype(np.int32), states[new], allowed)

    def _simulate(self, roots: selection.Roots, trees: np.ndarray, leaves_each: int) -> bool:
        """One round, unless every tree has finished."""
        leaves, parents, actions = selection.select(
            self._forest, roots, trees, self._method.simulations, leaves_each, self._rule, self._proof
        )
        if not len(leaves):
            return False
        states = self._states.take(parents, axis=0)
        states = copied(states) if states.dtype == object else states
        moves = self._encoding.to_moves(states, actions)
        outcome = self._game.play(states, moves)
        over = outcome.terminated | outcome.truncated
        forest.record_moves(self._forest, leaves, moves, outcome.reward, over, self._proof)
        if over.any():
            leaves, states = leaves[~over], states.compress(~over, axis=0)
        if len(leaves):
            self._store(leaves, states)
            self._expand(leaves, states)
        return True

    def _expand(self, leaves: np.ndarray, states: np.ndarray, allowed: np.ndarray | None = None) -> None:
        movers = self._game.mover(states)
        rows = self._encoding.observe(states, movers)
        mask = self._encoding.spec.legal_mask(rows)
        legal = list_legal(mask if allowed is None else mask & allowed, np.arange(len(leaves)))
        counts = np.bincount(legal[:, 0], minlength=len(leaves))
        if not counts.all():
            raise SparringError(
                f"Search found a position of {self._game.name} that is not over but has no move."
            )
        self._make_room(np.bincount(leaves // self._capacity, counts, self.num_trees))
        output = self._model(rows)
        assert output.values is not None
        forest.expand(self._forest, leaves, movers, legal, output.scores, output.values, self._proof)

    def _make_room(self, new_edges: np.ndarray) -> None:
        old, needed = self._forest.edges, int((self._forest.trees["edges"] + new_edges).max())
        if needed > old.shape[1]:
            edges = np.zeros((len(old), needed * 3 // 2), EDGE)
            edges[:, : old.shape[1]] = old
            self._forest = self._forest._replace(edges=edges)

    def _store(self, nodes: np.ndarray, states: np.ndarray) -> None:
        if self._states.ndim == 1:
            self._states.put(nodes, states)  # An assignment would copy records field by field.
        else:
            self._states[nodes] = states


def _capacity(method: Method) -> int:
    return 1 + method.simulations * (1 + _KEPT_SEARCHES * method.reuse)
