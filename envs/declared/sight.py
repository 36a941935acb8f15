"""Decides what a seat is shown of each field and zone, and what only a critic is.

Stored bots depend on every choice here: a change needs a new version of the encoding beside this one.
"""

from collections.abc import Sequence

import numpy as np

from ...core.layout import CARD, FEW_VALUES, SEAT, Axis, role_of
from .cells import TURN, VIEWERS, about
from .encoder import ALL, FLAT, KNOWN, PLACE, SIZE, SUM, TALLY, UNKNOWN, Code, Encoder, levels
from .fields import EVERYONE, Grid, Seat
from .kinds import Part
from .schema import Place, Schema, Slot
from .survey import Survey

_SMALL_PILE = 6  # Each card of a pile that holds no more is shown in its place.
_MOST_PLANES = 32  # A grid's count with more values is spelt in levels.


class Sight:
    """For a `critic`: just what the seat is not shown."""

    def __init__(self, schema: Schema, survey: Survey, critic: bool = False) -> None:
        self._schema, self._survey, self._critic = schema, survey, critic
        self._seats = range(schema.num_seats)
        self._seat_code = Code(Axis(SEAT, _counted(schema.num_seats)))
        self.encoder = Encoder(schema.name, schema.num_seats)
        self.compared: dict[str, list[str]] = {}  # By stock: the blocks with which to compare a move's card.
        for slot in schema.slots.values():
            self._add_field(slot)
        for stock in schema.decks:
            self._add_deck(stock)
        if not critic:
            own = self.encoder.add("(seat)", [], Code(Axis("(seat)", self._seat_code.axis.labels)))
            mover = self.encoder.add("(mover)", [], self._seat_code) if len(self._seats) > 1 else None
            for seat in self._seats:
                self.encoder.start_at(seat, int(own), seat + 1)
                if mover is not None:
                    self.encoder.read_cell(seat, int(mover), TURN, 1, is_seat=True)
        self.encoder.finish()

    def _owner(self, per: str | None, seat: int, step: int) -> int:
        if per == "team":
            return (self._schema.team_of[seat] + step) % len(self._schema.teams)
        return (seat + step) % len(self._seats) if per else 0

    def _steps(self, per: str | None, viewers: Sequence[int], seen: bool) -> list[int]:
        """The owners, counted from the viewer, that some viewer sees, or does not."""
        return [
            step
            for step in range(len(viewers))
            if any(bool(viewers[self._owner(per, seat, step)] >> seat & 1) == seen for seat in self._seats)
        ]

    def _add_field(self, slot: Slot) -> None:
        field, per = slot.declared, slot.declared.per
        if not (steps := self._steps(per, slot.viewers, not self._critic)):
            return
        axes = [Axis(name, kind.names) for name, kind in field.axes]
        is_grid = isinstance(field, Grid) and not self._critic
        part = "grid_{}x{}".format(*slot.shape[-2:]) if is_grid else FLAT
        code, shift = self._code(slot)
        owners = [Axis(per, tuple(map(str, steps)))] if per else []
        values = self.encoder.add(slot.name, owners + axes, code, part).reshape(len(steps), -1)
        cells = slot.first + np.arange(slot.size).reshape(
            len(slot.viewers), *(len(each.labels) for each in axes)
        )
        by_seat = [at for at, each in enumerate(axes) if is_by_seat(each.name, each.labels, len(self._seats))]
        for seat in self._seats:
            for own, step in zip(values, steps, strict=True):
                owner = self._owner(per, seat, step)
                if self._critic or slot.viewers[owner] >> seat & 1:
                    turned = np.roll(cells[owner], -seat, by_seat) if by_seat else cells[owner]
                    for value, cell in zip(own, np.ravel(turned), strict=True):
                        self.encoder.read_cell(seat, value, cell, shift, isinstance(slot.cell, Seat))

    def _code(self, slot: Slot) -> tuple[Code, int]:
        """And what to add to a cell for it."""
        if isinstance(slot.cell, Seat):
            return self._seat_code, 1
        if slot.cell.values:
            return Code(Axis(slot.name, slot.cell.values.names)), 1
        if isinstance(slot.declared, Grid) and 1 < slot.most - slot.least <= _MOST_PLANES:
            return Code(Axis("(count)", tuple(map(str, range(slot.least + 1, slot.most + 1))))), -slot.least
        return levels(slot.least, slot.most, _width(slot.size)), -slot.least

    def _add_deck(self, stock: Place) -> None:
        places = [each for each in self._schema.places.values() if each.plan is stock.plan]
        self.compared[stock.name] = []
        for place in places:
            self._add_zone(place, self.compared[stock.name])
        hidden = [each for each in places if each.declared.seen_by != EVERYONE]
        if not self._critic and any(self._survey.largest[each.name] for each in hidden):
            piles = np.array([[[pile for each in hidden for pile in each.piles]]] * len(self._seats))
            unseen = _Piles(
                self.encoder, f"(unseen {stock.name})", stock, [], piles, UNKNOWN, sum(stock.deck.copies)
            )
            self.compared[stock.name].append(unseen.add_cards())
            unseen.add_tallies(every_part=True)

    def _add_zone(self, place: Place, compared: list[str]) -> None:
        zone, largest = place.declared, self._survey.largest[place.name]
        viewers = [int(about(place.plan, pile, VIEWERS)) for pile in place.piles[:: zone.piles or 1]]
        is_small, hidden = 0 < (zone.size or largest) <= _SMALL_PILE, self._steps(zone.per, viewers, False)
        if self._critic:
            if hidden and largest:
                piles = self._piles(place, place.name, hidden, ALL)
                piles.add_cards()
                piles.add_tallies(every_part=zone.per is not None)
                piles.add_places([-1] * zone.ordered)
            return
        if largest or zone.seen_by == EVERYONE:
            self._piles(place, place.name, range(len(viewers)), ALL).add_sizes()
        if hidden and place.name in self._survey.half_known:
            piles = self._piles(place, f"{place.name} (known)", hidden, KNOWN)
            piles.add_cards()
            piles.add_places([-1] * zone.ordered)
        if not (seen := self._steps(zone.per, viewers, True)):
            return
        piles, is_private = self._piles(place, place.name, seen, KNOWN), zone.seen_by != EVERYONE
        sets = self._schema.moves.sets
        if is_small and (zone.ordered or piles.most == 1) and place is not self._schema.hand:
            count = zone.size or largest
            piles.add_places([*range(count), *[-1] * (count > 1)])
            compared.append(piles.merged().add_cards())
            return
        name = piles.add_cards(sets.among if sets and place is self._schema.hand else 0)
        compared += [name] * ((is_private or is_small) and piles.count == 1)
        piles.add_tallies(every_part=is_private or (piles.count == 1 and is_small))
        piles.add_places([-1] * zone.ordered)

    def _piles(self, place: Place, name: str, steps: Sequence[int], which: int) -> "_Piles":
        zone, each = place.declared, place.declared.piles or 1
        axes = [Axis(zone.per, tuple(map(str, steps)))] if zone.per else []
        axes += [Axis("pile", _counted(each))] * bool(zone.piles)
        owners = np.array([[self._owner(zone.per, seat, step) for step in steps] for seat in self._seats])
        piles = (place.first + each * owners[:, :, None] + np.arange(each)).reshape(len(owners), -1, 1)
        return _Piles(self.encoder, name, place, axes, piles, which, zone.size or sum(place.deck.copies))


