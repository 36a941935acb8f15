"""Turns states into what a seat is shown, by tables that `sight.py` fills in.

First it reads whole numbers, called values, off the fields and the piles. Then it spells each value in a few
uint8 entries: as one flag among several, or as levels that fill up one after the other.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.compiling import njit
from ...core.errors import SparringError
from ...core.layout import FULL, LEVEL, Axis, Block
from ...core.records import Arrays
from .cells import CARD, FIRST, KNOWN_SHIFT, PILES

MOST_ENTRIES = 32_768
FLAT = "fields"  # The part that holds all but the grids.
# What is read off a pile, through a table with a number for each card: a count for each number, the sum of
# the numbers, the number of the card at one place (from the top, if negative), or just its size.
TALLY, SUM, PLACE, SIZE = range(4)
UNKNOWN, KNOWN, ALL = range(3)  # Which of its cards count.


class Code(NamedTuple):
    """How a value is spelt. 0 sets no entry. With no `knots`, value v sets entry v - 1."""

    axis: Axis
    knots: tuple[int, ...] = ()  # Entry i fills up as the value goes from knot i to the next.


def levels(least: int, most: int, width: int) -> Code:
    """For a count less `least`. The steps are 1 near 0, and grow so as to need only `width` entries."""
    zero = min(max(0, least), most)
    below = round(width * (zero > least) / (1 + (most > zero)))
    knots = [zero - each for each in _steps(zero - least, below)[:0:-1]]
    knots += [zero + each for each in _steps(max(most - zero, least == most), max(1, width - below))]
    labels = tuple(f">={b}" if b == a + 1 else f"{a}..{b}" for a, b in itertools.pairwise(knots))
    return Code(Axis(LEVEL, labels), tuple(each - least for each in knots))


def _steps(reach: int, count: int) -> list[int]:
    """In whole numbers alone, so that every machine finds the same."""
    knots = [0]
    for left in range(min(count, reach), 0, -1):
        low, high = knots[-1] + 1, reach  # The least next knot whose ratio, kept up, reaches the end.
        while low < high:
            middle = (low + high) // 2
            reaches = (middle + 3) ** left >= (reach + 3) * (knots[-1] + 3) ** (left - 1)
            low, high = (low, middle) if reaches else (middle + 1, high)
        knots.append(min(low, reach - left + 1))
    return knots


class _Pending(NamedTuple):
    name: str
    part: str
    axes: tuple[Axis, ...]
    code: Code


class Encoder:
    """Add blocks, say how each seat reads their values, and then `finish`."""

    def __init__(self, game: str, seats: int) -> None:
        self._game, self._pending, self._count, self._entries = game, [], 0, 0
        self._starts: list[list[tuple[int, ...]]] = [[] for _ in range(seats)]
        self._fields: list[list[tuple[int, ...]]] = [[] for _ in range(seats)]
        self._piles: list[list[tuple[int, ...]]] = [[] for _ in range(seats)]
        self._tables: dict[tuple[int, ...], int] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.blocks: list[Block] = []

    def add(self, name: str, axes: Sequence[Axis], code: Code, part: str = FLAT) -> np.ndarray:
        """Gives its values' numbers, in the axes' shape. In any other part, the last axes are a grid's."""
        shape = [len(axis.labels) for axis in axes]
        self._entries += math.prod(shape) * len(code.axis.labels)
        if self._entries > MOST_ENTRIES:
            raise SparringError(
                f"{self._game}: with {name}, an observation has {self._entries:,} entries, and the limit is "
                f"{MOST_ENTRIES:,}. Declare less, or write observe(self, seat)."
            )
        self._pending.append(_Pending(name, part, tuple(axes), code))
        self._count += math.prod(shape)
        return np.arange(self._count - math.prod(shape), self._count).reshape(shape)

    def start_at(self, seat: int, value: int, number: int) -> None:
        self._starts[seat].append((value, number))

    def read_cell(self, seat: int, value: int, cell: int, shift: int, is_seat: bool = False) -> None:
        self._fields[seat].append((value, cell, shift, is_seat))

    def read_pile(
        self,
        seat: int,
        value: int,
        plan: np.ndarray,
        pile: int,
        how: int,
        which: int,
        table: Sequence[int],
        at: int = 0,
    ) -> None:
        offset = self._tables.setdefault(tuple(table), sum(map(len, self._tables)))
        self._piles[seat].append(
            (value, plan[FIRST], plan[FIRST] + plan[PILES], pile, how, which, offset, at)
        )

    def finish(self) -> None:
        depths: dict[str, int] = {}  # Entries for each cell of a grid, or in all.
        firsts = []
        for each in self._pending:
            firsts.append(depths.get(each.part, 0))
            own = each.axes if each.part == FLAT else each.axes[:-2]
            depths[each.part] = firsts[-1] + math.prod(len(axis.labels) for axis in (*own, each.code.axis))
        for each, first in zip(self._pending, firsts, strict=True):
            axes = (*each.axes, each.code.axis)
            shape, depth = [len(axis.labels) for axis in axes], depths[each.part]
            grid = [] if each.part == FLAT else shape[-3:-1]
            within = np.arange(math.prod(shape) // math.prod(grid)).reshape(
                *shape[: -1 - len(grid)], *[1] * len(grid), -1
            )
            columns = first + within + depth * np.arange(math.prod(grid)).reshape(*grid, 1)
            self.shapes[each.part] = (*grid, depth)
            self.blocks.append(Block(each.name, each.part, axes, columns))
        ends = np.cumsum([0, *map(math.prod, self.shapes.values())]).tolist()
        self._spans = dict(zip(self.shapes, itertools.pairwise(ends), strict=True))
        spellings, knots = [], []
        for each, block in zip(self._pending, self.blocks, strict=True):
            offset, count = self._spans[each.part][0], len(each.code.knots)
            spellings += [
                (offset + column, len(knots), count, each.code.knots in ((), (0, 1)))
                for column in block.columns[..., 0].flat
            ]
            knots += each.code.knots
        tables = np.array([each for table in self._tables for each in table], np.int64)
        spelt = np.array(spellings, np.int64).reshape(-1, 4)
        self.tables = (
            *_joined(self._starts, 2),
            *_joined(self._fields, 4),
            *_joined(self._piles, 8),
            tables,
            spelt,
            np.array(knots, np.int64),
        )
        self.size = ends[-1]

    def new_scratch(self) -> np.ndarray:
        return np.zeros((3, self._count + 1), np.int64)

    def __call__(self, states: np.ndarray, seats: np.ndarray) -> Arrays:
        """(R, C) states and (R,) seats -> each part, as (R, ...) uint8."""
        out = np.zeros((len(states), self.size), np.uint8)
        encode(states, np.ascontiguousarray(seats, np.int64), out, self.tables, self.new_scratch())
        return {
            part: np.ascontiguousarray(out[:, slice(*span)]).reshape(len(out), *self.shapes[part])
            for part, span in self._spans.items()
        }


