"""A declared game for a look-ahead. One kernel serves all games, compiled or not."""

import functools
from typing import Any

import numpy as np
from numba import cfunc
from numba.np.numpy_support import carray

from ...core import stepper
from ...core.compiling import njit
from ...core.pointers import (
    SIGNATURE,
    address_of,
    copy_bytes,
    fields,
    float32s,
    float64s,
    int32s,
    int64s,
    reader,
    record_of,
    uint8s,
    uint64s,
)
from ...core.specs import EncodingSpec
from ...core.stepper import BEFORE_CHANCE, DREW, FAILED, FORCING, MAY_HAVE_DRAWN, Stepper, port_at
from ..chance import draw_next, scramble, seed_chance
from . import calls
from .calls import ASK, CELLS, DECKS, MOVES, PLANS, SEATS, call
from .cells import FIRST, IS_FRESH, KNOWN_SHIFT, OVER, PILES, TOTAL, TURN
from .deals import deal_anew
from .driver import settle
from .encoder import Encoder, encode_row
from .engine import Engine
from .failures import impatiently
from .fields import CHANCE

_TABLES = "starts start_bounds fields field_bounds piles pile_bounds tables spellings knots"
_OWN = fields(
    i8=f"context moves actions marks numbers scratch {_TABLES}"  # Addresses.
    " num_values num_bytes num_observed num_features has_forcing deals_anew hides_more code"
)
_own_at = reader(_OWN)
_ANY = 1 << 28  # A length, where none is needed.


class DeclaredStepper(Stepper):
    """`moves` (S, A) gives each seat's move for each action. With no `encoder`, the class has `observe`."""

    def __init__(
        self, engine: Engine, spec: EncodingSpec, encoder: Encoder | None, moves: np.ndarray, deals_anew: bool
    ) -> None:
        schema, self._engine = engine.schema, engine
        super().__init__(spec, schema.num_seats, _step_in_c().address, 4 * len(schema.start))
        self.can_stop, self.has_forcing = "chance" in schema.methods, "is_forcing" in schema.methods
        self.releases_lock = engine.refusal is None
        sizes = {question: int(np.prod(shape)) for question, shape in engine.plain.shapes.items()}
        self._arrays = {
            "context": engine.context,
            "moves": np.ascontiguousarray(moves, np.int32),
            "actions": moves.argsort(axis=1).astype(np.int32, order="C"),
            "marks": np.zeros(moves.shape[1], np.uint8),
            "numbers": np.zeros(max(sizes.values())),
        }
        if encoder:
            self._arrays |= dict(zip(_TABLES.split(), encoder.tables, strict=True))
            self._arrays["scratch"] = encoder.new_scratch()
        self._own = record_of(
            _OWN,
            **self._arrays,
            num_values=self._arrays["scratch"].shape[1] if encoder else 0,
            num_bytes=self.packing.floats_start,
            num_observed=0 if encoder else sizes[calls.OBSERVE],
            num_features=sizes.get(calls.FEATURES, 0),
            has_forcing=self.has_forcing,
            deals_anew=deals_anew and bool(schema.decks or "redeal" in schema.methods),
            hides_more=deals_anew and "redeal" in schema.methods,
        )
        self.port["own"] = address_of(self._own)

    def failure(self, question: int, state: int, argument: int, seed: int, child: int) -> BaseException:
        """Compiled code says only that it failed. Python, asked the same, says where and why."""
        engine, code = self._engine, int(self._own["code"][0])
        if self._arrays["context"] is not engine.in_python:
            self._own["context"] = address_of(engine.in_python)
            with impatiently():
                self._step(question, state, argument, seed, child, address_of(self.port))
            self._own["context"] = address_of(self._arrays["context"])
        return engine.error(code, _cells_at(state, len(engine.schema.start)), 0)


@njit(cache=True)
def _cells_at(address: int, count: int) -> np.ndarray:
    return carray(int32s(address), count).copy()


@functools.cache
def _step_in_c() -> Any:
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_step)


def _step(question: int, state: int, argument: int, seed: int, child: int, address: int) -> Any:
    port = port_at(address)
    own = _own_at(port.own)
    context = carray(int64s(own.context), _ANY)
    cells, answer = carray(int32s(state), context[CELLS]), 0
    if question in (stepper.PLAY, stepper.DRAW):
        copy_bytes(child, state, 4 * len(cells))
        move = int32s(own.moves)[cells[TURN] * context[MOVES] + argument] if question == stepper.PLAY else -1
        answer = _play(port, own, context, carray(int32s(child), len(cells)), move, seed)
    elif question == stepper.OBSERVE:
        answer = _observe(port, own, context, cells, argument)
    elif question == stepper.LEGAL:
        answer = _legal(port, own, context, cells)
    elif question == stepper.KEY:
        key = np.uint64(0)
        for cell in range(TURN, len(cells)):
            key = (key ^ np.uint64(cells[cell])) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(29)
        return np.int64(scramble(key))
    elif question == stepper.ROOT:
        scores = carray(float64s(port.scores), context[SEATS])
        scores[:] = 0
        answer = 0 if cells[IS_FRESH] else call(context[ASK], calls.SCORES, cells, 0, scores, context)
        answer = answer or cells[TURN]
    if answer < 0:
        own.code = answer
    return max(answer, FAILED)


