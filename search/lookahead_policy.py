"""A model that only values positions, as a player."""

import itertools
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..core.protocols import Encoding, Game, ValueModel
from ..core.records import Decision, Rows, View, copied
from ..core.sparse import SQUASHED_REACH
from ..envs.steppers import stepper_of
from .budget import Budget, Clock
from .deepening import MOST_DEPTH, Found, Limits, Lookahead, Watch
from .following import DISCOUNT

TABLE_BYTES = 16 << 20
AFTERSTATE = "afterstate"  # With "stops" and others, in what an explorer records.
_SECONDS_BETWEEN_LOOKS = 3e-4
_TIE_BREAK = 1e-5  # An explorer's least noise.


class Exploring(NamedTuple):
    share: float  # Of moves that are chosen with noise,
    noise: float  # of this scale, as a share of a typical value.


def plies_to_end(value: float) -> int | None:
    """For scores from -1 to 1: how far away the win or loss is, or None if the value is a guess."""
    is_proven = abs(value) > (1 + SQUASHED_REACH) / 2
    return 1 + round(math.log(abs(value), DISCOUNT)) if is_proven else None


class LookaheadPolicy:
    """Plays the move whose position is worth most. A `budget` lets it look further than its `limits`.

    If it is `exploring`, its decisions also say what `TD` learns from. `shards` threads share the positions,
    if the rules are compiled. `go_on` hears of the nodes so far, and may end a search early.
    """

    memory_size = 0

    def __init__(
        self,
        game: Game,
        encoding: Encoding,
        model: ValueModel,
        limits: Limits,
        budget: Budget = Budget(),  # noqa: B008
        *,
        exploring: Exploring | None = None,
        shards: int = 1,
        go_on: Callable[[int], bool] | None = None,
    ) -> None:
        self.view, self.skips_forced_moves = View(encoding.spec.name, game_state=True), exploring is None
        if budget:
            nodes, is_timed = budget.simulations or limits.nodes, not budget.simulations
            limits = limits._replace(depth=MOST_DEPTH, nodes=nodes, keeps_table=is_timed, saves_time=is_timed)
        self.limits, self._lock = limits, threading.Lock()
        # With `go_on`, it hears of each finished depth: its nodes, value and line too.
        self.on_depth: Callable[[int, int, float, list[str]], object] = lambda *_: None
        self._game, self._encoding, self._model, self._budget = game, encoding, model, budget
        self._exploring, self._go_on, self._has_chance = exploring, go_on, game.has_chance()
        self._shards = shards if stepper_of(game, encoding).releases_lock else 1
        self._threads = ThreadPoolExecutor(self._shards) if self._shards > 1 else None
        self._table_bytes = 0
        self.resize_table(TABLE_BYTES if budget else 64 * min(limits.enough_nodes, 1 << 14))

    def resize_table(self, size: int) -> None:
        """Of each thread, in bytes. All that it held is forgotten."""
        if size != self._table_bytes:
            actions, self._version, self._table_bytes = self._encoding.spec.action.mask_size, None, size
            self._searches = [
                Lookahead(stepper_of(self._game, self._encoding), actions, size) for _ in range(self._shards)
            ]
        for search in self._searches:
            search.forget()

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        with self._lock:  # Two calls in one search's memory would corrupt it.
            return self._act(rows, rng)

    def _act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        if self._version != self._model.version:
            self._network, self._version = self._model.sparse(), self._model.version
            for search in self._searches:
                search.use(self._network)
        traits, count, states = self._network.traits, len(rows.seat), rows.game_state
        mask = rows.allowed_mask if "allowed_mask" in rows else self._encoding.spec.legal_mask(rows)
        if self._has_chance:  # From here on, nothing is known of the true future.
            self._game.redeal(states := copied(states), rows.seat, rng.bit_generator.random_raw(count))
        seeds, noise = rng.bit_generator.random_raw(count), np.zeros(count)
        if exploring := self._exploring:
            noise = traits.reach * np.where(rng.random(count) < exploring.share, exploring.noise, _TIE_BREAK)
        found = self._searches[0].new_found(
            count, not exploring, bool(exploring) and traits.stops_before_chance
        )

        def run(search: Lookahead, part: slice, watch: Watch | None = None) -> None:
            own = Found._make(each[part] for each in found)
            search.run(
                states[part],
                np.ascontiguousarray(mask[part]),
                seeds[part],
                noise[part],
                self.limits,
                own,
                watch,
            )

        lines = np.empty(count, object) if self._budget else None
        if lines is not None:
            clock, search = Clock(self._budget.seconds * count), self._searches[0]
            for row in range(count):
                root, seat = states[row : row + 1], int(rows.seat[row])
                watch = self._watch(clock.share(1 / (count - row)), root, found.chosen[row, seat:])
                run(search, slice(row, row + 1), watch)
                lines[row] = self._named(root, search.line())
        else:
            ends = np.linspace(0, count, self._shards + 1).astype(int).tolist()
            parts = itertools.starmap(slice, itertools.pairwise(ends))
            list((self._threads.map if self._threads else map)(run, self._searches, parts))
        return self._decision(found, rows.seat, lines)

    def _decision(self, found: Found, seats: np.ndarray, lines: np.ndarray | None) -> Decision:
        traits, rows = self._network.traits, np.arange(len(seats))
        centre = traits.centre * traits.are_rivals
        best, chosen = ((each + centre).astype(np.float32) for each in (found.best, found.chosen))
        if self._exploring:
            position = {"viewer": seats.astype(np.int32), "best": best, "chosen": chosen}
            position |= {"is_forcing": found.is_forcing, "stops": found.stops}
            if len(found.afterstate):
                position |= {AFTERSTATE: found.afterstate, "gain": found.gain.astype(np.float32)}
            return Decision(found.action, position=position)
        values = chosen[rows[:, None], (seats[:, None] + np.arange(best.shape[1])) % best.shape[1]]
        move_values = found.move_values + np.float32(centre)
        return Decision(
            found.action, value=values[:, 0], seat_values=values, move_values=move_values, line=lines
        )

    def _watch(self, clock: Clock, root: np.ndarray, values: np.ndarray) -> Watch:
        search, traits = self._searches[0], self._network.traits

        def watch(nodes: int, has_deepened: bool) -> int:
            if has_deepened and self._go_on:
                value = float(values[0]) + traits.centre * traits.are_rivals
                self.on_depth(search.depth, nodes, value, self._named(root, search.line()))
            if (left := clock.left) <= 0 or (self._go_on and not self._go_on(nodes)):
                return 0
            spent = max(clock.seconds - left if clock.seconds < np.inf else clock.spent, 1e-6)
            return 1 + int(nodes * min(1, _SECONDS_BETWEEN_LOOKS / spent))

        return watch

    def _named(self, root: np.ndarray, actions: list[int]) -> list[str]:
        states, names = copied(root), []
        for action in actions:
            moves = self._encoding.to_moves(states, np.array([action], np.int32))
            names.append(self._game.move_name(states[0], moves[0]))
            if len(names) < len(actions):
                self._game.play(states, moves)
        return names
