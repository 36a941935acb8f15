"""Iterative deepening from the roots of a look-ahead, and the room that one thread needs for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core import stepper
from ..core.pointers import CALLBACK, address_of, copy_bytes, float32s, record_of
from ..core.sparse import SQUASHED_REACH, Evaluator, SparseNetwork, evaluator_at, forget
from ..core.stepper import BEFORE_CHANCE, MOST_OUTCOMES, SEAT, Stepper, port_at
from ..envs.chance import below, scramble
from . import ordering, plies
from .following import DISCOUNT
from .lookahead import position_in_c, try_move
from .plies import FRAME, MOST_PLIES, MOVE, NO_MOVE, SEARCH, by_seat, compiled, frame_at, move_at, search_at
from .transpositions import ENTRY

MOST_DEPTH = 64
_GRACE = 256  # Nodes that the first look at the moves may take, whatever the budget.
_TURN_ACTIONS = 2  # Further actions of its own turn that cost no depth.
_MOVES_IN_ALL = 1 << 14  # Room for the moves along one line, besides twice the actions.

# (nodes so far, whether a depth has just been finished) -> nodes until it is asked again, or 0 to stop.
Watch = Callable[[int, bool], int]


class Limits(NamedTuple):
    depth: int = 1
    nodes: int = 1 << 60  # It stops here at once,
    enough_nodes: int = 1 << 60  # and starts no further depth past these.
    moves: int = 1 << 30  # Of a root that has more, so many are tried, at random.
    draws: int = 256  # Of chance, for all of a root's moves together.
    turn_width: int = 8  # So many of the best moves after which a seat moves again are followed further.
    keeps_table: bool = False  # From root to root.
    saves_time: bool = False  # It makes an only move at once.


class Found(NamedTuple):
    """For R roots. Values are by seat, and those of rivals are less their centre."""

    action: np.ndarray  # (R,) int32
    best: np.ndarray  # (R, S) float64: the best move's values, without any noise
    chosen: np.ndarray  # (R, S) float64: the chosen move's
    is_forcing: np.ndarray  # (R,) bool
    move_values: np.ndarray  # (R, A) float32, or (0, A): for the mover, and NaN where not tried
    # If `afterstate` has rows: whether the chosen move stops before chance, what it gains, and what it shows.
    stops: np.ndarray  # (R,) bool
    gain: np.ndarray  # (R, S) float64
    afterstate: np.ndarray  # (R, bytes) or (0, bytes) uint8


class Lookahead:
    def __init__(self, rules: Stepper, actions: int, table_bytes: int) -> None:
        self.rules, seats, moves = rules, len(rules.scores), _MOVES_IN_ALL + 2 * actions
        entries = 1 << (max(1, table_bytes // ENTRY.itemsize).bit_length() - 1)
        replies = max(entries >> 4, 1 << 12)
        self._actions = actions
        self._states = np.zeros((MOST_PLIES, -(-rules.state_bytes // 8)), np.int64)
        self._arrays = {
            "frames": np.zeros(MOST_PLIES, FRAME),
            "moves": np.zeros(moves, MOVE),
            "statics": np.zeros((moves, seats)),
            **{name: np.zeros((MOST_PLIES, seats)) for name in ("scores", "values", "results")},
            "lines": np.zeros((MOST_PLIES, MOST_PLIES), np.int32),
            "history": np.zeros(seats * actions + replies, np.float32),
            "table": np.zeros(entries, ENTRY),
            "drawn": np.zeros((MOST_PLIES, 2, MOST_OUTCOMES)),  # Hashes, and weights.
            "drawn_values": np.zeros((MOST_PLIES, MOST_OUTCOMES, seats)),
        }
        self._arrays["frames"]["state"] = [address_of(row) for row in self._states]
        self._search = record_of(
            SEARCH,
            **self._arrays,
            port=rules.port,
            position=position_in_c().address,
            seats=seats,
            actions=actions,
            most_moves=moves,
            table_mask=entries - 1,
            reply_mask=replies - 1,
            has_forcing=rules.has_forcing,
        )
        self._watch: Watch | None = None
        self._raised: list[BaseException] = []
        self._callback = CALLBACK(self._watched)

    def use(self, network: SparseNetwork) -> None:
        self._evaluator = Evaluator(network, self.rules.packing, len(self.rules.scores))
        search, traits = self._search, network.traits
        search["evaluator"], search["reach"] = address_of(self._evaluator.record), traits.reach
        search["prunes"], search["has_wide_chance"] = traits.are_rivals, traits.has_wide_chance
        if traits.stops_before_chance:
            self.rules.stop_before_chance()

    def forget(self) -> None:
        """Also makes the system hand over the table's pages now, which is slow while a clock runs."""
        for name in ("table", "history"):
            self._arrays[name].view(np.uint8).fill(0)

    def new_found(self, count: int, with_values: bool, with_afterstates: bool) -> Found:
        seats, size = len(self.rules.scores), self.rules.packing.size
        return Found(
            np.zeros(count, np.int32),
            np.zeros((count, seats)),
            np.zeros((count, seats)),
            np.zeros(count, bool),
            np.full((count * with_values, self._actions), np.nan, np.float32),
            np.zeros(count, bool),
            np.zeros((count, seats)),
            np.zeros((count * with_afterstates, size), np.uint8),
        )

    def run(
        self,
        states: np.ndarray,
        masks: np.ndarray,
        seeds: np.ndarray,
        noise: np.ndarray,
        limits: Limits,
        found: Found,
        watch: Watch | None = None,
    ) -> None:
        """Fills in `found`. Each root's moves get Gumbel noise of its (R,) scale."""
        roots, search, self._watch = self.rules.load(states), self._search, watch
        search["watch"], search["is_failed"] = address_of(self._callback) if watch else 0, False
        _search_roots(
            address_of(search), address_of(roots), roots.shape[1], masks, seeds, noise, limits, found
        )
        if self._raised:
            raise self._raised.pop()
        if search["is_failed"][0]:
            asked = (int(search[name][0]) for name in ("question", "state", "argument", "seed", "child"))
            raise self.rules.failure(*asked)

    @property
    def depth(self) -> int:
        return int(self._search["depth"][0])

    def line(self) -> list[int]:
        """The actions that it expects from the latest root on, up to the next chance."""
        return self._arrays["lines"][0, : self._arrays["frames"]["length"][0]].tolist()

    def _watched(self, nodes: int, has_deepened: int, *_: int) -> int:
        try:
            return self._watch(nodes, bool(has_deepened))  # type: ignore[misc]
        except BaseException as error:  # It cannot pass through compiled code.
            self._raised.append(error)
            return 0


