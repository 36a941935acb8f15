"""A state's fields as the rules see them in plain Python. `compiler/` does the same in numba."""

import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .. import chance
from . import cells as ops
from .cells import CARD, KNOWN_SHIFT, Cells
from .fields import EVERYONE, Flag
from .kinds import Item
from .schema import Place, Schema, Slot


def read(cells: Cells, slot: Slot, at: int) -> Any:
    value = cells[at]
    if values := slot.cell.values:
        return None if value < 0 else values.at(value)
    return bool(value) if type(slot.cell) is Flag else value


def write(cells: Cells, slot: Slot, at: int, value: Any) -> None:
    if (values := slot.cell.values) and not (value is None and slot.least < 0):
        try:
            value = values.position(value)
        except ValueError as error:
            raise ValueError(f"{cell_name(slot, at)} cannot be {value!r}. {error}") from None
    elif values:
        value = -1
    if not isinstance(value, int | np.integer | np.bool_):
        raise TypeError(f"{cell_name(slot, at)} holds a whole number or a flag, not {value!r}.")
    if not slot.least <= value <= slot.most:
        raise ValueError(
            f"{cell_name(slot, at)} is declared from {slot.least:,} to {slot.most:,}, and cannot be {value}."
        )
    cells[at] = int(value)


def cell_name(slot: Slot, at: int) -> str:
    return slot.name + "".join(f"[{each}]" for each in np.unravel_index(at - slot.first, slot.shape))


class _Sequence(Sequence[Any]):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | _Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def copy(self) -> list[Any]:
        return list(self)


def _checked(index: Any, size: int, name: str) -> int:
    if not isinstance(index, int | np.integer):
        raise TypeError(f"{name} is indexed by whole numbers, not by {index!r}.")
    if not 0 <= index < size:
        raise IndexError(f"{name} has the places 0 to {size - 1} on this axis, and no place {int(index)}.")
    return int(index)


class Array(_Sequence):
    """Some of a field's cells. It is a view: `list(...)` makes a copy."""

    __slots__ = ("_cells", "_first", "_shape", "_slot")

    def __init__(self, cells: Cells, slot: Slot, first: int, shape: tuple[int, ...]) -> None:
        self._cells, self._slot, self._first, self._shape = cells, slot, first, shape

    def __len__(self) -> int:
        return self._shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self._shape[0]))

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return list(self)[index]
        at, shape = self._locate(index)
        return Array(self._cells, self._slot, at, shape) if shape else read(self._cells, self._slot, at)

    def __setitem__(self, index: Any, value: Any) -> None:
        at, shape = (
            (self._first, self._shape)
            if type(index) is slice and index == slice(None)
            else self._locate(index)
        )
        assign(self._cells, self._slot, at, shape, value)

    def fill(self, value: Any) -> None:
        for at in range(self._first, self._first + math.prod(self._shape)):
            write(self._cells, self._slot, at, value)

    def draw(self, rng: Any) -> Any:
        if not self._slot.drawn or len(self._shape) > 1:
            raise TypeError(f"{self._slot.name} is not one Bag, so nothing can be drawn from it.")
        if (kind := ops.draw_kind(self._cells[self._first :], rng._cells, len(self))) < 0:
            raise ValueError(f"The bag {self._slot.name} is empty.")
        return self._slot.drawn.at(kind)

    def _locate(self, index: Any) -> tuple[int, tuple[int, ...]]:
        at, shape = self._first, self._shape
        for each in index if type(index) is tuple else (index,):
            if not shape:
                raise IndexError(f"{self._slot.name} has only {len(self._slot.shape)} axes.")
            at, shape = at + _checked(each, shape[0], self._slot.name) * math.prod(shape[1:]), shape[1:]
        return at, shape


def assign(cells: Cells, slot: Slot, at: int, shape: tuple[int, ...], value: Any) -> None:
    if not shape:
        write(cells, slot, at, value)
        return
    if isinstance(value, Array):  # In a swap, the second would be copied from the first's new values.
        raise TypeError(f"{slot.name} cannot be set to a view of a field: copy that with list(...).")
    if not isinstance(value, list | tuple | range | np.ndarray) or len(value) != shape[0]:
        raise ValueError(f"{slot.name} needs a list of {shape[0]} here, not {value!r}. Or use .fill(value).")
    for index, each in enumerate(value):
        assign(cells, slot, at + index * math.prod(shape[1:]), shape[1:], each)


class Piles(_Sequence):
    """A zone that has a pile for each seat, or several piles."""

    def __init__(
        self, cells: Cells, schema: Schema, place: Place, first: int, shape: tuple[int, ...]
    ) -> None:
        self._where, self._first, self._shape = (cells, schema, place), first, shape

    def __len__(self) -> int:
        return self._shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return list(self)[index]
        if type(index) is tuple and len(index) == 2:
            return self[index[0]][index[1]]
        first = self._first + _checked(index, len(self), self._where[2].name) * math.prod(self._shape[1:])
        return Piles(*self._where, first, self._shape[1:]) if self._shape[1:] else Pile(*self._where, first)

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError(only_moved(self._where[2].name))


def only_moved(name: str) -> str:
    return f"A card cannot be in two zones, so {name} changes only by move(), deal(), move_all() or swap()."


