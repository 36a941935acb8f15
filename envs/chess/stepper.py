"""Chess for a look-ahead, in the encoding "pieces". Captures, promotions and replies to check are forcing."""

import functools
from typing import Any

import numpy as np
from numba import cfunc
from numba.np.numpy_support import carray

from ...core import stepper
from ...core.pointers import SIGNATURE, copy_bytes, float64s, int32s, reader, uint8s, uint64s
from ...core.stepper import CALM, FORCING, OVER, port_at
from . import encodings, rules
from .board import NONE, PAWN, QUEEN

_state_at, _STATE_BYTES = reader(rules.STATE), rules.STATE.itemsize
_ENTRIES = 64 * encodings.PIECE_PLANES


@functools.cache
def step_in_c() -> Any:
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_step)


def _step(question: int, address: int, argument: int, seed: int, child: int, port_address: int) -> Any:
    port, state = port_at(port_address), _state_at(address)
    side, scores, listed = state.ply & 1, float64s(port.scores), carray(int32s(port.listed), rules.MOST_MOVES)
    if question == stepper.PLAY:
        copy_bytes(child, address, _STATE_BYTES)
        after = _state_at(child)
        rules.make(after, encodings.move_of(state, argument))
        ending = rules.ending(after, listed)
        scores[side] = ending == rules.CHECKMATE
        scores[1 - side] = -scores[side]
        return OVER if ending != rules.GOES_ON else 1 - side + CALM * (not rules.in_check(after, 1 - side))
    if question == stepper.OBSERVE:
        for word in range(_ENTRIES // 8):
            uint64s(port.observation)[word] = 0
        uint8s(port.observation)[_ENTRIES] = encodings.mark_pieces(state, argument, uint8s(port.observation))
    elif question == stepper.LEGAL:
        is_checked = not argument and rules.in_check(state, side)
        count = rules.legal_moves_to(state, listed, len(listed), state.sides[1 - side] if argument else ~NONE)
        for index in range(count):
            move = listed[index]
            target = move >> 6 & 63
            captures = state.kinds[target] or (
                target == state.en_passant > 0 and state.kinds[move & 63] == PAWN
            )
            is_forcing = is_checked or (move >> 12 == QUEEN if move >> 12 else captures != 0)
            listed[index] = encodings.action_of(state, move) + FORCING * is_forcing
        return count
    elif question == stepper.KEY:  # A position that is nearer to a draw is another one.
        nearness = rules.repetitions(state) + 2 * max(0, state.clock - 80)
        return np.int64(state.seen[state.ply % len(state.seen)] + np.uint64(nearness))
    elif question == stepper.ROOT:
        scores[0] = scores[1] = 0
        return side
    return 0
