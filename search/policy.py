"""Search as a player."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..core.memory import check_memory
from ..core.protocols import Game, Model
from ..core.records import Decision, Rows, View
from .methods import Method
from .search import Found, Search, searchable, tree_bytes

_MATCH_BYTES = 1 << 30


class SearchPolicy:
    """Keeps a tree for each table. Its "probabilities" are the search's, and "seat_values" start at its own.

    In `self_play` all tables' trees must fit in memory. Otherwise, tables that do not fit take turns.
    `shards` searches run side by side, so that one's network call overlaps another's work on its trees.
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
    ) -> None:
        self.view, self.method = View(model.spec.name, game_state=True), method
        self.skips_forced_moves = not self_play  # The network must learn the worth of those positions too.
        self._go_on = go_on  # As for `Search.run`.
        self._game, self._encoding = searchable(game, model.spec.name)
        self._model, self._self_play = model, self_play
        self._tree_bytes = tree_bytes(self._game, self._encoding, method)
        self._check_memory(1)
        self._searches: list[Search | None] = [None] * shards
        self._threads = ThreadPoolExecutor(shards) if shards > 1 else None

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        """Rows may have "allowed_mask", to search only some of the legal moves."""
        tables, firsts, copies = np.unique(rows.table, return_index=True, return_inverse=True)
        room = self._room_for(int(tables[-1]) + 1)
        shards = len(self._searches)
        turn, slot = np.divmod(tables, room)

        def search_shard(shard: int, rng: np.random.Generator) -> list[tuple[np.ndarray, Found]]:
            own, results = slot % shards == shard, []
            for each in np.unique(turn[own]):
                chosen = np.flatnonzero(own & (turn == each))
                results.append(
                    (chosen, self._search(shard, room, slot[chosen] // shards, rows, firsts[chosen], rng))
                )
            return results

        rngs = [np.random.default_rng(seed) for seed in rng.bit_generator.random_raw(shards)]
        mapped = (self._threads.map if self._threads else map)(search_shard, range(shards), rngs)
        places, parts = zip(*(result for results in mapped for result in results), strict=True)
        order = np.argsort(np.concatenate(places))[copies]
        action, policy, values = (np.concatenate(field)[order] for field in zip(*parts, strict=True))
        seats = (rows.seat[:, None] + np.arange(self._game.num_seats)) % self._game.num_seats
        values = np.take_along_axis(values, seats, axis=1)
        return Decision(action, value=values[:, 0], probabilities=policy, seat_values=values)

    def _room_for(self, tables: int) -> int:
        if self._self_play:
            return tables
        return min(tables, max(1, _MATCH_BYTES // self._tree_bytes))

    def _search(
        self,
        shard: int,
        room: int,
        trees: np.ndarray,
        rows: Rows,
        index: np.ndarray,
        rng: np.random.Generator,
    ) -> Found:
        search, size = self._searches[shard], -(-room // len(self._searches))
        if search is None or search.num_trees < size:
            self._check_memory(room)
            search = self._searches[shard] = Search(
                self._game, self._encoding, self._model, self.method, size
            )
        allowed = rows.allowed_mask[index] if "allowed_mask" in rows else None
        states, lines, plies = (each.take(index, axis=0) for each in (rows.game_state, rows.line, rows.ply))
        return search.run(trees, states, lines, plies, rng, self._go_on, allowed)

    def _check_memory(self, trees: int) -> None:
        bindings = f"{type(self.method).__name__}.simulations" + " or Run.tables" * (trees > 1)
        check_memory(f"Searching {trees:,} position(s)", trees * self._tree_bytes, bindings)
