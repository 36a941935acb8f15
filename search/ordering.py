"""A look-ahead's move ordering. Alpha-beta prunes most when the best move comes first."""

from typing import Any

import numpy as np

from ..core import stepper
from ..core.pointers import int32s
from ..core.stepper import CALM, DREW, FORCING, SEAT, port_at
from .following import follow
from .history import record_of_action
from .plies import NO_MOVE, STATIC, ask, by_seat, compiled, copy_values, frame_at, move_at, search_at, swap

_SORTED = 48  # Later moves are taken as they come.
_FORCING_RANK, _KILLER_RANK = 2, 1
_POOR_RECORD = -0.1  # A forcing move with a worse one waits among the quiet moves.
_RECORD_SHARE = 0.1  # Of the reach: what a good record adds to the network's word.


@compiled
def list_moves(search: Any, ply: int, only_forcing: bool) -> bool:
    """Gives whether any is quiet."""
    frame, listed, is_calm = frame_at(search, ply), int32s(port_at(search.port).listed), False
    frame.count = min(ask(search, stepper.LEGAL, frame.state, only_forcing, 0, 0), search.actions)
    for index in range(frame.count):
        move = move_at(search, frame.first + index)
        move.action, move.is_forcing = listed[index] & ~FORCING, listed[index] & FORCING != 0
        move.statics, move.is_valued, move.is_again, move.noise = frame.first + index, False, False, 0
        is_calm |= not move.is_forcing
    return is_calm


@compiled
def rank_moves(address: int, ply: int, start: int, values_all: bool) -> None:
    """Forcing moves, killers, and then the rest: by what the network says of each, or by their history."""
    search = search_at(address)
    frame, guesses = frame_at(search, ply), search.guesses
    seat, has_history = frame.status & SEAT, search.prunes and ply > 0 and frame.depth > 0
    for index in range(start, frame.count):
        move = move_at(search, frame.first + index)
        is_killer = search.prunes and ply > 0 and move.action in (frame.killer, frame.other_killer)
        record = record_of_action(search, ply, move.action) if has_history else 0
        is_urgent = move.is_forcing and ply > 0 and not (frame.is_calm and record < _POOR_RECORD)
        move.rank = _FORCING_RANK if is_urgent else _KILLER_RANK * (is_killer and frame.beta < np.inf)
        move.merit = -np.inf if values_all else record
        if (values_all or is_urgent) and not search.is_stopped:
            before = search.guesses
            follow(address, ply, move.action, STATIC, -np.inf, np.inf)
            if not search.is_stopped:
                copy_values(search, search.statics, move.statics, search.results, ply)
                status = frame_at(search, ply + 1).status
                move.merit = by_seat(search, search.results, ply)[seat] + move.noise
                move.merit += _RECORD_SHARE * search.reach * record * (not is_urgent)
                move.is_valued, move.is_final = True, search.guesses == before and not status & DREW
                move.is_again = status & ~CALM == seat and search.seats > 1
    search.guesses = guesses


@compiled
def pick(search: Any, frame: Any, index: int) -> Any:
    """Brings the best of the moves from `index` on to that place. -1 takes the first as it is."""
    if 0 <= index < _SORTED:
        best = index
        for other in range(index + 1, frame.count):
            ours, theirs = move_at(search, frame.first + best), move_at(search, frame.first + other)
            if theirs.rank > ours.rank or (theirs.rank == ours.rank and theirs.merit > ours.merit):
                best = other
        swap(search, frame.first + index, frame.first + best)
    return move_at(search, frame.first + max(index, 0))


@compiled
def bring_first(search: Any, frame: Any, action: int) -> bool:
    for index in range(frame.count if action != NO_MOVE else 0):
        if move_at(search, frame.first + index).action == action:
            swap(search, frame.first, frame.first + index)
            return True
    return False