class Pile(_Sequence):
    """The cards in one zone. The last is on top. A loop sees them as they were when it began."""

    def __init__(self, cells: Cells, schema: Schema, place: Place, pile: int) -> None:
        self._cells, self._schema, self._place, self._pile = cells, schema, place, pile
        self._at = cells, place.plan.data, pile

    def __len__(self) -> int:
        low, high = ops.bounds(*self._at)
        return high - low

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def __getitem__(self, index: Any) -> Any:
        held, card = self._cells[slice(*ops.bounds(*self._at))], self._place.deck.at
        if type(index) is slice:
            return [card(each & CARD) for each in held[index]]
        if not -len(held) <= index < len(held):
            raise IndexError(f"{self._name} has {len(held)} cards, and none at {index}.")
        return card(held[index] & CARD)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            name if name.startswith("_") else f"A zone has no {name}. {only_moved(self._name)}"
        )

    def __setitem__(self, index: Any, value: Any) -> None:
        raise TypeError(only_moved(self._name))

    def move(self, cards: Any, to: "Pile", bottom: bool = False) -> None:
        """Moves a card, or each of a list of them."""
        for card in [cards] if isinstance(cards, Integral | str) else list(cards):
            self._transfer(self._find(card), to, True, bottom)

    def deal(self, to: "Pile", count: int = 1) -> None:
        """Moves cards from the top, one by one."""
        if not 0 <= count <= len(self):
            raise ValueError(f"{self._name} has {len(self)} cards, and cannot deal {count}.")
        for _ in range(count):
            self._transfer(ops.bounds(*self._at)[1] - 1, to, not self._place.declared.ordered, False)

    def move_all(self, to: "Pile") -> None:
        for _ in range(len(self)):
            self._transfer(ops.bounds(*self._at)[0], to, False, False)

    def swap(self, other: "Pile") -> None:
        self._check_partner(other)
        if not ops.swap(*self._at, other._pile):
            raise ValueError(f"{self._name} and {other._name} cannot swap: one would pass its declared size.")

    def shuffle(self, rng: Any) -> None:
        ops.shuffle(*self._at)

    def show(self, card: Any, seat: int = EVERYONE) -> None:
        ops.show(*self._at, self._find(card), self._bits(seat))

    def show_all(self, seat: int = EVERYONE) -> None:
        for cell in range(*ops.bounds(*self._at)):
            self._cells[cell] |= self._bits(seat) << KNOWN_SHIFT

    def pick(self, move: Item) -> list[Any]:
        """The cards that a move of `CardSets` names, while the pile still has them."""
        moves = self._schema.moves
        if (index := moves.position(move)) >= len(moves.places):
            return []
        return [self[place] for place in moves.places[index]]

    @property
    def _name(self) -> str:
        return self._schema.pile_name(self._place.plan, self._pile)

    def _bits(self, seat: int) -> int:
        return (
            self._schema.everyone
            if seat == EVERYONE
            else 1 << _checked(seat, self._schema.num_seats, "The table")
        )

    def _find(self, card: Any) -> int:
        cells, plan, _ = self._at
        number = self._place.deck.position(card)
        if (at := ops.find(*self._at, number)) < 0:
            other = next(pile for pile in range(plan[ops.PILES]) if ops.find(cells, plan, pile, number) >= 0)
            raise ValueError(
                f"{self._place.deck.at(number)} is not in {self._name}. It is in "
                f"{self._schema.pile_name(self._place.plan, other)}, and a card cannot be in two zones."
            )
        return at

    def _check_partner(self, to: "Pile") -> None:
        if not (isinstance(to, Pile) and to._place.plan is self._place.plan and to._cells is self._cells):
            raise TypeError(f"Cards from {self._name} go to one pile of the same deck, not to {to!r}.")

    def _transfer(self, at: int, to: "Pile", chosen: bool, bottom: bool) -> None:
        self._check_partner(to)
        if not ops.transfer(*self._at, at, to._pile, chosen, bottom):
            raise ValueError(f"{to._name} is full: it is declared with size={len(to)}.")


class Chance:
    """The part of `random.Random` that rules may use. Its state is in the game's own."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells

    def random(self) -> float:
        return chance.random_share(self._cells)

    def randrange(self, start: int, stop: int | None = None) -> int:
        low, high = (0, start) if stop is None else (start, stop)
        return low + chance.random_below(self._cells, high - low)

    def randint(self, low: int, high: int) -> int:
        return self.randrange(low, high + 1)

    def choice(self, options: Any) -> Any:
        return list(options)[self.randrange(len(options))]

    def shuffle(self, items: Any) -> None:
        for last in range(len(items)):
            other = self.randrange(last + 1)
            items[last], items[other] = items[other], items[last]

    def sample(self, options: Any, k: int) -> list[Any]:
        left = list(options)
        return [left.pop(self.randrange(len(left))) for _ in range(k)]

    def choices(self, options: Any, weights: Any = None, k: int = 1) -> list[Any]:
        listed = list(options)
        shares = np.cumsum([1] * len(listed) if weights is None else list(weights), dtype=float)
        if len(shares) != len(listed) or not shares[-1] > 0:
            raise ValueError("choices() needs a weight for each option, and one above 0.")
        return [listed[np.searchsorted(shares, self.random() * shares[-1], "right")] for _ in range(k)]
