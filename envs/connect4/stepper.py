"""Connect Four for a look-ahead. The port's `own` is the number of planes."""

import functools
from typing import Any

import numpy as np
from numba import cfunc

from ...core import stepper
from ...core.pointers import SIGNATURE, copy_bytes, float64s, int32s, reader, uint8s
from ...core.stepper import OVER, port_at
from ..chance import scramble
from . import rules

_state_at, _STATE_BYTES = reader(rules.STATE), rules.STATE.itemsize


@functools.cache
def step_in_c() -> Any:
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_step)


def _step(question: int, address: int, argument: int, seed: int, child: int, port_address: int) -> Any:
    port, state, count = port_at(port_address), _state_at(address), 0
    if question == stepper.PLAY:
        copy_bytes(child, address, _STATE_BYTES)
        return OVER if rules.drop(_state_at(child), argument, float64s(port.scores)) else ~state.moves & 1
    if question == stepper.OBSERVE:
        for entry in range(rules.ROWS * rules.COLUMNS * port.own):
            uint8s(port.observation)[entry] = 0
        rules.mark(state, argument, port.own, uint8s(port.observation))
    elif question == stepper.LEGAL:
        for column in range(rules.COLUMNS):
            int32s(port.listed)[count] = column
            count += rules.landing(state.stones[0] | state.stones[1], column) != 0
    elif question == stepper.KEY:
        return np.int64(scramble(scramble(np.uint64(state.stones[0])) ^ np.uint64(state.stones[1])))
    elif question == stepper.ROOT:
        float64s(port.scores)[0] = float64s(port.scores)[1] = 0
        return state.moves & 1
    return count
