"""What a user declares: fields by kind, and by who sees them."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ...core.errors import SparringError, check_count, check_type
from .kinds import Deck, Kind, kind_of

NOBODY, EVERYONE, CHANCE, OWNER, TEAM, OTHERS = range(-1, -7, -1)
_MOST = 2**31 - 1


class Declaration:
    """There is one for the table, or one for each seat or team."""

    def __init__(self, per_seat: bool, per_team: bool, seen_by: int) -> None:
        check_type("per_seat", per_seat, bool, "True")
        check_type("per_team", per_team, bool, "True")
        if per_seat and per_team:
            raise SparringError("A field is per_seat or per_team, not both.")
        if seen_by not in (EVERYONE, NOBODY, OWNER, TEAM, OTHERS):
            raise SparringError(f"seen_by must be EVERYONE, OWNER, TEAM, OTHERS or NOBODY, not {seen_by!r}.")
        if seen_by in (OWNER, TEAM, OTHERS) and not (per_seat or per_team):
            raise SparringError("Only a field that is per_seat or per_team has an owner to see it.")
        self.per, self.seen_by = "seat" if per_seat else "team" if per_team else None, seen_by
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename == __file__:
            frame = frame.f_back
        self.where = f"{frame.f_code.co_filename}, line {frame.f_lineno}"


class Field(Declaration):
    """An array of whole numbers from `least` to `most`. Its axes are sizes, or are named as in `colour=5`."""

    least, most, start = 0, 1, 0
    values: Kind | None = None  # Of a Choice.

    def __init__(
        self,
        *shape: Any,
        per_seat: bool = False,
        per_team: bool = False,
        seen_by: int = EVERYONE,
        **axes: Any,
    ) -> None:
        super().__init__(per_seat, per_team, seen_by)
        if len(shape) == 1 and isinstance(shape[0], tuple) and all(type(each) is int for each in shape[0]):
            shape = shape[0]
        given = [*(("", size) for size in shape), *axes.items()]
        self.axes = [(name, _axis(name, size)) for name, size in given]


class Flag(Field):
    """True or False. It starts False."""


class Count(Field):
    """A whole number. It starts at `start`: by default 0, or else the nearest number in its range."""

    def __init__(
        self, *shape: Any, most: int | None = None, least: int = 0, start: int | None = None, **more: Any
    ) -> None:
        super().__init__(*shape, **more)
        if most is None:
            raise SparringError("A Count needs its greatest value, as in Count(most=20).")
        check_count("A Count's least", least, low=-_MOST, high=_MOST)
        check_count("A Count's most", most, low=least, high=_MOST)
        self.least, self.most = int(least), int(most)
        self.start = min(max(0, self.least), self.most) if start is None else start
        check_count("A Count's start", self.start, low=self.least, high=self.most)


class Bag(Count):
    """A count for each kind of thing. `draw(rng)` takes one out at random, and gives its kind."""

    def __init__(self, *shape: Any, **more: Any) -> None:
        super().__init__(*shape, **more)
        if len(self.axes) != 1 or self.least:
            raise SparringError("A Bag has one axis and no least, as in Bag(colour=5, most=20, start=20).")


class Choice(Field):
    """One of some names, or a card of a deck. It starts at the first or, if it is `optional`, as None."""

    def __init__(self, values: Any, *shape: Any, optional: bool = False, **more: Any) -> None:
        if any(isinstance(each, str) for each in shape):
            raise SparringError('A Choice takes its names as one list: Choice(["bid", "play"]).')
        super().__init__(*shape, **more)
        self.values = kind_of("A Choice's values", values)
        self.least = self.start = -bool(optional)
        self.most = len(self.values) - 1


class Seat(Field):
    """A seat, or NOBODY. One seat alone starts as 0, and an array of them as NOBODY."""

    least = NOBODY


class Grid(Field):
    """A board of cells, each like `cell`. It is indexed by [row, column], and shown as planes."""

    def __init__(self, rows: int, columns: int, cell: Field, **more: Any) -> None:
        if not isinstance(cell, Field) or cell.axes or cell.per or cell.seen_by != EVERYONE:
            raise SparringError("A Grid's cell is a bare field, as in Grid(6, 7, Seat()).")
        super().__init__(row=rows, column=columns, **more)
        self.cell = cell


class Zone(Declaration):
    """A place for cards, of at most `size`. A hand stays sorted, and other zones keep their order."""

    def __init__(
        self,
        *,
        per_seat: bool = False,
        per_team: bool = False,
        seen_by: int = EVERYONE,
        size: int | None = None,
        ordered: bool | None = None,
        piles: int | None = None,
    ) -> None:
        super().__init__(per_seat, per_team, seen_by)
        for name, value in {"size": size, "piles": piles}.items():
            check_count(f"A Zone's {name}", 1 if value is None else value, high=1024)
        self.size, self.piles = size, piles
        self.ordered = seen_by not in (OWNER, TEAM) if ordered is None else ordered


class Cards(Zone):
    """A deck and its zones, each of which becomes a field. It is itself the stock, where all cards start."""

    def __init__(self, deck: Deck, **zones: Zone) -> None:
        super().__init__(seen_by=NOBODY)
        check_type("The first argument of Cards", deck, Deck, 'Deck(suit="CDSH", rank=range(13))')
        for name, zone in zones.items():
            if type(zone) is not Zone:
                raise SparringError(f"Cards' {name} must be a Zone, as in {name}=Zone(per_seat=True).")
        self.deck, self.zones = deck, zones


def _axis(name: str, size: Any) -> Kind:
    if isinstance(size, bool | Mapping):
        raise SparringError(f"A field has no option {name!r}. It has per_seat, per_team and seen_by.")
    kind = kind_of(f"A field's axis {name}".rstrip(), size)
    if isinstance(size, Sequence) and kind.numbers != tuple(range(len(kind))):
        raise SparringError(f"A field's axis {name} is indexed from 0: give its size, not {size!r:.60}.")
    return kind