class _Piles:
    """Shows some piles. `piles` (S, N, K) has, for each viewer, N groups of K piles that are shown as one."""

    def __init__(
        self,
        encoder: Encoder,
        name: str,
        place: Place,
        axes: list[Axis],
        piles: np.ndarray,
        which: int,
        most: int,
    ) -> None:
        self._encoder, self._name, self._place, self._axes = encoder, name, place, axes
        self._piles, self._which, self.most, self.count = piles, which, most, piles.shape[1]
        self._deck, self._copies = place.deck, np.array(place.deck.copies)
        self._itself = Part(place.deck, np.arange(len(place.deck)))

    def merged(self) -> "_Piles":
        piles = self._piles.reshape(len(self._piles), 1, -1)
        return _Piles(self._encoder, self._name, self._place, [], piles, self._which, self.most * self.count)

    def add_sizes(self) -> None:
        self._add(f"{self._name} size", [], levels(0, self.most, _width(self.count)), SIZE, [])

    def add_cards(self, exact: int = 0) -> str:
        """Up to `exact` copies of a card get a level each."""
        self._add_tally(self._name, CARD, self._itself, exact)
        return self._name

    def add_tallies(self, every_part: bool) -> None:
        for name, part in self._deck.parts.items():
            if len(part.kind) < len(self._deck) and (every_part or len(part.kind) <= FEW_VALUES):
                self._add_tally(f"{self._name} by {name}", name, part, 0 if every_part else -4)
            if not part.kind.is_named and part.kind.numbers != tuple(range(len(part.kind))):
                self._add_sum(name, part)

    def add_places(self, places: Sequence[int]) -> None:
        """A card is shown by its parts, and by itself unless they tell it."""
        parts = dict(self._deck.parts)
        if len({*zip(*(each.index.tolist() for each in parts.values()), strict=True)}) < len(self._deck):
            parts[CARD] = self._itself
        for at in places:
            for name, part in parts.items():
                is_rank = name != CARD and len(part.kind) > FEW_VALUES
                code = Code(Axis(name, part.kind.names), tuple(range(len(part.kind) + 1)) if is_rank else ())
                title = f"{self._name} {'top' if at < 0 else at} {name}{' at least' * is_rank}"
                self._add(title, [], code, PLACE, (part.index + 1).tolist(), at)

    def _add_tally(self, title: str, name: str, part: Part, width: int) -> None:
        """A `width` above 0 is the least number of levels, and one below 0 the most."""
        has = part.index >= 0
        most = min(self.most, int(np.bincount(part.index[has], self._copies[has]).max()))
        usual = _width(2 * self.count * len(part.kind))
        code = levels(0, most, max(usual, width) if width >= 0 else -width)
        self._add(title, [Axis(name, part.kind.names)], code, TALLY, part.index.tolist())

    def _add_sum(self, name: str, part: Part) -> None:
        amounts = np.where(part.index < 0, 0, np.array(part.kind.numbers)[part.index])
        ranked = np.sort(amounts.repeat(self._copies))
        least, most = int(ranked[: self.most].clip(None, 0).sum()), int(ranked[-self.most :].clip(0).sum())
        values = self._add(f"{self._name} total {name}", [], levels(least, most, 12), SUM, amounts.tolist())
        for seat, value in np.ndindex(self._piles.shape[:2]):
            self._encoder.start_at(seat, int(values[value]), -least)

    def _add(
        self, title: str, axes: list[Axis], code: Code, how: int, table: list[int], at: int = 0
    ) -> np.ndarray:
        firsts = self._encoder.add(title, self._axes + axes, code).reshape(self.count, -1)[:, 0]
        for (seat, group, _), pile in np.ndenumerate(self._piles):
            is_seen = about(self._place.plan, pile, VIEWERS) >> seat & 1
            if not (is_seen and self._which == UNKNOWN):
                self._encoder.read_pile(
                    seat, int(firsts[group]), self._place.plan, pile, how, self._which, table, at
                )
        return firsts


def is_by_seat(name: str, labels: Sequence[str], seats: int) -> bool:
    """Whether an axis or a move's part runs over the seats, so that it is counted from the viewer's."""
    return role_of(name, SEAT) is not None and tuple(labels) == _counted(seats)


def _counted(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _width(values: int) -> int:
    """How many levels each of so many counts may have."""
    return 16 if values <= 4 else 12 if values <= 16 else 6 if values <= 40 else 4
