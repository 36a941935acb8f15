"""Search as a player."""

import dataclasses
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..core.memory import check_memory
from ..core.protocols import Game, Model
from ..core.records import Decision, Rows, View
from .budget import Clock
from .methods import Method
from .search import Search, searchable, simulations_that_fit, tree_bytes

_MATCH_BYTES = 1 << 30
MOST_TIMED_BYTES = 512 << 20
_TIMED_TREES = (1, 4, 16, 64)  # How many may grow at once.


class SearchPolicy:
    """Keeps a tree for each table. Its "probabilities" are the search's, and "seat_values" start at its own.

    In `self_play` all tables' trees must fit in memory. Otherwise, tables that do not fit take turns.
    `shards` searches run side by side, so that one's network call overlaps another's work on its trees.
    With `seconds`, it keeps no tree for the next move, and also stops when its trees fill `MOST_TIMED_BYTES`.
    """

    memory_size = 0

    def __init__(
        self,
        game: Game | None,
        model: Model,
        method: Method,
        *,
        self_play: bool = False,
        shards: int = 1,
        go_on: Callable[[int], bool] | None = None,
        seconds: float = 0.0,
        explains: bool = False,
    ) -> None:
        self._seconds, self._explains = seconds, explains
        self.view, self.method = View(model.spec.name, game_state=True), method
        self.skips_forced_moves = not self_play  # The network must learn the worth of those positions too.
        self._go_on = go_on  # As for `Search.run`.
        self._game, self._encoding = searchable(game, model.spec.name)
        self._model, self._self_play = model, self_play
        self._tree_bytes = tree_bytes(self._game, self._encoding, method)
        if not seconds:
            self._check_memory(1)
        self._searches: list[Search | None] = [None] * shards
        self._threads = ThreadPoolExecutor(shards) if shards > 1 else None

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        """Rows may have "allowed_mask", to search only some of the legal moves."""
        action, policy, values, *more = self._timed(rows, rng) if self._seconds else self._by_table(rows, rng)
        seats = (rows.seat[:, None] + np.arange(self._game.num_seats)) % self._game.num_seats
        values = np.take_along_axis(values, seats, axis=1)
        explanation = dict(zip(("move_values", "line"), more, strict=False))
        return Decision(action, value=values[:, 0], probabilities=policy, seat_values=values, **explanation)

    def _timed(self, rows: Rows, rng: np.random.Generator) -> list[np.ndarray]:
        count = len(rows.seat)
        clock, parts = Clock(self._seconds * count), []
        size = next((each for each in _TIMED_TREES if each >= count), _TIMED_TREES[-1])
        if (search := self._searches[0]) is None or search.num_trees != size:
            self._searches[0] = search = None  # Its memory goes first.
            most = min(
                self.method.simulations,
                simulations_that_fit(self._game, self._encoding, MOST_TIMED_BYTES // size),
            )
            method = dataclasses.replace(self.method, simulations=most, reuse=False)
            self._searches[0] = search = Search(self._game, self._encoding, self._model, method, size, False)
        for first in range(0, count, size):
            index = np.arange(first, min(count, first + size))
            parts.append(
                self._run(search, index - first, rows, index, rng, clock.share(len(index) / (count - first)))
            )
        return [np.concatenate(field) for field in zip(*parts, strict=True)]

    def _by_table(self, rows: Rows, rng: np.random.Generator) -> list[np.ndarray]:
        tables, firsts, copies = np.unique(rows.table, return_index=True, return_inverse=True)
        room, shards, clock = self._room_for(int(tables[-1]) + 1), len(self._searches), Clock()
        turn, slot = np.divmod(tables, room)

        def search_shard(shard: int, rng: np.random.Generator) -> list[tuple[np.ndarray, list[np.ndarray]]]:
            own, results = slot % shards == shard, []
            for each in np.unique(turn[own]):
                chosen = np.flatnonzero(own & (turn == each))
                search = self._search(shard, room)
                results.append(
                    (chosen, self._run(search, slot[chosen] // shards, rows, firsts[chosen], rng, clock))
                )
            return results

        rngs = [np.random.default_rng(seed) for seed in rng.bit_generator.random_raw(shards)]
        mapped = (self._threads.map if self._threads else map)(search_shard, range(shards), rngs)
        places, parts = zip(*(result for results in mapped for result in results), strict=True)
        order = np.argsort(np.concatenate(places))[copies]
        return [np.concatenate(field)[order] for field in zip(*parts, strict=True)]

    def _room_for(self, tables: int) -> int:
        if self._self_play:
            return tables
        return min(tables, max(1, _MATCH_BYTES // self._tree_bytes))

    def _search(self, shard: int, room: int) -> Search:
        search, size = self._searches[shard], -(-room // len(self._searches))
        if search is None:
            self._check_memory(room)
            search = self._searches[shard] = Search(
                self._game, self._encoding, self._model, self.method, size
            )
        elif search.num_trees < size:  # A table has its first search, as after its opening.
            self._check_memory(room)
            search.add_trees(size - search.num_trees)
        return search

    def _run(
        self,
        search: Search,
        trees: np.ndarray,
        rows: Rows,
        index: np.ndarray,
        rng: np.random.Generator,
        clock: Clock,
    ) -> list[np.ndarray]:
        """The fields of `Found` and, if it explains, the moves' values and the lines."""
        allowed = rows.allowed_mask[index] if "allowed_mask" in rows else None
        states, lines, plies = (each.take(index, axis=0) for each in (rows.game_state, rows.line, rows.ply))
        found = search.run(trees, states, lines, plies, rng, self._go_on, allowed, clock)
        if not self._explains:
            return [*found]
        values, expected = zip(*map(search.explain, trees, found.action), strict=True)
        return [*found, np.stack(values), np.fromiter(expected, object, len(trees))]

    def _check_memory(self, trees: int) -> None:
        bindings = f"{type(self.method).__name__}.simulations" + " or Run.tables" * (trees > 1)
        check_memory(f"Searching {trees:,} position(s)", trees * self._tree_bytes, bindings)
