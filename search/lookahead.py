"""Looks ahead from one position, with any game's `Stepper` and a sparse value network.

Each seat maximises its own value (max^n: Luckhardt and Irani 1986), and chance takes the mean (expectimax).
Where two seats are rivals, alpha-beta prunes. A value is all that is still to come, so it does not depend on
the way to its position. `deepening.py` drives it from the root.
"""

import functools
from typing import Any

import numpy as np
from numba import cfunc

from ..core import stepper
from ..core.pointers import SIGNATURE
from ..core.sparse import evaluator_at
from ..core.stepper import BEFORE_CHANCE, CALM, CUT_SHORT, OVER, SEAT
from .following import follow
from .history import note_cutoff, record_of_action
from .ordering import bring_first, list_moves, pick, rank_moves
from .plies import (
    MOST_PLIES,
    NO_MOVE,
    STATIC,
    ask,
    by_seat,
    compiled,
    copy_values,
    extend_line,
    frame_at,
    guess,
    search_at,
)
from .transpositions import AT_LEAST, AT_MOST, EXACT, SOLVED, entry_for, holds, says_more, store

_FUTILE_DEPTH, _FUTILE_SHARE = 3, 0.16  # A quiet move gains less than this share of the reach for each ply.
_NEARLY_DECIDED = 0.9  # Of the reach.
_MOST_FORCING = 3  # Moves that are tried in a position past the depth.
_REDUCTIONS = 0.5 + np.outer(*np.log(np.arange(64).clip(1))[None].repeat(2, 0)) / 2.2  # By depth and place.


@functools.cache
def position_in_c() -> Any:
    """The recursion goes through this function's address, since numba cannot cache a recursive one."""
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_position)


def _position(address: int, ply: int, a: int, b: int, c: int, d: int) -> int:
    """Writes the ply's values."""
    search = search_at(address)
    frame = frame_at(search, ply)
    frame.length = 0
    is_last = ply >= MOST_PLIES - 2 or frame.first + search.actions > search.most_moves
    is_quiet = frame.status & BEFORE_CHANCE or not search.has_forcing or frame.depth <= STATIC
    if frame.status & OVER:
        for seat in range(search.seats):
            by_seat(search, search.values, ply)[seat] = 0
    elif is_last or frame.status & CUT_SHORT or (frame.depth <= 0 and is_quiet):
        guess(search, ply)
    elif frame.status & BEFORE_CHANCE:
        frame.count = 0
        follow(address, ply, NO_MOVE, frame.depth, -np.inf, np.inf)
        copy_values(search, search.values, ply, search.results, ply)
    else:
        _choose(address, ply)
    return 0


