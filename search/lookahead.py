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
from ..core.pointers import SIGNATURE, fields, float32s, reader
from ..core.sparse import evaluator_at
from ..core.stepper import BEFORE_CHANCE, CALM, CUT_SHORT, OVER, SEAT
from ..envs.chance import scramble
from .following import follow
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

_SOLVED = 127  # The depth of a value that rests on no guess.
_FUTILE_DEPTH, _FUTILE_SHARE = 3, 0.16  # A quiet move gains less than this share of the reach for each ply.
_EXACT, _AT_LEAST, _AT_MOST = range(3)
_REDUCTIONS = (0.5 + np.outer(*np.log(np.arange(64).clip(1))[None].repeat(2, 0)) / 2.2).astype(np.int64)

ENTRY = fields(u4="check", f4="value", i4="action", i2="depth bound")
_entry_at, _ENTRY_BYTES = reader(ENTRY), ENTRY.itemsize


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
    hint = NO_MOVE
    if depth > 0:
        frame.key = np.uint64(ask(search, stepper.KEY, frame.state, 0, 0, 0)) or frame.key
        entry = _entry(search, frame.key)
        if entry.check == _check(search, frame.key):
            hint, value = entry.action, np.float64(entry.value)
            is_enough = entry.bound == _EXACT or (
                value >= beta if entry.bound == _AT_LEAST else value <= alpha
            )
            if (
                entry.depth >= depth
                and is_enough
                and (is_scout or search.seats == 1 or (search.prunes and frame.chances))
            ):
                search.guesses += entry.depth != _SOLVED
                _set_value(search, values, seat, value)
                return

    # 2. Standing pat: a seat that has a quiet move is about as well off as the network says.
    frame.count, is_calm = -1, frame.status & CALM != 0
    if search.has_forcing and not is_calm:
        is_calm = list_moves(search, ply, False)
    best, hope = -np.inf, np.inf
    if is_calm and (depth <= 0 or (is_scout and depth <= _FUTILE_DEPTH)):
        guess(search, ply)
        # 3. Futility pruning. Bounded values are squashed, so margins shrink toward their ends.
        share = min(1.0, abs(values[seat]) / search.reach) * evaluator_at(search.evaluator).is_bounded
        margin = _FUTILE_SHARE * search.reach * max(depth, 0) * (1.05 - share**2)
        if values[seat] - margin >= beta:
            return
        hope, best = values[seat] + margin, values[seat] if depth <= 0 else best
    only_forcing = is_calm and depth <= 0
    if frame.count < 0:
        list_moves(search, ply, only_forcing)

    # 4. The moves, the likeliest first.
    chosen, is_ranked = NO_MOVE, False
    values_all = depth > 0 and (beta == np.inf or depth >= 2 + 2 * search.has_forcing)
    for index in range(frame.count):
        if not is_ranked and not (index == 0 and bring_first(search, frame, hint)):
            rank_moves(address, ply, index, values_all)
            is_ranked = True
        move, floor = pick(search, frame, index if is_ranked else -1), max(alpha, best)
        if only_forcing and not (move.is_forcing and (move.merit > floor or move.is_again)):
            continue  # The other seat could stand pat on that.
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
            if not move.is_forcing:  # 5. Killer moves and the history heuristic.
                if chosen != frame.killer:
                    frame.killer, frame.other_killer = chosen, frame.killer
                float32s(search.history)[seat * search.actions + chosen] += depth**2
            break
    if best == -np.inf:
        guess(search, ply)
    elif depth > 0:
        entry = _entry(search, frame.key)
        entry.check, entry.value = _check(search, frame.key), best
        entry.action, entry.depth = (
            chosen if best > alpha else hint,
            depth if search.guesses > guesses else _SOLVED,
        )
        entry.bound = _AT_LEAST if best >= beta else _AT_MOST if best <= alpha else _EXACT


@compiled
def try_move(address: int, ply: int, move: Any, index: int, depth: int, alpha: float, beta: float) -> float:
    """The move's value for its seat, and every seat's in the ply's results. Below `alpha`, it is rough."""
    search = search_at(address)
    frame, left = frame_at(search, ply), depth - 1
    if move.is_again and frame.turn_left and index < search.turn_width:
        left = depth  # It looks to the end of its own turn.
    if index and depth > 0:
        # 6. Late-move reductions, and a null window (principal variation search).
        is_late = index > 1 and not move.is_forcing
        reduced = max(0, left - _REDUCTIONS[min(depth, 63), min(index, 63)] * is_late)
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
def _entry(search: Any, key: Any) -> Any:
    return _entry_at(search.table + (np.int64(scramble(key)) & search.table_mask) * _ENTRY_BYTES)


@compiled
def _check(search: Any, key: Any) -> Any:
    return np.uint32((key ^ search.salt) >> np.uint64(32)) | np.uint32(1)
