"""A batched search: numba picks leaves, the game steps them in one call, the model scores them in one."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.masks import list_legal
from ..core.protocols import Encoding, Game, Model, encoding_of
from ..core.records import Arrays, Output, copied, take
from ..envs.chance import hash_rows, next_seeds
from . import forest, selection
from .budget import Clock
from .foresight import draws_unannounced
from .forest import EDGE, NODE, NONE, Proof
from .methods import MOST_SIMULATIONS, PUCT, Method
from .models import RandomPlayouts

_KEPT_SEARCHES = 2  # A subtree is reused if it is no larger than this many searches.
_USUAL_MOVES = 40  # Room for each node's edges, at first.
_OBJECT_BYTES = 4096  # A guess at a state that is a Python object.
_LEAST_BATCH = 16  # Fewer leaves cost the network as much.
_PLAYOUT_BATCH = 512
_LONGEST_LINE = 12


class Found(NamedTuple):
    action: np.ndarray  # (R,) int32
    policy: np.ndarray  # (R, A) float32
    values: np.ndarray  # (R, S) float32, by seat


def searchable(game: Game | None, encoding: str | None, hidden: bool = False) -> tuple[Game, Encoding]:
    """The game and its encoding of that name (or its first), or an error that says why search cannot play."""
    if game is None:
        raise SparringError(
            "Search tries moves on copies of a position, so it needs the game's rules: "
            "a built-in board or card game, or a python: or openspiel: one."
        )
    if game.hidden_information and not hidden:
        raise SparringError(
            f"{game.name} has hidden information, and a tree search would peek at it. Use PPO."
        )
    chosen = encoding_of(game, encoding) if encoding else game.encodings[0]
    if not isinstance(chosen.spec.action, Discrete):
        raise SparringError(f"Search needs moves that are one choice from a list, and {game.name}'s are not.")
    game.check_redeal()
    is_silent = game.rules_origin and Game in game.rules_origin.rules.__mro__ and not game.has_chance()
    if is_silent and not game.hidden_information and draws_unannounced(game, chosen):
        raise SparringError(
            f"{game.name} draws chance, and search would foresee it. Let has_chance() return True, and add "
            "redeal(self, states, seats, seeds), which gives each state a new source of chance."
        )
    return game, chosen


def simulations_that_fit(game: Game, encoding: Encoding, room: int) -> int:
    """In one tree of so many bytes."""
    each = tree_bytes(game, encoding, PUCT(simulations=1000, reuse=False)) / 1000
    return max(1, min(MOST_SIMULATIONS, int(room / each)))


def tree_bytes(game: Game, encoding: Encoding, method: Method) -> int:
    states = game.start(np.zeros(1, np.uint64))
    edges = min(encoding.spec.action.mask_size, _USUAL_MOVES) * EDGE.itemsize
    state = _OBJECT_BYTES if states.dtype == object else states[0:1].nbytes
    return _capacity(method, game.has_chance()) * (NODE.itemsize + 8 * game.num_seats + edges + state)


class Search:
    """Room for `num_trees` searches at once. Each tree keeps what it found for its next search."""

    def __init__(
        self,
        game: Game,
        encoding: Encoding,
        model: Model,
        method: Method,
        num_trees: int,
        searches_forced_moves: bool = True,
    ) -> None:
        self.num_trees, self._version = num_trees, model.version
        self._game, self._encoding, self._model, self._method = game, encoding, model, method
        self._has_chance, self._seed = game.has_chance(), 0
        self._searches_forced_moves = searches_forced_moves
        self._actions, self._capacity = encoding.spec.action.mask_size, _capacity(method, self._has_chance)
        edges = self._capacity * min(self._actions, _USUAL_MOVES)
        self._forest = forest.empty_forest(num_trees, self._capacity, edges, game.num_seats)
        sample = game.start(np.zeros(1, np.uint64))
        self._states = np.empty((num_trees * self._capacity, *sample.shape[1:]), sample.dtype)  # By node.
        worst, best = map(float, game.score_range or (-np.inf, np.inf))
        self._proof = Proof(method.prove, worst, best, self._has_chance)
        scale = (best - worst) / 2 if game.score_range else 0.0
        self._rule = method.rule(model.spread if isinstance(model, RandomPlayouts) else scale)

    def run(
        self,
        trees: np.ndarray,
        states: np.ndarray,
        lines: np.ndarray,
        plies: np.ndarray,
        rng: np.random.Generator,
        go_on: Callable[[int], bool] | None = None,
        allowed: np.ndarray | None = None,
        clock: Clock | None = None,
    ) -> Found:
        """Searches R states in as many different trees, from the (R, A) `allowed` moves if those are given.

        `go_on` hears of the simulations so far, and may end the search early.
        """
        if self._version != self._model.version:  # Trees must not outlive the weights that grew them.
            self._forest.trees["nodes"], self._version = 0, self._model.version
        method, temperature, clock = self._method, self._method.temperature(plies), clock or Clock()
        if isinstance(self._model, RandomPlayouts):
            self._model.begin(rng, clock)
        if self._has_chance:  # From here on, nothing is known of the true future.
            self._seed, states = rng.bit_generator.random_raw(), copied(states)
            self._game.redeal(states, self._game.mover(states), rng.bit_generator.random_raw(len(states)))
        self._set_roots(trees, states, lines, allowed)
        counts = self._forest.nodes["count"][trees, 0]
        roots = selection.Roots(*(np.zeros((self.num_trees, counts.max()), kind) for kind in ("f4", "i4")))
        roots.noise[trees] = method.noise(np.arange(counts.max()) < counts[:, None], temperature, rng)

        with contextlib.suppress(TimeoutError):  # From play-outs. Their leaves stay without a value.
            self._grow(roots, trees if self._searches_forced_moves else trees[counts > 1], clock, go_on)
        best, policy, values = selection.root_results(
            self._forest, roots, trees, self._actions, self._rule, self._proof
        )
        is_open = self._forest.nodes["plies"][trees, 0] == NONE
        return Found(
            method.choose(best, policy, temperature * is_open, rng.random(len(trees))), policy, values
        )

    def add_trees(self, count: int) -> None:
        """Empty ones. The others keep what they found."""

        def longer(array: np.ndarray, more: int) -> np.ndarray:
            new = np.zeros((len(array) + more, *array.shape[1:]), array.dtype)
            new[: len(array)] = array
            return new

        self._forest = forest.Forest(*(longer(each, count) for each in self._forest))
        self._states = longer(self._states, count * self._capacity)
        self.num_trees += count

    def explain(self, tree: int, action: int) -> tuple[np.ndarray, list[str]]:
        """Each action's value, NaN if it was not tried, and the moves that are expected from `action` on."""
        nodes, edges = self._forest.nodes[tree], self._forest.edges[tree]
        values, own = np.full(self._actions, np.nan, np.float32), edges[: nodes["count"][0]]
        values[own["action"]] = np.where(own["visits"], own["value"], np.nan)
        line, node, edge = [], 0, own[own["action"] == action][0]
        while len(line) < _LONGEST_LINE:
            state = self._states[tree * self._capacity + node :][:1]
            line.append(
                self._game.move_name(state[0], self._encoding.to_moves(state, edge["action"][None])[0])
            )
            node = edge["child"]
            if edge["draws"] or not edge["visits"] or not nodes["count"][node]:
                break
            own = edges[nodes["first"][node] :][: nodes["count"][node]]
            is_proven = nodes["plies"][node] != NONE
            edge = (
                edges[forest.best_exact_edge(nodes, edges, node)]
                if is_proven
                else own[own["visits"].argmax()]
            )
            if not (is_proven or edge["visits"] > 1):
                break
        return values, line

    def _grow(
        self, roots: selection.Roots, trees: np.ndarray, clock: Clock, go_on: Callable[[int], bool] | None
    ) -> None:
        is_timed, spent, round_seconds = clock.seconds < np.inf, self._forest.trees["spent"], 0.0
        batch = (
            _PLAYOUT_BATCH if isinstance(self._model, RandomPlayouts) else _LEAST_BATCH * (1 + 3 * is_timed)
        )
        while len(trees) and clock.left > round_seconds:
            before, done = clock.spent, int(spent[trees].sum())
            # Leaves that are chosen together know nothing of each other, which matters less in a large tree.
            so_far = int(spent[trees].max()) * 2 if batch > _LEAST_BATCH else self._method.simulations
            leaves_each = max(1, min(batch // len(trees), so_far // 16))
            needed = self._forest.trees["edges"].max() + 5 * leaves_each * self._actions
            if is_timed and needed > self._forest.edges.shape[1] > 50 * self._actions:
                break  # Its memory is full.
            if not self._simulate(roots, trees, leaves_each) and spent[trees].sum() == done:
                break
            if go_on and not go_on(int(spent[trees].sum())):
                break
            round_seconds = clock.spent - before if is_timed else 0.0

    def _set_roots(
        self, trees: np.ndarray, states: np.ndarray, lines: np.ndarray, allowed: np.ndarray | None
    ) -> None:
        reuses = self._method.reuse and allowed is None and not self._has_chance
        most_kept = self._capacity - 1 - self._method.simulations if reuses else 0
        lines = lines if allowed is None else ~lines  # A later search must not find a root that lacks moves.
        origins, roots = forest.set_roots(self._forest, trees, lines, most_kept), trees * self._capacity
        rows, places = np.nonzero(origins != NONE)
        self._store(roots[rows] + places, self._states.take(roots[rows] + origins[rows, places], axis=0))
        if len(new := np.flatnonzero(origins[:, 0] == NONE)):
            self._store(roots[new], copied(states[new]))
            self._expand(roots[new].astype(np.int32), *self._observe(states[new]), allowed)

    def _simulate(self, roots: selection.Roots, trees: np.ndarray, leaves_each: int) -> bool:
        """One round. Gives whether it made any move."""
        leaves, parents, places, actions, draws = selection.select(
            self._forest, roots, trees, self._method.simulations, leaves_each, self._rule, self._proof
        )
        if not len(leaves):
            return False
        states = self._states.take(parents, axis=0)
        states = copied(states) if states.dtype == object else states
        if len(again := np.flatnonzero(draws)):  # A parent's moves meet the same series of draws.
            seeds = np.uint64(self._seed) ^ (
                parents[again].astype(np.uint64) << np.uint64(32) | draws[again].astype(np.uint64)
            )
            redrawn = states.take(again, axis=0)
            self._game.redeal(redrawn, self._game.mover(redrawn), next_seeds(seeds))
            states[again] = redrawn
        moves = self._encoding.to_moves(states, actions)
        outcome = self._game.play(states, moves)
        over, is_cut = outcome.terminated, outcome.truncated & ~outcome.terminated
        states = states.compress(~over, axis=0) if over.any() else states
        rows, movers = self._observe(states) if len(states) else ({}, leaves[:0])
        is_new = np.ones(len(leaves), bool)
        if self._has_chance:
            keys = hash_rows([outcome.reward, over, is_cut])
            if len(states):
                keys[~over] ^= hash_rows([movers, *(rows[name] for name in self._encoding.spec.inputs)])
            drew = np.ones(len(leaves), bool) if outcome.drew is None else outcome.drew
            forest.place_outcomes(self._forest, leaves, parents, places, keys, drew)
            moves, is_new = moves[:0], leaves != NONE
        forest.record_moves(
            self._forest, leaves[is_new], moves, outcome.reward[is_new], over[is_new], self._proof
        )
        if len(kept := np.flatnonzero(is_new[~over])):
            if len(kept) < len(states):
                states, rows, movers = states.take(kept, axis=0), take(rows, kept), movers[kept]
            self._store(leaves[is_new & ~over], states)
            self._expand(leaves[is_new & ~over], rows, movers, is_cut=is_cut[is_new & ~over])
        return True

    def _observe(self, states: np.ndarray) -> tuple[Arrays, np.ndarray]:
        movers = self._game.mover(states)
        rows = self._encoding.observe(states, movers)
        return rows | {"game_state": states} if isinstance(self._model, RandomPlayouts) else rows, movers

    def _expand(
        self,
        leaves: np.ndarray,
        rows: Arrays,
        movers: np.ndarray,
        allowed: np.ndarray | None = None,
        is_cut: np.ndarray | None = None,
    ) -> None:
        """A game that a limit has cut short gets no moves, and keeps the model's value: nothing is proven."""
        mask = self._encoding.spec.legal_mask(rows)
        mask = mask if allowed is None else mask & allowed
        legal = list_legal(
            mask & ~is_cut[:, None] if is_cut is not None and is_cut.any() else mask, np.arange(len(leaves))
        )
        counts = np.bincount(legal[:, 0], minlength=len(leaves))
        if not (counts if is_cut is None else counts + is_cut).all():
            raise SparringError(
                f"Search found a position of {self._game.name} that is not over but has no move."
            )
        self._make_room(np.bincount(leaves // self._capacity, counts, self.num_trees))
        if is_cut is None and isinstance(self._model, RandomPlayouts):  # A root needs no value of its own.
            output = Output(
                np.zeros(mask.shape, np.float32), np.zeros((len(mask), self._game.num_seats), np.float32)
            )
        else:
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


def _capacity(method: Method, has_chance: bool) -> int:
    """With chance, no subtree is kept, and its room goes to the further outcomes of moves."""
    return 1 + method.simulations * (1 + _KEPT_SEARCHES * (method.reuse or has_chance))