def _joined(by_seat: list[list[tuple[int, ...]]], width: int) -> tuple[np.ndarray, np.ndarray]:
    """All seats' rows, and where each seat's start."""
    rows = np.array([row for own in by_seat for row in own], np.int64).reshape(-1, width)
    return rows, np.cumsum([0, *map(len, by_seat)])


@njit(cache=True, nogil=True)
def encode(states: np.ndarray, seats: np.ndarray, out: np.ndarray, tables: Any, scratch: np.ndarray) -> None:
    for row in range(len(states)):
        encode_row(states[row], seats[row], out[row], tables, scratch)


@njit(cache=True, inline="always")
def encode_row(cells: Any, seat: int, entries: Any, all_tables: Any, scratch: np.ndarray) -> None:
    """Sets entries that are 0 so far. Most values are 0, so it lists those that are not.

    Unsigned indices spare numba a test for each.
    """
    starts, start_bounds, fields, field_bounds, piles, pile_bounds, tables, spellings, knots = all_tables
    values, listed, is_listed, count = scratch[0], scratch[1], scratch[2], np.uint64(0)
    for at in range(start_bounds[seat], start_bounds[seat + 1]):
        count = _add(values, listed, is_listed, count, starts[at, 0], starts[at, 1])
    for reading in fields[field_bounds[seat] : field_bounds[seat + 1]]:
        number = np.int64(cells[np.uint64(reading[1])])
        if reading[3]:
            number = -1 if number < 0 else number - seat + (len(field_bounds) - 1) * (number < seat)
        listed[count], values[np.uint64(reading[0])] = reading[0], number + reading[2]
        count += np.uint64(number + reading[2] > 0)
    for at in range(pile_bounds[seat], pile_bounds[seat + 1]):
        value, ends, first, pile = piles[at, 0], piles[at, 1], piles[at, 2], piles[at, 3]
        how, which, table, place = piles[at, 4], piles[at, 5], piles[at, 6], piles[at, 7]
        low, high = first + (cells[ends + pile - 1] if pile else 0), first + cells[ends + pile]
        if how == SIZE:
            count = _add(values, listed, is_listed, count, value, high - low)
            continue
        if how == PLACE:
            cell = low + place if place >= 0 else high + place
            low, high = max(low, cell), min(high, cell + 1)
        for cell in range(low, high):
            held = cells[np.uint64(cell)]
            if which == ALL or held >> KNOWN_SHIFT + seat & 1 == which:
                number = tables[np.uint64(table + (held & CARD))]
                if how != TALLY:
                    count = _add(values, listed, is_listed, count, value, number)
                elif number >= 0:
                    count = _add(values, listed, is_listed, count, value + number, 1)
    for index in range(count):
        value = np.uint64(listed[index])
        number, values[value], is_listed[value] = values[value], 0, 0
        column, knot, width = spellings[value, 0], spellings[value, 1], spellings[value, 2]
        if spellings[value, 3]:  # One flag, or one level.
            entries[np.uint64(column + max(number - 1, 0) * (width == 0))] = FULL * (number > 0)
            continue
        for level in range(width - 1):
            low, high = knots[np.uint64(knot + level)], knots[np.uint64(knot + level + 1)]
            if number < high:
                if number > low:
                    entries[column + level] = (FULL * (number - low) + high - low - 1) // (high - low)
                break
            entries[np.uint64(column + level)] = FULL


@njit(cache=True, inline="always")
def _add(
    values: np.ndarray, listed: np.ndarray, is_listed: np.ndarray, count: Any, value: Any, amount: Any
) -> Any:
    at = np.uint64(value)
    listed[count], values[at] = at, values[at] + amount
    count += np.uint64(1 - is_listed[at])
    is_listed[at] = 1
    return count
