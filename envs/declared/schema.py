"""Reads a class's declarations, and gives each field its cells."""

import hashlib
import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import SparringError, check_arguments, check_count, check_type
from ...core.failures import describe_error
from ..object_game import checked_score_range, most_legal_moves
from . import cells
from .fields import EVERYONE, NOBODY, OTHERS, OWNER, Bag, Cards, Declaration, Field, Flag, Grid, Seat, Zone
from .frozen import frozen
from .kinds import Deck, Kind
from .moves import BINOMIALS, moves_of

MOST_CELLS = 16_384
_NEEDED = ("mover", "is_over", "scores")
_PAIRS = (("legal_moves", "play"), ("legal_moves_of", "play_all"))
_OPTIONAL = ("start", "chance", "could_hold", "redeal", "features", "move_features", "observe", "critic_view")


@dataclass(frozen=True, eq=False)
class Slot:
    """A field's place in the state."""

    name: str
    declared: Field
    cell: Field  # What each entry is: the field itself, or a grid's cell.
    first: int
    shape: tuple[int, ...]  # With the axis of seats or teams first, if it has one.
    least: int
    most: int
    viewers: tuple[int, ...]  # Bits, for each owner, or for the table.

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def kind(self) -> str:
        """Of its entries, as an app or the play page is told."""
        if type(self.cell) is Flag:
            return "flag"
        return "choice" if self.cell.values else "seat" if isinstance(self.cell, Seat) else "count"

    @property
    def drawn(self) -> Kind | None:
        """What a bag gives."""
        return self.declared.axes[0][1] if isinstance(self.declared, Bag) else None


@dataclass(frozen=True, eq=False)
class Place:
    """A zone's piles."""

    name: str
    declared: Zone
    deck: Deck
    plan: np.ndarray  # The deck's, as `cells.py` describes it.
    first: int  # Of its piles.
    shape: tuple[int, ...]  # By seat or team, and then by pile.

    @property
    def piles(self) -> range:
        return range(self.first, self.first + math.prod(self.shape))


