"""A game's moves, as a table: each is a label, some parts, or a set of cards."""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import SparringError, check_count
from ...core.specs import MOST_CATEGORIES
from .cells import MOST_HELD
from .kinds import ABSENT, Deck, Item, Kind, Mixed, Part, distinct, kind_of, parts_of

LABEL = "kind"  # The part that holds a move's label.
BINOMIALS = np.array([[math.comb(n, k) for k in range(MOST_HELD + 1)] for n in range(MOST_HELD + 1)])
_MOST_COMBINATIONS = 1_000_000


class Form(NamedTuple):
    """Moves that are written as tuples of one shape."""

    parts: dict[str, Kind]
    rows: np.ndarray  # (N, parts): each move's position in each part
    names: list[str]


class Sets(NamedTuple):
    """Moves that are sets of places in the mover's zone. Those of one size are in colexicographic order."""

    zone: str
    among: int
    sizes: tuple[int, ...]

    @property
    def places(self) -> list[tuple[int, ...]]:
        by_size = [sorted(combinations(range(self.among), k), key=lambda c: c[::-1]) for k in self.sizes]
        return [each for group in by_size for each in group]


class Moves(Kind):
    """Every combination of some parts, under each of some labels. Moves add with `+`.

    Moves(row=3, column=3); Moves("roll", "hold"); Moves("bid", tricks=range(1, 8)) + Moves(card=DECK).
    """

    deck: Deck | None = None  # If the moves are its cards.

    def __init__(self, *labels: str, **parts: Any) -> None:
        if LABEL in parts:
            raise SparringError(f"A move's part cannot be called {LABEL!r}, which is its label.")
        if not all(isinstance(each, str) for each in labels) or not (labels or parts):
            raise SparringError('Moves takes labels and parts, as in Moves("bid", tricks=range(8)).')
        kinds = {LABEL: kind_of("Labels", labels)} if labels else {}
        kinds |= {name: kind_of(f"The part {name}", values) for name, values in parts.items()}
        _check_size(math.prod(map(len, kinds.values())))
        rows = np.indices([*map(len, kinds.values())]).reshape(len(kinds), -1).T
        names = [
            " ".join(kind.names[at] for kind, at in zip(kinds.values(), row, strict=True)) for row in rows
        ]
        self._fill([Form(kinds, rows, names)], None)

    def __add__(self, other: Any) -> "Moves":
        other = moves_of(other)
        if self.sets and other.sets:
            raise SparringError("A game may have only one CardSets.")
        return _moves(self.forms + other.forms, self.sets or other.sets)

    def position(self, value: Any) -> int:
        """Also of a tuple of entries."""
        if not isinstance(value, tuple):
            return super().position(value)
        for form, table in zip(self.forms, self.tables, strict=True):
            if len(form.parts) == len(value):
                try:
                    place = tuple(map(Kind.position, form.parts.values(), value))
                except ValueError:
                    continue
                if (index := table[place]) != ABSENT:
                    return int(index)
        raise ValueError(f"{value!r} is not one of the declared moves.")

    @cached_property
    def _items(self) -> list[Any]:
        return list(self.deck) if self.deck else super()._items

    def entries_of(self, index: int) -> tuple[Any, ...]:
        """Each is of its own part's kind, whatever other moves have in its place."""
        label, row = self.parts.get(LABEL), index - len(self.places)
        for form in self.forms:
            if 0 <= row < len(form.rows):
                return tuple(
                    label.kind.at(label.index[index]) if label and name == LABEL else kind.at(at)
                    for (name, kind), at in zip(form.parts.items(), form.rows[row], strict=True)
                )
            row -= len(form.rows)
        assert label
        return (label.kind.at(label.index[index]),)

    @cached_property
    def digest(self) -> str:
        forms = [([kind.digest for kind in form.parts.values()], form.rows.tolist()) for form in self.forms]
        return hashlib.sha256(repr((super().digest, forms, self.sets)).encode()).hexdigest()[:16]

    def _fill(self, forms: list[Form], sets: Sets | None) -> None:
        """Sets of cards come first, so that a set's number is its rank."""
        self.forms, self.sets, self.places = forms, sets, sets.places if sets else []
        names = [f"places {' '.join(map(str, each))}" for each in self.places]
        rows = [{LABEL: (Kind(["cards"]), 0)}] * len(names)
        self.tables, numbers = [], dict.fromkeys(range(len(names)))
        for form in forms:
            table = np.full([*map(len, form.parts.values())], ABSENT)
            table[*form.rows.T] = len(names) + np.arange(len(form.rows))
            self.tables.append(table)
            kinds = list(form.parts.values())
            is_number = len(kinds) == 1 and not kinds[0].is_named
            for row in form.rows.tolist():
                numbers[len(rows)] = kinds[0].numbers[row[0]] if is_number else None
                rows.append(dict(zip(form.parts, zip(kinds, row, strict=True), strict=True)))
            names += form.names
        _check_size(len(names))
        # A move that is a number stays that number. The others come after them.
        free = iter(
            range(max((each for each in numbers.values() if each is not None), default=-1) + 1, 2**32)
        )
        parts = parts_of([{**_card_parts(row), **row} for row in rows])
        super().__init__(names, [next(free) if each is None else each for each in numbers.values()], parts)
        self.entries = _entries(rows)


