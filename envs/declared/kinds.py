"""Numbered sets of things: a deck's cards, a game's moves, and the values of their parts."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from ...core.errors import SparringError, check_count, unknown
from ...core.specs import MOST_CATEGORIES

ABSENT = -1
MOST_CARDS = 1024


class Item(int):
    """A card, a move or a named value: a small integer that has parts, and equals its own name."""

    _kind: "Kind"
    _index: int
    _hash: int
    name: str

    def __new__(cls, number: int, name: str) -> "Item":
        item = super().__new__(cls, number)
        item.name, item._hash = name, number if name == str(number) else hash(name)
        return item

    def __reduce__(self) -> tuple[Any, ...]:
        return Kind.at, (self._kind, self._index)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in (parts := self._kind.parts):
            raise AttributeError(unknown(f"part of {self.name}", name, parts).message)
        if (index := parts[name].index[self._index]) == ABSENT:
            raise AttributeError(f"{self.name} has no part {name!r}.")
        value = vars(self)[name] = parts[name].kind.at(index)
        return value

    def __iter__(self) -> Iterator[Any]:
        return iter(self._kind.entries_of(self._index))

    def __getitem__(self, place: int) -> Any:
        return self._kind.entries_of(self._index)[place]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | tuple):
            return self._kind.position(other) == self._index
        if isinstance(other, Item) and self._kind.is_named and other._kind.is_named:
            return self.name == other.name
        return int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return self.name

    def __format__(self, form: str) -> str:
        return format(self.name, form)


@dataclass(frozen=True)
class Part:
    kind: "Kind"
    index: np.ndarray  # (N,): each item's value, as a position in `kind`, or ABSENT


class Kind:
    """Things in a fixed order. The rules see each as its number, which is its position unless it is one."""

    def __init__(
        self,
        names: Sequence[str],
        numbers: Sequence[int] | None = None,
        parts: Mapping[str, Part] | None = None,
    ) -> None:
        self.names, self.parts = tuple(names), dict(parts or {})
        self.numbers = tuple(range(len(names)) if numbers is None else numbers)
        self._by_name = {name: index for index, name in enumerate(self.names)}
        self._by_number = {number: index for index, number in enumerate(self.numbers)}
        if len(self._by_name) < len(self.names):
            twice = next(name for index, name in enumerate(self.names) if self._by_name[name] != index)
            raise SparringError(f"{twice!r} is listed twice. For cards that are alike, use copies=.")
        if reserved := {"name", *dir(int)}.intersection(self.parts):
            raise SparringError(f"A part cannot be called {min(reserved)!r}.")
        self.is_named = self.names != tuple(map(str, self.numbers))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_items"}

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __getitem__(self, value: Any) -> Any:
        return self._items[self.position(value)]

    def at(self, index: int) -> Any:
        return self._items[index]

    def position(self, value: Any) -> int:
        """Of an item, a name or a number."""
        if isinstance(value, Item) and value._kind is self:
            return value._index
        if isinstance(value, Item) and self.is_named and value._kind.is_named:
            value = value.name
        if isinstance(value, str):
            if value not in self._by_name:
                raise ValueError(unknown("name", value, self.names[:60]).message)
            return self._by_name[value]
        if not isinstance(value, Integral | np.bool_) or int(value) not in self._by_number:
            shown = ", ".join(self.names[:12]) + ", ..." * (len(self) > 12)
            raise ValueError(f"{value!r} is none of {shown}.")
        return self._by_number[int(value)]

    def entries_of(self, index: int) -> tuple[Any, ...]:
        raise TypeError(f"{self.names[index]} is not a move, so it cannot be unpacked.")

    @property
    def has_items(self) -> bool:
        """Otherwise the rules get plain integers."""
        return self.is_named or bool(self.parts)

    @cached_property
    def digest(self) -> str:
        parts = [(name, part.kind.digest, part.index.tolist()) for name, part in self.parts.items()]
        return hashlib.sha256(repr((self.names, self.numbers, parts)).encode()).hexdigest()[:16]

    @cached_property
    def _items(self) -> list[Any]:
        if not self.has_items:
            return list(self.numbers)
        items = [Item(number, name) for number, name in zip(self.numbers, self.names, strict=True)]
        for index, item in enumerate(items):
            item._kind, item._index = self, index
        return items


def kind_of(name: str, values: Any) -> Kind:
    """A count, numbers, names, the letters of a string, or a deck."""
    if isinstance(values, Kind):
        return values
    if isinstance(values, Integral):
        check_count(name, values, high=MOST_CATEGORIES)
        values = range(int(values))
    if isinstance(values, Sequence) and 0 < len(values) <= MOST_CATEGORIES:
        if all(isinstance(each, Item) for each in values) and len({id(each._kind) for each in values}) == 1:
            whole, chosen = values[0]._kind, [each._index for each in values]
            if chosen == list(range(len(whole))):
                return whole
            parts = {key: Part(part.kind, part.index[chosen]) for key, part in whole.parts.items()}
            return Kind([*map(str, values)], parts=parts)
        if all(isinstance(each, str | Item) for each in values):
            return Kind([*map(str, values)])
        if all(isinstance(each, Integral) and abs(int(each)) < 2**31 for each in values):
            return Kind([str(int(each)) for each in values], [*map(int, values)])
    raise SparringError(
        f"{name} must be a count, or a list of up to {MOST_CATEGORIES:,} names or whole numbers, "
        f"not {values!r:.100}."
    )


def parts_of(rows: Sequence[Mapping[Any, tuple[Kind, int]]]) -> dict[Any, Part]:
    """Gathers each item's (kind, position) by part. Where a part's kinds differ, it gets their union."""
    parts = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        kinds = list({id(row[name][0]): row[name][0] for row in rows if name in row}.values())
        whole = kinds[0] if len({each.digest for each in kinds}) == 1 else _union(kinds)
        places = {
            id(kind): [whole.position(each) for each in (kind.names if whole.is_named else kind.numbers)]
            for kind in kinds
        }
        index = [places[id(row[name][0])][row[name][1]] if name in row else ABSENT for row in rows]
        parts[name] = Part(whole, np.array(index, np.int64))
    return parts


def _union(kinds: Sequence[Kind]) -> Kind:
    if all(kind.is_named for kind in kinds):
        return Kind(list(dict.fromkeys(name for kind in kinds for name in kind.names)))
    return kind_of("A part", sorted({number for kind in kinds for number in kind.numbers}))


class Mixed(Kind):
    """Things of several kinds, such as cards and colours. Each keeps its parts, and means its number."""

    def __init__(self, kinds: Sequence[Kind]) -> None:
        things = {name: (kind, at) for kind in kinds[::-1] for at, name in enumerate(kind.names)}
        self.meanings = [kind.numbers[at] for kind, at in things.values()]
        rows = [
            {
                name: (part.kind, part.index[at])
                for name, part in kind.parts.items()
                if part.index[at] != ABSENT
            }
            for kind, at in things.values()
        ]
        super().__init__([*things], parts=parts_of(rows))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr((super().digest, self.meanings)).encode()).hexdigest()[:16]


class Deck(Kind):
    """Cards or tiles, from the lowest to the highest.

    Deck(suit="CDSH", rank="23456789TJQKA", names="{rank}{suit}") has one of each combination, the first part
    changing slowest. Deck("guard", "priest", value=[1, 2], copies=[5, 2]) lists them. Decks add with `+`.
    """

    def __init__(
        self, *cards: str, names: str | None = None, copies: int | Sequence[int] = 1, **parts: Any
    ) -> None:
        rows = _listed(cards, parts) if cards else _combined(parts)
        if not cards:
            spelt = [{name: kind.names[index] for name, (kind, index) in row.items()} for row in rows]
            try:
                cards = tuple(names.format(**each) if names else " ".join(each.values()) for each in spelt)
            except (LookupError, ValueError) as error:
                raise SparringError(f"A Deck's names={names!r} does not fit its parts: {error}.") from None
        counts = list(copies) if isinstance(copies, Sequence) else [copies] * len(cards)
        if len(counts) != len(cards):
            raise SparringError(f"A Deck of {len(cards)} different cards has {len(counts)} copies.")
        self._fill(kind_of("A Deck's cards", cards).names, rows, counts)

    def __add__(self, other: "Deck") -> "Deck":
        both = Deck.__new__(Deck)
        both._fill(self.names + other.names, self._rows + other._rows, self.copies + other.copies)
        return both

    def _fill(self, names: Sequence[str], rows: list[dict[str, tuple[Kind, int]]], copies: list[int]) -> None:
        for count in copies:
            check_count("A Deck's copies", count)
        if sum(copies) > MOST_CARDS:
            raise SparringError(f"A Deck may have at most {MOST_CARDS:,} cards, not {sum(copies):,}.")
        super().__init__(names, parts=parts_of(rows))
        self._rows, self.copies, self.is_named = rows, copies, True


def _combined(parts: Mapping[str, Any]) -> list[dict[str, tuple[Kind, int]]]:
    kinds = {name: kind_of(f"The part {name}", values) for name, values in parts.items()}
    if not kinds or math.prod(map(len, kinds.values())) > MOST_CARDS:
        raise SparringError(f"A Deck needs from 1 to {MOST_CARDS:,} cards.")
    choices = [[(kind, index) for index in range(len(kind))] for kind in kinds.values()]
    return [dict(zip(kinds, row, strict=True)) for row in product(*choices)]


def _listed(cards: Sequence[str], parts: Mapping[str, Any]) -> list[dict[str, tuple[Kind, int]]]:
    rows: list[dict[str, tuple[Kind, int]]] = [{} for _ in cards]
    for name, column in parts.items():
        if not isinstance(column, Sequence) or len(column) != len(cards):
            raise SparringError(f"The part {name} needs one value for each of the {len(cards)} cards.")
        kind = kind_of(f"The part {name}", distinct(column))
        for row, value in zip(rows, column, strict=True):
            row[name] = kind, kind.position(value)
    return rows


def distinct(values: Sequence[Any]) -> list[Any]:
    """Numbers from low to high, and names as they come."""
    once = list(dict.fromkeys(values))
    return sorted(once) if all(isinstance(each, Integral) for each in once) else once