class Schema:
    """A rules class with its arguments: its fields' places, its settings, and its first state."""

    def __init__(self, rules: type, arguments: Mapping[str, Any], name: str) -> None:
        self.rules, self.name = rules, name
        attributes = _attributes(rules, arguments, name)
        for needed, example in {"num_seats": "2", "moves": 'Moves("roll", "hold")'}.items():
            if needed not in attributes or isinstance(attributes[needed], Declaration):
                raise SparringError(f"{name} needs an attribute such as `{needed} = {example}`.")
        check_count(f"{name}.num_seats", attributes["num_seats"], high=cells.MOST_SEATS)
        self.num_seats, self.moves = int(attributes["num_seats"]), moves_of(attributes["moves"])
        self.teams = _teams(attributes.get("teams"), self.num_seats, name)
        self.team_of = [
            next(n for n, team in enumerate(self.teams) if s in team) for s in range(self.num_seats)
        ]
        self.everyone = (1 << self.num_seats) - 1
        self.score_range = checked_score_range(name, attributes.get("score_range"))
        self.methods = self._methods(attributes)
        self.most_legal_moves = most_legal_moves(name, attributes.get("most_legal_moves"), len(self.moves))
        self.constants = {
            key: frozen(key, value) for key, value in attributes.items() if not isinstance(value, Declaration)
        } | {"moves": self.moves, "team_of": tuple(self.team_of)}

        self.slots: dict[str, Slot] = {}
        self.places: dict[str, Place] = {}
        self.decks: list[Place] = []  # Each deck's stock.
        self.constrained: Place | None = None  # The stock of the deck that `could_hold` speaks of.
        # Moves that are made at once wait in these cells.
        self._start = [0] * cells.HEADER + [NOBODY] * self.num_seats * ("play_all" in self.methods)
        for key, value in attributes.items():
            if isinstance(value, Cards):
                self._add_cards(key, value, attributes)
            elif isinstance(value, Field):
                self._add_field(key, value)
            elif isinstance(value, Zone):
                raise SparringError(f"{value.where}: the zone {key} belongs inside Cards(DECK, {key}=...).")
        self.start = np.array(self._start, np.int32)
        self._prepare_sets()

    @property
    def digest(self) -> str:
        """Of what each cell means."""
        fields = [
            (s.name, s.first, s.shape, s.least, s.most, s.cell.values and s.cell.values.digest)
            for s in self.slots.values()
        ]
        zones = [(p.name, p.first, p.plan.tolist(), p.deck.digest) for p in self.places.values()]
        return hashlib.sha256(repr((fields, zones, self.num_seats, self.moves.digest)).encode()).hexdigest()[
            :12
        ]

    def where(self, method: str) -> str:
        code = inspect.unwrap(getattr(self.rules, method)).__code__
        return f"{code.co_filename}, line {code.co_firstlineno}"

    def piles(self) -> Iterator[tuple[Place, int]]:
        return ((place, pile) for place in self.places.values() for pile in place.piles)

    def pile_name(self, plan: np.ndarray, pile: int) -> str:
        place = next(each for each, own in self.piles() if each.plan is plan and own == pile)
        return place.name + "".join(f"[{each}]" for each in np.unravel_index(pile - place.first, place.shape))

    @property
    def hidden_slots(self) -> list[Slot]:
        return [slot for slot in self.slots.values() if slot.declared.seen_by != EVERYONE]

    def _methods(self, attributes: Mapping[str, Any]) -> set[str]:
        known = (*_NEEDED, *_PAIRS[0], *_PAIRS[1], *_OPTIONAL, "is_forcing", "render", "read_request")
        if clash := [name for name in (*known, "rng", "team_of", "copy") if name in attributes]:
            raise SparringError(
                f"{self.name} cannot call a field or a setting {clash[0]!r}: that name is taken."
            )
        methods = {name for name in known if callable(getattr(self.rules, name, None))}
        in_use = [pair for pair in _PAIRS if methods.intersection(pair)] or _PAIRS[:1]
        for name in (*_NEEDED, *(name for pair in in_use for name in pair)):
            if name not in methods:
                raise SparringError(f"{self.name} needs the method {name}().")
        return methods

    def _viewers(self, declared: Declaration) -> list[int]:
        owners = {"seat": [(seat,) for seat in range(self.num_seats)], "team": self.teams}.get(
            declared.per or ""
        )
        if declared.seen_by in (EVERYONE, NOBODY):
            return [self.everyone * (declared.seen_by == EVERYONE)] * len(owners or [None])
        assert owners
        if declared.seen_by not in (OWNER, OTHERS):
            owners = [self.teams[self.team_of[seats[0]]] for seats in owners]
        flip = self.everyone * (declared.seen_by == OTHERS)
        return [sum(1 << seat for seat in seats) ^ flip for seats in owners]

    def _add_field(self, name: str, field: Field) -> None:
        viewers, cell = self._viewers(field), field.cell if isinstance(field, Grid) else field
        shape = (*[len(viewers)] * bool(field.per), *(len(kind) for _, kind in field.axes))
        most = self.num_seats - 1 if isinstance(cell, Seat) else cell.most
        self.slots[name] = slot = Slot(
            name, field, cell, len(self._start), shape, cell.least, most, (*viewers,)
        )
        self._make_room(name, field, slot.size)
        self._start += [NOBODY if isinstance(cell, Seat) and shape else cell.start] * slot.size

    def _add_cards(self, name: str, cards: Cards, attributes: Mapping[str, Any]) -> None:
        deck, total, zones = cards.deck, sum(cards.deck.copies), {name: cards, **cards.zones}
        has_hands = any(zone.per == "seat" and zone.seen_by != EVERYONE for zone in zones.values())
        is_constrained = "could_hold" in self.methods and has_hands and not self.constrained
        piles, firsts = [], []
        for zone in zones.values():
            firsts.append(len(piles))
            for owner, viewers in enumerate(self._viewers(zone)):
                is_hand = is_constrained and zone.per == "seat" and zone.seen_by != EVERYONE
                piles += [(viewers, zone.size or total, zone.ordered, owner if is_hand else -1)] * (
                    zone.piles or 1
                )
        plan = np.array([len(self._start), len(piles), total, len(deck), *np.ravel(piles)], np.int64)
        for (key, zone), first in zip(zones.items(), firsts, strict=True):
            if key in self.places or (zone is not cards and (key in attributes or hasattr(self.rules, key))):
                raise SparringError(f"{zone.where}: the zone {key} has the name of something else.")
            shape = (*[len(self._viewers(zone))] * bool(zone.per), *filter(None, [zone.piles]))
            self.places[key] = Place(key, zone, deck, plan, first, shape)
        self.decks.append(self.places[name])
        self.constrained = self.places[name] if is_constrained else self.constrained
        self._make_room(name, cards, len(piles) + total)
        self._start += [total] * len(piles) + np.arange(len(deck)).repeat(deck.copies).tolist()

    def _make_room(self, name: str, declared: Declaration, size: int) -> None:
        if len(self._start) + size > MOST_CELLS:
            raise SparringError(
                f"{declared.where}: with {name}, the state has {len(self._start) + size:,} entries, and the "
                f"limit is {MOST_CELLS:,}."
            )

    def _prepare_sets(self) -> None:
        """`hand` is the zone that sets come from. `set_firsts[k]` is the first move of k cards, or -1."""
        self.hand, self.set_firsts = None, []
        if not (sets := self.moves.sets):
            return
        self.hand = hand = self.places.get(sets.zone)
        if not hand or hand.declared.per != "seat" or hand.declared.ordered or len(hand.shape) > 1:
            raise SparringError(
                f"{self.name}: CardSets needs {sets.zone!r} to be a sorted zone for each seat."
            )
        counts = [int(BINOMIALS[sets.among, size]) * (size in sets.sizes) for size in range(sets.among + 1)]
        self.set_firsts = [sum(counts[:size]) if count else -1 for size, count in enumerate(counts)]


def _attributes(rules: type, arguments: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Those of the class, and those that its `__init__` sets."""
    check_arguments(name, arguments, rules, 0)
    try:
        inspect.signature(rules).bind(**arguments)
    except TypeError as error:
        raise SparringError(
            f"{name}.__init__ takes only the game's arguments ({error}). A game begins in start(self, rng)."
        ) from None
    try:
        own = vars(rules(**arguments))
    except Exception as error:
        raise SparringError(f"{name}.__init__ raises:\n{describe_error(error)}") from None
    inherited = {key: value for base in rules.__mro__[::-1] for key, value in vars(base).items()}
    return {
        key: value
        for key, value in inherited.items()
        if not key.startswith(("__", "_abc_")) and not hasattr(value, "__get__")
    } | own


def _teams(teams: Any, seats: int, name: str) -> list[tuple[int, ...]]:
    if teams is None:
        return [(seat,) for seat in range(seats)]
    check_type(f"{name}.teams", teams, Sequence, "[(0, 2), (1, 3)]")
    members = [seat for team in teams for seat in (team if isinstance(team, Sequence) and team else [None])]
    if len(members) != seats or set(members) != set(range(seats)):
        raise SparringError(f"{name}.teams must hold each seat once, as [(0, 2), (1, 3)] does.")
    return [tuple(team) for team in teams]