@compiled
def _search_roots(
    address: int,
    states: int,
    state_bytes: int,
    masks: np.ndarray,
    seeds: np.ndarray,
    noise: np.ndarray,
    limits: Limits,
    found: Found,
) -> None:
    search = search_at(address)
    for row in range(len(seeds)):
        _start(search, states + row * state_bytes, seeds[row], limits)
        _list_root_moves(search, masks[row], noise[row], limits)
        if search.is_failed:
            return
        _deepen(address, limits, found, row)
        if len(found.afterstate):
            status = plies.step(search, 0, stepper.PLAY, found.action[row], 0)
            found.stops[row] = status & ~(SEAT | stepper.CALM) == BEFORE_CHANCE
            if found.stops[row]:
                shown = plies.observe(search, 1)
                copy_bytes(np.int64(found.afterstate[row].ctypes.data), shown, found.afterstate.shape[1])
                for seat in range(search.seats):
                    found.gain[row, seat] = by_seat(search, search.scores, 1)[seat]
                    found.gain[row, seat] -= by_seat(search, search.scores, 0)[seat]


@compiled
def _start(search: Any, state: int, seed: Any, limits: Limits) -> None:
    root = frame_at(search, 0)
    # A new salt makes every entry of the table a stranger's.
    search.chance, search.salt = scramble(seed), search.salt if limits.keeps_table else scramble(search.salt)
    search.nodes = search.guesses = search.depth = 0
    search.is_stopped, search.observed, search.turn_width = search.is_failed, -1, limits.turn_width
    search.next_look, search.most_nodes = _GRACE, max(limits.nodes, _GRACE)
    root.state, root.key, root.turn_left, root.beta = state, scramble(~seed), _TURN_ACTIONS, np.inf
    root.status = plies.ask(search, stepper.ROOT, state, 0, 0, 0)
    plies.copy_values(search, search.scores, 0, port_at(search.port).scores, 0)
    forget(evaluator_at(search.evaluator))
    if limits.depth > 1 or search.has_forcing or limits.turn_width:
        for ply in range(MOST_PLIES):
            frame_at(search, ply).killer = frame_at(search, ply).other_killer = NO_MOVE
        if search.prunes and not limits.keeps_table:
            history = float32s(search.history)
            for place in range(search.seats * search.actions + search.reply_mask + 1):
                history[place] = 0