@compiled
def _choose(address: int, ply: int) -> None:
    search = search_at(address)
    frame, values = frame_at(search, ply), by_seat(search, search.values, ply)
    seat, depth, alpha, beta, guesses = (
        frame.status & SEAT,
        frame.depth,
        frame.alpha,
        frame.beta,
        search.guesses,
    )
    is_scout = beta - alpha < 1e-5 * search.reach

    # 1. The transposition table gives a move to try first, and may settle the position.
    frame.key = np.uint64(ask(search, stepper.KEY, frame.state, 0, 0, 0)) or frame.key
    entry, is_known = entry_for(search, frame.key), holds(search, frame.key)
    hint = entry.action if is_known else NO_MOVE
    may_settle = is_scout or search.seats == 1 or (search.prunes and frame.chances)
    if is_known and entry.depth >= depth and may_settle and says_more(entry, alpha, beta):
        search.guesses += entry.depth != SOLVED
        _set_value(search, values, seat, np.float64(entry.value))
        return

    # 2. Standing pat: a seat that has a quiet move is about as well off as the network says.
    frame.count, is_calm = -1, frame.status & CALM != 0
    if search.has_forcing and not is_calm:
        is_calm = list_moves(search, ply, False)
    best, hope, frame.is_calm = -np.inf, np.inf, is_calm
    if is_calm and (depth <= 0 or is_scout):
        guess(search, ply)
        is_open = search.prunes and is_known and _is_open(search, np.float64(entry.value))
        if is_open and says_more(entry, values[seat], values[seat]):
            _set_value(search, values, seat, np.float64(entry.value))
        # 3. Futility pruning. Bounded values are squashed, so margins shrink toward their ends.
        share = min(1.0, abs(values[seat]) / search.reach) * evaluator_at(search.evaluator).is_bounded
        margin = _FUTILE_SHARE * search.reach * (1.05 - share**2)
        if depth <= _FUTILE_DEPTH:
            if values[seat] - margin * max(depth, 0) >= beta:
                return
            hope, best = values[seat] + margin * max(depth, 0), values[seat] if depth <= 0 else best
        # A seat that is ahead already gets a shorter look. Few rules have a null move to prove it by.
        if depth >= _FUTILE_DEPTH and values[seat] >= beta and _is_open(search, beta):
            depth -= 1 + (values[seat] - margin >= beta and depth > _FUTILE_DEPTH)
    depth -= is_scout and hint == NO_MOVE and depth >= 4  # So does a position that is new.
    only_forcing = is_calm and depth <= 0
    if frame.count < 0:
        list_moves(search, ply, only_forcing)

    # 4. The moves, the likeliest first.
    chosen, is_ranked, tried = NO_MOVE, False, 0
    values_all = depth > 0 and (beta == np.inf or depth >= 2 + 2 * search.has_forcing)
    for index in range(frame.count):
        if not is_ranked and not (index == 0 and bring_first(search, frame, hint)):
            rank_moves(address, ply, index, values_all)
            is_ranked = True
        move, floor = pick(search, frame, index if is_ranked else -1), max(alpha, best)
        if only_forcing:
            # The other seat could stand pat on an idle move.
            is_idle = move.is_valued and move.merit <= floor and not move.is_again
            if is_idle or not move.is_forcing or tried == _MOST_FORCING:
                continue
            tried += 1
        is_late = index > 3 + 3 * depth**2
        if hope < np.inf and index and not move.is_forcing and (hope <= floor or is_late):
            if best < min(hope, floor):
                best = min(hope, floor)
                _set_value(search, values, seat, best)
            continue
        # A line of forced replies costs no depth.
        extra = search.has_forcing and not is_calm and depth > 0 and ply < 2 * search.depth
        value = try_move(address, ply, move, index, depth + extra, floor, beta)
        if search.is_stopped:
            return
        if value > best:
            best, chosen = value, move.action
            copy_values(search, search.values, ply, search.results, ply)
            if value > alpha:
                extend_line(search, ply, chosen)
        if best >= beta:
            if depth > 0:
                note_cutoff(search, ply, index, depth)
            break
    if best == -np.inf:
        guess(search, ply)
    else:
        bound = AT_LEAST if best >= beta else AT_MOST if best <= alpha else EXACT
        depth = max(depth, 0) if search.guesses > guesses else SOLVED
        store(search, frame.key, best, bound, chosen if best > alpha else hint, depth)


@compiled
def try_move(address: int, ply: int, move: Any, index: int, depth: int, alpha: float, beta: float) -> float:
    """The move's value for its seat, and every seat's in the ply's results. Below `alpha`, it is rough."""
    search = search_at(address)
    frame, left = frame_at(search, ply), depth - 1
    if move.is_again and frame.turn_left and index < search.turn_width:
        left = depth  # It looks to the end of its own turn.
    if index and depth > 0:
        # 5. Late-move reductions, and a null window (principal variation search).
        reduced = left
        if index > 1 and (not move.is_forcing or (ply and frame.is_calm and not move.rank)):
            less = _REDUCTIONS[min(depth, 63), min(index, 63)] + 0.3 * (beta - alpha < 1e-5 * search.reach)
            reduced = max(0, left - max(0, int(less - 1.5 * record_of_action(search, ply, move.action))))
        value = _value(address, ply, move, reduced, alpha, alpha + 1e-6 * search.reach)
        if value <= alpha or search.is_stopped or (reduced == left and (frame.is_exact or value >= beta)):
            return value
    return _value(address, ply, move, left, alpha, beta)


@compiled
def _value(address: int, ply: int, move: Any, depth: int, alpha: float, beta: float) -> float:
    search = search_at(address)
    frame = frame_at(search, ply)
    if move.is_valued and (move.is_final or depth <= (STATIC if search.has_forcing else 0)):
        copy_values(search, search.results, ply, search.statics, move.statics)
        search.guesses += not move.is_final
        frame.is_exact, frame_at(search, ply + 1).length = True, 0
    else:
        follow(address, ply, move.action, depth, alpha, beta)
    return by_seat(search, search.results, ply)[frame.status & SEAT]


@compiled
def _set_value(search: Any, values: Any, seat: int, value: float) -> None:
    values[search.seats - 1 - seat], values[seat] = -value, value


@compiled
def _is_open(search: Any, value: float) -> bool:
    return abs(value) < _NEARLY_DECIDED * search.reach or not evaluator_at(search.evaluator).is_bounded
