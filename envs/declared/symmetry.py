"""The turns and mirrors that a class names, as permutations of its cells, its observation and its moves."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import SparringError, check_type, unknown
from ...core.layout import COLUMN, ROW, Block, Part, role_of
from .actions import grid_shape, rearranged
from .schema import Schema

# Each maps (row, column), measured from the grid's centre.
_NAMED = {
    "mirror": ((1, 0), (0, -1)),
    "flip": ((-1, 0), (0, 1)),
    "transpose": ((0, 1), (1, 0)),
    "rotate": ((0, 1), (-1, 0)),
    "half_turn": ((-1, 0), (0, -1)),
}
_STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]
_DIRECTIONS = [("up", "down", "left", "right"), ("north", "south", "west", "east")]


class Turn(NamedTuple):
    matrix: np.ndarray  # (2, 2)
    cells: np.ndarray  # (C,): cell i becomes what cell [i] was.
    moves: np.ndarray  # (A,): move a becomes move [a].

    def entries(self, blocks: Sequence[Block], part: str) -> np.ndarray:
        """Of a flattened part, as `cells` is of the state."""
        own = [block for block in blocks if block.part == part]
        order = np.arange(sum(block.columns.size for block in own))
        for block in own:
            order[block.columns] = _turned(block.columns, [axis.name for axis in block.axes], self.matrix)
        return order


def turns_of(schema: Schema, parts: Mapping[str, Part]) -> list[Turn]:
    """All that the class's `symmetries` combine to, besides doing nothing."""
    names = schema.constants.get("symmetries", ())
    check_type(f"{schema.name}.symmetries", names, (list, tuple), '["mirror"]')
    for name in names:
        if name not in _NAMED:
            raise unknown("symmetry", name, _NAMED)
    group = [np.eye(2, dtype=int)]
    for matrix in group:
        products = [matrix @ _NAMED[name] for name in names]
        for each in products:
            group += [] if any((each == known).all() for known in group) else [each]
    if names and not grid_shape(schema):
        raise SparringError(f"{schema.name}.symmetries needs a Grid.")
    return [Turn(matrix, _cells(schema, matrix), _moves(schema, parts, matrix)) for matrix in group[1:]]


def _turned(array: np.ndarray, axes: Sequence[str], matrix: np.ndarray) -> np.ndarray:
    if matrix[0, 1] and ROW in axes and COLUMN in axes:
        array = array.swapaxes(axes.index(ROW), axes.index(COLUMN))
    flipped = [
        axes.index(name)
        for name, row in zip((ROW, COLUMN), matrix, strict=True)
        if name in axes and row.sum() < 0
    ]
    return np.flip(array, tuple(flipped))


def _cells(schema: Schema, matrix: np.ndarray) -> np.ndarray:
    order = np.arange(len(schema.start))
    for slot in schema.slots.values():
        axes = [""] * bool(slot.declared.per) + [name for name, _ in slot.declared.axes]
        sizes = dict(zip(axes, slot.shape, strict=True))
        if matrix[0, 1] and sizes.get(ROW) != sizes.get(COLUMN):
            raise SparringError(f"{slot.declared.where}: {slot.name} is not square, so it cannot turn.")
        own = order[slot.first : slot.first + math.prod(slot.shape)]
        own[:] = np.ravel(_turned(own.reshape(slot.shape).copy(), axes, matrix))
    return order


def _moves(schema: Schema, parts: Mapping[str, Part], matrix: np.ndarray) -> np.ndarray:
    changed, problem = {}, f"{schema.name}.symmetries turn a move into something that is not in `moves`."
    for name, part in parts.items():
        for (axis, other), row in zip([(ROW, COLUMN), (COLUMN, ROW)], matrix, strict=True):
            if (role := role_of(name, axis)) is not None:
                if not (source := parts.get(role + other) if matrix[0, 1] else part):
                    raise SparringError(problem)
                index = source.index if row.sum() > 0 else len(source.labels) - 1 - source.index
                changed[name] = np.where(source.index < 0, -1, index)
        labels = [each.lower() for each in part.labels]
        for words in _DIRECTIONS:
            becomes = {
                word: words[_STEPS.index(tuple(matrix @ step))]
                for word, step in zip(words, _STEPS, strict=True)
            }
            if becomes.keys() & labels:
                if not {becomes.get(each, each) for each in labels} <= {*labels}:
                    raise SparringError(problem)
                changed[name] = np.array([*(labels.index(becomes.get(each, each)) for each in labels), -1])[
                    part.index
                ]
    if (moves := rearranged(parts, changed)) is None:
        raise SparringError(problem)
    return moves