@njit(cache=True, nogil=True)
def _play(port: Any, own: Any, context: np.ndarray, cells: np.ndarray, move: int, seed: int) -> int:
    ask, listed, code, seat = context[ASK], carray(int32s(port.listed), _ANY), 0, int(cells[TURN])
    if seed:
        seed_chance(cells, np.uint64(seed))
        draw_next(cells, seed >> stepper.SHARE_SHIFT)
        code = deal_anew(context, cells, seat) if own.deals_anew else 0
    chance, unknown, cells[IS_FRESH] = cells[0], _unknown_cards(own, context, cells), 0
    if move >= 0:
        code = code or call(ask, calls.PLAY, cells, move, listed, context)
    status = code or call(ask, calls.STATUS, cells, 0, listed, context)
    if status >= 0 or status == OVER:
        cells[TURN] = status
    elif not (status == CHANCE and move >= 0 and port.stops):
        code = settle(context, cells, -1, listed) if status == CHANCE else status
        status = cells[TURN]
    code = code or call(ask, calls.SCORES, cells, 0, carray(float64s(port.scores), _ANY), context)
    if code:
        return code
    drew = cells[0] != chance or _unknown_cards(own, context, cells) != unknown
    flags = DREW if drew else MAY_HAVE_DRAWN * own.hides_more
    return flags | (stepper.OVER if status == OVER else BEFORE_CHANCE if status == CHANCE else status)


@njit(cache=True, inline="always")
def _unknown_cards(own: Any, context: np.ndarray, cells: np.ndarray) -> int:
    count = 0
    for deck in range(context[DECKS] * own.deals_anew):
        plan = context[PLANS + deck]
        first = context[plan + FIRST] + context[plan + PILES]
        for cell in range(first, first + context[plan + TOTAL]):
            count += cells[cell] >> KNOWN_SHIFT == 0
    return count


@njit(cache=True, nogil=True)
def _legal(port: Any, own: Any, context: np.ndarray, cells: np.ndarray) -> int:
    """The rules may list a move twice."""
    listed, marks, kept = carray(int32s(port.listed), _ANY), uint8s(own.marks), 0
    actions = int32s(own.actions + 4 * cells[TURN] * context[MOVES])
    count = call(context[ASK], calls.LEGAL, cells, -1, listed, context)
    for index in range(count):
        listed[kept] = move = listed[index]
        kept, marks[move] = kept + 1 - marks[move], 1
    for index in range(kept):
        move, is_forcing = listed[index], 0
        if own.has_forcing and count > 0:
            is_forcing = call(context[ASK], calls.IS_FORCING, cells, move, listed, context)
        count = is_forcing if is_forcing < 0 else count
        marks[move], listed[index] = 0, actions[move] + FORCING * (is_forcing > 0)
    return kept if count > 0 else count or calls.NO_MOVE


@njit(cache=True, nogil=True)
def _observe(port: Any, own: Any, context: np.ndarray, cells: np.ndarray, seat: int) -> int:
    if own.num_values:
        for word in range(own.num_bytes // 8):
            uint64s(port.observation)[word] = 0
        bounds = context[SEATS] + 1
        tables = (
            carray(int64s(own.starts), (_ANY, 2)),
            carray(int64s(own.start_bounds), bounds),
            carray(int64s(own.fields), (_ANY, 4)),
            carray(int64s(own.field_bounds), bounds),
            carray(int64s(own.piles), (_ANY, 8)),
            carray(int64s(own.pile_bounds), bounds),
            carray(int64s(own.tables), _ANY),
            carray(int64s(own.spellings), (_ANY, 4)),
            carray(int64s(own.knots), _ANY),
        )
        entries = carray(uint8s(port.observation), _ANY)
        encode_row(cells, seat, entries, tables, carray(int64s(own.scratch), (3, own.num_values)))
    numbers, out = carray(float64s(own.numbers), _ANY), port.observation + own.num_bytes
    for question, count in (calls.OBSERVE, own.num_observed), (calls.FEATURES, own.num_features):
        code = call(context[ASK], question, cells, seat, numbers, context) if count else 0
        if code:
            return code
        for entry in range(count):
            float32s(out)[entry] = numbers[entry]
        out += 4 * count
    return 0
