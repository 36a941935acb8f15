"""A game's rules for a look-ahead: one position at a time, behind one C function.

    int64 step(int64 question, int64 state, int64 argument, int64 seed, int64 child, int64 port)

So the look-ahead is compiled once, and is the same for compiled rules and for rules in Python. `state`,
`child` and `port` are addresses. The port has those of the arrays that answers are written to.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .pointers import CALLBACK, address_of, fields, reader, record_of
from .records import Arrays
from .specs import ArraySpec, EncodingSpec

(
    ROOT,  # Writes the scores that have been paid, and answers a status.
    LEGAL,  # Writes the legal actions, and answers how many. With the argument 1, the forcing ones will do.
    PLAY,  # Makes the action `argument` in a copy at `child`. Writes its scores, and answers its status.
    # Of the action `argument` or, if that is -1, of the step of chance that is next: writes each outcome's
    # probability, and answers how many. It answers 0 if they are not known, or are more than `seed`.
    OUTCOMES,
    DRAW,  # As PLAY, but by the outcome `argument` of those or, if that is -1, by a random step of chance.
    OBSERVE,  # Writes what the seat `argument` sees.
    KEY,  # Answers a hash of the position, or 0. It never fails.
) = range(7)
# For PLAY and DRAW, a seed that is not 0 first gives the copy fresh chance. The seeds of one move's draws are
# evenly spread in their bits from SHARE_SHIFT on, so rules that draw those first get a stratified sample.
SHARE_SHIFT = 31

SEAT = 255  # In a status: the seat to move. These flags come above it.
OVER, BEFORE_CHANCE, CUT_SHORT, DREW, MAY_HAVE_DRAWN = (256 << bit for bit in range(5))
CALM = 256 << 5  # Some legal move is known not to be forcing.
FAILED = -1
FORCING = 1 << 30  # Is added to such an action in a list.
MOST_OUTCOMES = 128

PORT = fields(i8="step observation listed scores chances stops own")
port_at = reader(PORT)


class Packing:
    """An observation as one row: its parts of bytes, then the others as float32, each in whole words."""

    def __init__(self, spec: EncodingSpec) -> None:
        parts = [(name, part) for name, part in spec.observation.items() if part.layout != "moves"]
        self.parts: dict[str, ArraySpec] = dict(sorted(parts, key=lambda pair: not _is_bytes(pair[1])))
        sizes = [(math.prod(part.shape), _is_bytes(part)) for part in self.parts.values()]
        self.num_bytes = sum(size for size, is_bytes in sizes if is_bytes)
        self.num_entries = sum(size for size, _ in sizes)
        self.floats_start = -(-self.num_bytes // 8) * 8
        self.size = self.floats_start + -(-(self.num_entries - self.num_bytes) // 2) * 8

    def views(self, packed: np.ndarray) -> Arrays:
        """Each part of (R, size) uint8 rows."""
        views, starts = {}, {True: 0, False: self.floats_start}
        for name, part in self.parts.items():
            kind, start = np.dtype(np.uint8 if _is_bytes(part) else np.float32), starts[_is_bytes(part)]
            starts[_is_bytes(part)] = end = start + math.prod(part.shape) * kind.itemsize
            views[name] = packed[:, start:end].view(kind).reshape(len(packed), *part.shape)
        return views

    def packed(self, rows: Arrays) -> np.ndarray:
        packed = np.zeros((len(rows[next(iter(self.parts))]), self.size), np.uint8)
        for name, view in self.views(packed).items():
            view[:] = rows[name]
        return packed

    def entries(self, rows: Arrays) -> np.ndarray:
        """(R, E) float32."""
        flat = [rows[name].reshape(-1, math.prod(part.shape)) for name, part in self.parts.items()]
        return np.concatenate(flat, axis=1, dtype=np.float32)


def _is_bytes(part: ArraySpec) -> bool:
    return part.dtype in ("uint8", "bool")


class Stepper:
    """For one thread. As it is, it serves compiled rules whose states are records.

    It stops before chance only if it `can_stop` and `stop_before_chance` is called. Otherwise PLAY goes on
    until a seat is to move.
    """

    has_forcing = can_stop = False
    releases_lock = True

    def __init__(self, spec: EncodingSpec, seats: int, function: int, state_bytes: int) -> None:
        self.packing, self.state_bytes = Packing(spec), state_bytes
        self.observation = np.zeros((1, self.packing.size), np.uint8)
        self.listed = np.zeros(2 * spec.action.mask_size + 1024, np.int32)
        self.scores, self.chances = np.zeros(seats), np.zeros(MOST_OUTCOMES)
        arrays = {name: getattr(self, name) for name in ("observation", "listed", "scores", "chances")}
        self.port = record_of(PORT, step=function, **arrays)
        self._step = CALLBACK(function)

    def stop_before_chance(self) -> None:
        self.port["stops"] = self.can_stop

    def load(self, states: np.ndarray) -> np.ndarray:
        """(R, state_bytes) uint8. Each row's address stands for its state, until the next call."""
        return np.ascontiguousarray(states).view(np.uint8).reshape(len(states), self.state_bytes)

    def ask(self, question: int, state: int, argument: int = 0, seed: int = 0, child: int = 0) -> int:
        answer = self._step(question, state, argument, seed, child, address_of(self.port))
        if answer == FAILED and question != KEY:
            raise self.failure(question, state, argument, seed, child)
        return answer

    def failure(self, question: int, state: int, argument: int, seed: int, child: int) -> BaseException:
        """Why that question has just failed."""
        raise NotImplementedError


class PythonStepper(Stepper):
    """A subclass answers each question by a method of (state, argument, seed, child). States are its own
    objects, which `held` keeps by address."""

    releases_lock = False

    def __init__(self, spec: EncodingSpec, seats: int) -> None:
        names = ("root", "legal", "play", "outcomes", "draw", "observe", "key")
        methods: list[Callable[[Any, int, int, int], int]] = [getattr(self, name) for name in names]
        self.held: dict[int, Any] = {}
        held, self._raised = self.held, []

        def step(question: int, state: int, argument: int, seed: int, child: int, port: int) -> int:
            try:
                return methods[question](held[state], argument, seed, child)
            except BaseException as error:  # It cannot pass through compiled code.
                self._raised.append(error)
                return FAILED

        self._callback = CALLBACK(step)
        super().__init__(spec, seats, address_of(self._callback), 8)

    def load(self, states: Any) -> np.ndarray:
        places = np.zeros((len(states), self.state_bytes), np.uint8)
        self.held.clear()
        self.held.update(zip(range(address_of(places), 1 << 63, self.state_bytes), states, strict=False))
        return places

    def failure(self, question: int, state: int, argument: int, seed: int, child: int) -> BaseException:
        return self._raised.pop()

    def outcomes(self, state: Any, argument: int, seed: int, child: int, /) -> int:
        return 0

    def draw(self, state: Any, argument: int, seed: int, child: int, /) -> int:
        raise NotImplementedError

    def key(self, state: Any, argument: int, seed: int, child: int) -> int:
        return 0