@compiled
def _list_root_moves(search: Any, mask: np.ndarray, noise: float, limits: Limits) -> None:
    """In a random order if there is noise, or if not all may be reached."""
    root, count, seed = frame_at(search, 0), 0, search.chance
    ordering.list_moves(search, 0, False)
    for index in range(root.count):
        if mask[move_at(search, index).action]:
            plies.swap(search, index, count)
            seed, count = scramble(seed), count + 1
            if noise:
                share = (np.float64(seed >> np.uint64(11)) + 0.5) / 2.0**53
                move_at(search, count - 1).noise = -noise * np.log(-np.log(share))
            if noise or root.count > min(_GRACE, limits.moves):
                plies.swap(search, count - 1, below(scramble(~seed), count))
    root.count = min(count, limits.moves)
    for index in range(root.count):
        move_at(search, index).statics = index
    search.draws = 4
    while search.draws < MOST_OUTCOMES and 2 * search.draws * root.count <= limits.draws:
        search.draws *= 2


@compiled
def _deepen(address: int, limits: Limits, found: Found, row: int) -> None:
    search = search_at(address)
    root, results = frame_at(search, 0), by_seat(search, search.results, 0)
    seat = root.status & SEAT
    ordering.rank_moves(address, 0, 0, True)
    for depth in range(limits.depth + 1):  # At depth 0, the moves are only compared as they were ranked.
        best, top, search.guesses, leader = -np.inf, -np.inf, 0, 0
        search.depth = depth
        for index in range(root.count):
            move = ordering.pick(search, root, index)
            floor, move.rank = best - move.noise, 0
            if depth:
                value = try_move(address, 0, move, index, depth, floor, np.inf)
                if search.is_stopped:
                    search.depth = depth - 1
                    return
            elif move.is_valued or index == 0:
                plies.copy_values(search, search.results, 0, search.statics, move.statics)
                value, root.is_exact, frame_at(search, 1).length = results[seat], True, 0
            else:
                continue
            move.merit = value + move.noise
            if len(found.move_values) and move.is_valued:
                found.move_values[row, move.action] = value
            if value > top and (value > floor or root.is_exact):
                top = value
                for each in range(search.seats):
                    found.best[row, each] = results[each]
            if value > floor or index == 0:
                best, leader = move.merit, index
                found.action[row], found.is_forcing[row] = move.action, move.is_forcing
                plies.extend_line(search, 0, move.action)
                for each in range(search.seats):
                    found.chosen[row, each] = results[each]
        move_at(search, leader).rank = 1
        if depth and not search.is_stopped:
            plies.look_up(search, True)
            if not search.guesses or _is_proven(search, top) or search.nodes >= limits.enough_nodes:
                return
        if search.is_stopped or (depth and root.count == 1 and limits.saves_time):
            return


@compiled
def _is_proven(search: Any, value: float) -> bool:
    """Whether it is beyond any guess, by more than a shorter way could still change."""
    evaluator = evaluator_at(search.evaluator)
    distance = abs(value - evaluator.centre * (not search.prunes)) / search.reach
    is_certain = evaluator.is_bounded and search.prunes and distance > (1 + SQUASHED_REACH) / 2
    return is_certain and abs(distance - 1) <= (1 - DISCOUNT) * search.depth