class CardSets(Moves):
    """Moves that are sets of cards from the mover's `zone`, which holds at most `among` cards."""

    def __init__(self, zone: str, *, among: int, sizes: Sequence[int]) -> None:
        check_count("CardSets' among", among, high=MOST_HELD)
        if not (isinstance(sizes, Sequence) and sizes):
            raise SparringError("CardSets' sizes must be a list, such as range(1, 6).")
        for size in sizes:
            check_count("Each of CardSets' sizes", size, high=among)
        _check_size(sum(math.comb(among, size) for size in set(sizes)))
        self._fill([], Sets(zone, among, tuple(sorted(set(sizes)))))


def moves_of(given: Any) -> Moves:
    """Of `Moves`, a deck, or a list of numbers, names, cards and tuples of those."""
    if isinstance(given, Moves):
        return given
    if isinstance(given, Deck):
        moves = Moves(card=given)
        moves.deck = given
        return moves
    if isinstance(given, str) or not (isinstance(given, Sequence) and given):
        raise SparringError(
            f'`moves` must be like Moves(row=3, column=3) or ["roll", "hold"], not {given!r}.'
        )
    _check_size(len(given))
    groups: dict[Any, list[Any]] = {}
    for move in given:
        groups.setdefault(tuple(map(type, move)) if isinstance(move, tuple) else type(move), []).append(move)
    return _moves([_listed_form(group) for group in groups.values()], None)


def _listed_form(moves: list[Any]) -> Form:
    entries = [move if isinstance(move, tuple) else (move,) for move in moves]
    parts = {}
    for place, column in enumerate(zip(*entries, strict=True)):
        is_label, is_card = place == 0 and isinstance(column[0], str), isinstance(column[0], Item)
        name = LABEL if is_label else "card" if is_card and "card" not in parts else f"entry_{place}"
        parts[name] = kind_of("An entry of `moves`", distinct(column))
    if not parts or math.prod(map(len, parts.values())) > _MOST_COMBINATIONS:
        raise SparringError(f"The entries of `moves` must combine in 1 to {_MOST_COMBINATIONS:,} ways.")
    rows = np.array([[*map(Kind.position, parts.values(), each)] for each in entries])
    return Form(parts, rows, [*map(str, moves)])


def _entries(rows: list[dict[str, tuple[Kind, int]]]) -> list[Part]:
    """By place, for compiled code, which has one type for each."""
    entries = parts_of([dict(enumerate(row.values())) for row in rows])
    for place in entries:
        own = {move: [*row.items()][place] for move, row in enumerate(rows) if place < len(row)}
        kinds = {(name == LABEL, kind.digest): kind for name, (kind, _) in own.values()}
        if len(kinds) > 1 and any(kind.has_items and not is_label for (is_label, _), kind in kinds.items()):
            mixed, index = Mixed([*kinds.values()]), np.full(len(rows), ABSENT)
            index[[*own]] = [mixed.position(kind.names[at]) for _, (kind, at) in own.values()]
            entries[place] = Part(mixed, index)
    return list(entries.values())


def _card_parts(row: dict[str, tuple[Kind, int]]) -> dict[str, tuple[Kind, int]]:
    """A move that is one card has that card's parts too."""
    if len(row) != 1:
        return {}
    ((kind, at),) = row.values()
    return {
        name: (part.kind, part.index[at]) for name, part in kind.parts.items() if part.index[at] != ABSENT
    }


def _moves(forms: list[Form], sets: Sets | None) -> Moves:
    moves = Moves.__new__(Moves)
    moves._fill(forms, sets)
    return moves


def _check_size(count: int) -> None:
    if count > MOST_CATEGORIES:
        raise SparringError(
            f"A game may have at most {MOST_CATEGORIES:,} moves, not {count:,}. Make a move in several steps."
        )
