"""From a move to what it is worth: by the position that follows, or by the mean over chance (expectimax)."""

from typing import Any

import numpy as np

from ..core import stepper
from ..core.pointers import call_at, float64s, int32s, uint64s
from ..core.sparse import evaluator_at
from ..core.stepper import BEFORE_CHANCE, CUT_SHORT, DREW, MOST_OUTCOMES, OVER, SEAT, SHARE_SHIFT, port_at
from ..envs.chance import scramble
from .plies import NO_MOVE, ask, by_seat, compiled, frame_at, gain_of, observe, search_at, step

DISCOUNT = 1 - 1e-5  # For each ply, so that a gain comes sooner and a loss later.
_WIDE_CHANCE_PLIES = 3  # What it costs to look past chance whose draws never repeat.
_LISTED_FOR_A_DRAW = 3  # An exact mean is worth so many times the work of a sampled one.


@compiled
def follow(address: int, ply: int, action: int, depth: int, alpha: float, beta: float) -> None:
    """Writes the ply's results: what an action, or else the step of chance that is next, is worth."""
    search = search_at(address)
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    results, seat = by_seat(search, search.results, ply), frame.status & SEAT
    frame.action = action
    if action != NO_MOVE:
        status = step(search, ply, stepper.PLAY, action, 0)
        if not status & (DREW | stepper.MAY_HAVE_DRAWN):
            if status & BEFORE_CHANCE and search.has_wide_chance and depth > 0:
                depth = max(0, depth - _WIDE_CHANCE_PLIES)
            is_again = status & (SEAT | BEFORE_CHANCE) == seat and search.seats > 1
            child.turn_left, child.chances = max(0, frame.turn_left - 1) * is_again, frame.chances
            child.alpha, child.beta = -np.inf, np.inf
            if search.prunes and not status & BEFORE_CHANCE:
                gain = gain_of(search, ply, seat)
                low, high = (alpha - gain) / DISCOUNT, (beta - gain) / DISCOUNT
                child.alpha, child.beta = (low, high) if is_again else (-high, -low)
            frame.is_exact = not search.prunes or status & (BEFORE_CHANCE | OVER) != 0
            frame.is_exact |= depth <= 0 and not search.has_forcing
            _descend(address, ply, scramble(frame.key ^ np.uint64(action)), depth, results)
            return
        if status & DREW and search.has_wide_chance and depth > 0:
            depth = max(0, depth - _WIDE_CHANCE_PLIES)
    _average(address, ply, action, depth)
    frame.is_exact, child.length = True, 0


@compiled
def _average(address: int, ply: int, action: int, depth: int) -> None:
    """Over all outcomes if they are known, and otherwise draws, with the same seeds for every move.

    Draws that look alike are searched once.
    """
    search = search_at(address)
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    draws = 4 if search.has_wide_chance and (ply or depth > 0) else max(4, search.draws >> 2 * frame.chances)
    most = MOST_OUTCOMES if action == NO_MOVE else min(MOST_OUTCOMES, _LISTED_FOR_A_DRAW * draws)
    listed = ask(search, stepper.OUTCOMES, frame.state, action, most, 0)
    draws = listed or draws
    first, keys = ply * MOST_OUTCOMES, uint64s(search.drawn + 16 * ply * MOST_OUTCOMES)
    weights = float64s(search.drawn + 8 * (2 * ply + 1) * MOST_OUTCOMES)
    for draw in range(draws):
        weights[draw] = float64s(port_at(search.port).chances)[draw] if listed else 1.0
    results, total, kinds = by_seat(search, search.results, ply), 0.0, 0
    for seat in range(search.seats):
        results[seat] = 0
    stride = draws // 4 + 1 if draws % 8 == 0 else 1  # So that the first few draws are spread out too.
    for draw in range(draws):
        noise = np.int64(scramble(search.chance + np.uint64(frame.chances * 256 + draw)) >> np.uint64(1))
        share = ((draw * stride % draws << 32) + (noise >> SHARE_SHIFT)) // draws
        seed = share << SHARE_SHIFT | noise & (1 << SHARE_SHIFT) - 1 | 1
        if listed or action == NO_MOVE:
            step(search, ply, stepper.DRAW, draw if listed else -1, seed)
        else:
            step(search, ply, stepper.PLAY, action, seed)
        key, kind = _looks(search, ply + 1, depth > 0 or search.has_forcing != 0), 0
        while kind < kinds and keys[kind] != key:
            kind += 1
        own = by_seat(search, search.drawn_values, first + kind)
        if kind == kinds:
            keys[kind], kinds = key, kinds + 1
            child.turn_left, child.chances, child.alpha, child.beta = 0, frame.chances + 1, -np.inf, np.inf
            _descend(address, ply, scramble(scramble(frame.key ^ key) ^ np.uint64(action)), depth, own)
        if search.is_stopped:
            return
        for seat in range(search.seats):
            results[seat] += weights[draw] * own[seat]
        total += weights[draw]
        if draw == 3 and kinds == 1 and not listed and child.status & stepper.MAY_HAVE_DRAWN:
            break  # It seems to draw nothing.
    for seat in range(search.seats):
        results[seat] /= total


@compiled
def _descend(address: int, ply: int, key: Any, depth: int, results: Any) -> None:
    search = search_at(address)
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    child.key, child.depth, child.first = key, depth, frame.first + frame.count
    if not search.is_stopped:
        call_at(search.position, address, ply + 1, 0, 0, 0, 0)
    for seat in range(search.seats):
        results[seat] = gain_of(search, ply, seat) + DISCOUNT * by_seat(search, search.values, ply + 1)[seat]


@compiled
def _looks(search: Any, ply: int, with_moves: bool) -> Any:
    """A hash of a position's status, scores and observation. A die may show only in the legal moves."""
    state, status = frame_at(search, ply).state, frame_at(search, ply).status
    key, scores = np.uint64(status), uint64s(search.scores + 8 * ply * search.seats)
    for seat in range(search.seats):
        key = scramble(key ^ scores[seat])
    if with_moves and not status & (OVER | BEFORE_CHANCE | CUT_SHORT):
        for index in range(ask(search, stepper.LEGAL, state, 0, 0, 0)):
            key += scramble(~np.uint64(int32s(port_at(search.port).listed)[index]))
    if not status & OVER:
        words = uint64s(observe(search, ply))
        for word in range(evaluator_at(search.evaluator).size // 8):
            if words[word]:
                key += scramble(words[word] + np.uint64(word) * np.uint64(0xD6E8FEB86659FD93))
    return key
