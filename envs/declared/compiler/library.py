"""The methods of piles, fields, dicts and chance in numba, and the loops behind some operators."""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import TypingError

from ... import chance
from .. import cells as ops
from ..fields import EVERYONE
from .code import calling, primitive
from .constants import DictView
from .items import WORD, is_number, is_whole
from .objects import ChanceType, GameType, ObjectType, cells_of, copy_game, deal_anew, number_of, plan_of
from .pipeline import jit
from .primitives import (
    LOOPS,
    as_number,
    equal,
    get,
    is_same_game,
    item_at,
    pairs_of,
    position_in,
    put,
    seats_of,
    sets_of,
)
from .sequences import FieldView, PileView, View

_METHODS: dict[str, list[tuple[Any, Any]]] = {}  # By name: each class of owner, and its function.


def _method_of(*owners: Any, name: str | None = None) -> Any:
    def register(function: Any) -> Any:
        compiled = jit(function)
        _METHODS.setdefault(name or function.__name__.strip("_"), []).append((owners, compiled))
        return compiled

    return register


def _loop(function: Any) -> Any:
    LOOPS[function.__name__.strip("_")] = compiled = jit(function)
    return compiled


def method_names() -> set[str]:
    return set(_METHODS)


@primitive
def method(owner: Any, name: Any) -> Any:
    """The function behind owner.name(...), which takes the owner first."""
    ours = [
        function for owners, function in _METHODS.get(name.literal_value, []) if isinstance(owner, owners)
    ]
    if isinstance(owner, ObjectType) and name.literal_value in owner.methods:
        ours = [owner.methods[name.literal_value]]
    if not ours and isinstance(owner, ObjectType | View | ChanceType):
        raise TypingError(f"The method {name.literal_value}() does not compile here.")
    return types.Dispatcher(ours[0] if ours else _numbas_own(name.literal_value)), lambda *_: None


@functools.cache
def _numbas_own(name: str) -> Any:
    exec(
        f"def call_{name}(owner, *arguments): return owner.{name}(*arguments)",
        space := {"__name__": __name__},
    )
    return jit(space[f"call_{name}"])


# Sequences.


@_loop
def _same(first: Any, second: Any) -> bool:
    is_same = len(first) == len(second)
    for index in range(len(first)):
        is_same = is_same and equal(get(first, index), get(second, index))
    return is_same


@_loop
def _contains(value: Any, container: Any) -> bool:
    for each in container:  # noqa: SIM110
        if equal(each, value):
            return True
    return False


@_loop
def _assign(view: Any, values: Any) -> None:
    if len(values) != len(view):
        raise ValueError
    for index, value in enumerate(values):
        put(view, index, value)


@_loop
def _replace(owner: Any, values: Any) -> None:
    owner[:] = values


@_method_of(View, types.List, types.UniTuple)
def _count(sequence: Any, value: Any) -> int:
    count = 0
    for each in sequence:
        count += equal(each, value)
    return count


@_method_of(View, types.List, types.UniTuple)
def _index(sequence: Any, value: Any) -> int:
    for index, each in enumerate(sequence):
        if equal(each, value):
            return index
    raise ValueError


@_method_of(View, name="copy")
def _as_list(view: Any) -> Any:
    return list(view)


@jit
def as_long(values: Any, other: Any) -> Any:
    if len(values) != len(other):
        raise ValueError
    return values


@jit
def no_moves(game: Any) -> Any:
    return [item_at(game.moves, 0)][:0]


@jit
def sort(values: Any, keys: Any, reverse: bool) -> Any:
    """A stable insertion sort, since a game's lists are short. It sorts `keys` too."""
    for last in range(1, len(values)):
        value, key, at = values[last], keys[last], last
        while at and (keys[at - 1] < key if reverse else key < keys[at - 1]):
            values[at], keys[at], at = values[at - 1], keys[at - 1], at - 1
        values[at], keys[at] = value, key
    return values


@jit
def combinations(values: Any, count: int) -> Any:
    found, places = [values[:0]][:0], list(range(count))
    while count <= len(values):
        found.append([values[place] for place in places])
        at = count - 1
        while at >= 0 and places[at] == len(values) - count + at:
            at -= 1
        if at < 0:
            break
        places[at] += 1
        for later in range(at + 1, count):
            places[later] = places[later - 1] + 1
    return found


@jit
def permutations(values: Any, count: int) -> Any:
    orders = [[0][:0]]
    for _ in range(count):
        longer = orders[:0]
        for order in orders:
            for place in range(len(values)):
                if place not in order:
                    longer.append(order.copy())
                    longer[-1].append(place)
        orders = longer
    found = [values[:0]][:0]
    for order in orders:
        found.append([values[place] for place in order])
    return found


@jit
def binomial(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError
    ways = int(k <= n)
    for step in range(min(k, n - k)):
        ways = ways * (n - step) // (step + 1)
    return ways


@_loop
def _vector(values: Any) -> Any:
    # Without the slice, numba takes this for an array comprehension, which no view may be in.
    return np.array([value + 0 for value in values][:])


@_loop
def _matrix(rows: Any) -> Any:
    return np.array([value + 0 for row in rows for value in row][:]).reshape(len(rows), -1)


@jit
def pairwise(values: Any) -> Any:
    return [(values[place - 1], values[place]) for place in range(1, len(values))]


@jit
def columns(rows: Any) -> Any:
    found = rows[:0]
    for place in range(min([len(row) for row in rows]) if rows else 0):
        found.append([row[place] for row in rows])
    return found


@_method_of(types.List)
def _popleft(values: Any) -> Any:
    return values.pop(0)


@_method_of(types.List)
def _appendleft(values: Any, value: Any) -> None:
    values.insert(0, value)


# Dicts, and counting.


@_loop
def _found(table: Any, key: Any) -> Any:
    return table.get(key)


@_method_of(types.DictType)
def _setdefault(table: Any, key: Any, default: Any) -> Any:
    if key not in table:
        put(table, key, default)
    return get(table, key)


@jit
def tally(values: Any) -> Any:
    counts = {}
    for value in values:
        counts[value] = 0
    for value in values:
        counts[value] = get(counts, value) + 1
    return counts


@_method_of(types.DictType)
def _most_common(counts: Any, n: int = 2**62) -> Any:
    return sort(list(counts.items()), list(counts.values()), True)[:n]


@_method_of(types.Integer)
def _bit_count(number: int) -> int:
    count, left = 0, abs(number)
    while left:
        count, left = count + 1, left & left - 1
    return count


@_method_of(types.Integer)
def _bit_length(number: int) -> int:
    count, left = 0, abs(number)
    while left:
        count, left = count + 1, left >> 1
    return count


# Constant dicts.


@_loop
def _look_up(table: Any, key: Any) -> Any:
    for own, value in pairs_of(table):
        if equal(own, key):
            return value
    raise KeyError


@_method_of(DictView, name="get")
def _get_or(table: Any, key: Any, default: Any = None) -> Any:
    for own, value in pairs_of(table):
        if equal(own, key):
            return value
    return default


@_method_of(DictView)
def _items(table: Any) -> Any:
    return pairs_of(table)


@_method_of(DictView)
def _keys(table: Any) -> Any:
    return table


@_method_of(DictView)
def _values(table: Any) -> Any:
    return [value for _, value in pairs_of(table)]


# Fields.


@primitive
def _fill_entry(view: Any, index: Any, value: Any) -> Any:
    return calling(_fill_row if len(view.shape) > 1 else put, view, types.int64, types.unliteral(value))


@_method_of(FieldView)
def _fill(view: Any, value: Any) -> None:
    for index in range(len(view)):
        _fill_entry(view, index, value)


@jit
def _fill_row(view: Any, index: int, value: Any) -> None:
    row = get(view, index)
    for inner in range(len(row)):
        _fill_entry(row, inner, value)


@_method_of(FieldView)
def _draw(bag: Any, rng: Any) -> Any:
    kind = ops.draw_kind(cells_of(bag), cells_of(rng), len(bag))
    if kind < 0:
        raise ValueError
    return item_at(bag, kind)


# Piles.


@jit
def _find(pile: Any, card: Any) -> int:
    at = ops.find(cells_of(pile), plan_of(pile), number_of(pile), position_in(pile, card))
    if at < 0:
        raise ValueError
    return at


@jit
def _transfer(pile: Any, at: int, to: Any, chosen: bool, bottom: bool) -> None:
    if not (
        is_same_game(pile, to)
        and ops.transfer(cells_of(pile), plan_of(pile), number_of(pile), at, number_of(to), chosen, bottom)
    ):
        raise ValueError


@primitive
def _several(cards: Any) -> Any:
    if is_whole(cards) or cards == WORD or isinstance(cards, types.Optional):
        kind = types.UniTuple(types.unliteral(cards), 1)
        return kind, lambda code, card: code.context.make_tuple(code.builder, kind, [card])
    return cards, lambda code, value: code.borrowed(cards, value)


@_method_of(PileView)
def _move(pile: Any, cards: Any, to: Any, bottom: bool = False) -> None:
    for card in _several(cards):
        _transfer(pile, _find(pile, card), to, True, bottom)


@_method_of(PileView)
def _deal(pile: Any, to: Any, count: int = 1) -> None:
    if not 0 <= count <= len(pile):
        raise ValueError
    chosen = not ops.about(plan_of(pile), number_of(pile), ops.ORDERED)
    for _ in range(count):
        _transfer(pile, ops.bounds(cells_of(pile), plan_of(pile), number_of(pile))[1] - 1, to, chosen, False)


@_method_of(PileView)
def _move_all(pile: Any, to: Any) -> None:
    for _ in range(len(pile)):
        _transfer(pile, ops.bounds(cells_of(pile), plan_of(pile), number_of(pile))[0], to, False, False)


@_method_of(PileView)
def _swap(pile: Any, other: Any) -> None:
    if not (
        is_same_game(pile, other)
        and ops.swap(cells_of(pile), plan_of(pile), number_of(pile), number_of(other))
    ):
        raise ValueError


@_method_of(PileView, name="shuffle")
def _shuffle_pile(pile: Any, rng: Any) -> None:
    ops.shuffle(cells_of(pile), plan_of(pile), number_of(pile))


@jit
def _bits(pile: Any, seat: int) -> int:
    if seat != EVERYONE and not 0 <= seat < seats_of(pile):
        raise IndexError
    return (1 << seats_of(pile)) - 1 if seat == EVERYONE else 1 << seat


@_method_of(PileView)
def _show(pile: Any, card: Any, seat: int = EVERYONE) -> None:
    ops.show(cells_of(pile), plan_of(pile), number_of(pile), _find(pile, card), _bits(pile, seat))


@_method_of(PileView)
def _show_all(pile: Any, seat: int = EVERYONE) -> None:
    low, high = ops.bounds(cells_of(pile), plan_of(pile), number_of(pile))
    for cell in range(low, high):
        cells_of(pile)[cell] |= _bits(pile, seat) << ops.KNOWN_SHIFT


@_method_of(PileView)
def _pick(pile: Any, move: Any) -> Any:
    _, moves, among, _, _, places = sets_of(pile)
    bits = places[position_in(moves, move)]
    return [get(pile, place) for place in range(among) if bits >> place & 1]


@_loop
def _set_move(game: Any, cards: Any, seat: int) -> int:
    hand, _, among, firsts, binomials, _ = sets_of(game)
    if not (0 <= seat < seats_of(hand) and len(cards) <= among and firsts[len(cards)] >= 0):
        raise ValueError
    rank = ops.rank_of_set(cells_of(game), plan_of(hand), number_of(hand) + seat, cards, binomials, among)
    if rank < 0:
        raise ValueError
    return firsts[len(cards)] + rank


# The game.


@_method_of(GameType, name="copy")
def _copy_game(game: Any) -> Any:
    return copy_game(game)


@_method_of(GameType)
def to_move(game: Any) -> int:
    mover = method(game, "mover")(game)
    return mover if mover >= 0 else cells_of(game)[ops.TURN]


@_method_of(GameType)
def _redealt(game: Any, seat: int) -> Any:
    twin = copy_game(game)
    for cell in range(4):
        cells_of(twin)[cell] = chance.random_bits(cells_of(game)) >> 1 | 1
    deal_anew(twin, seat)
    return twin


# Chance.


@_method_of(ChanceType)
def _random(rng: Any) -> float:
    return chance.random_share(cells_of(rng))


@_method_of(ChanceType)
def _randrange(rng: Any, start: int, stop: Any = None) -> int:
    if stop is None:
        return chance.random_below(cells_of(rng), start + 0)
    return start + chance.random_below(cells_of(rng), stop - start)


@_method_of(ChanceType)
def _randint(rng: Any, low: int, high: int) -> int:
    return low + chance.random_below(cells_of(rng), high + 1 - low)


@_method_of(ChanceType)
def _choice(rng: Any, options: Any) -> Any:
    return list(options)[chance.random_below(cells_of(rng), len(options))]


@_method_of(ChanceType, name="shuffle")
def _shuffle_list(rng: Any, items: Any) -> None:
    for last in range(len(items)):
        other = chance.random_below(cells_of(rng), last + 1)
        first, second = get(items, other), get(items, last)
        put(items, last, first)
        put(items, other, second)


@_method_of(ChanceType)
def _sample(rng: Any, options: Any, k: int) -> Any:
    left = list(options)
    return [left.pop(chance.random_below(cells_of(rng), len(left))) for _ in range(k)]


@_method_of(ChanceType)
def _choices(rng: Any, options: Any, weights: Any = None, k: int = 1) -> Any:
    listed = list(options)
    shares = [1.0] * len(listed) if weights is None else [each + 0.0 for each in weights]
    for index in range(1, len(shares)):
        shares[index] += shares[index - 1]
    if len(shares) != len(listed) or not shares[-1] > 0:
        raise ValueError
    drawn = listed[:0]
    for _ in range(k):
        index, draw = 0, chance.random_share(cells_of(rng)) * shares[-1]
        while shares[index] <= draw:
            index += 1
        drawn.append(listed[index])
    return drawn


# Answers to the kernels.


@primitive
def write_numbers(out: Any, at: Any, values: Any, end: Any) -> Any:
    """Writes a number, or nested lists of them, as float64. Gives the next place."""
    if is_number(values):
        return calling(_write_one, out, types.int64, types.unliteral(values), types.int64)
    if not isinstance(values, types.Tuple):
        return calling(_write_each, out, types.int64, values, types.int64)
    steps = [calling(write_numbers, out, types.int64, each, types.int64)[1] for each in values]

    def emit(code: Any, pointer: Any, place: Any, given: Any, last: Any) -> Any:
        for index, step in enumerate(steps):
            place = step(code, pointer, place, code.builder.extract_value(given, index), last)
        return place

    return types.int64, emit


@jit
def _write_one(out: Any, at: int, value: Any, end: int) -> int:
    if at >= end or as_number(value) * 0 != 0:  # Only a finite number times 0 is 0.
        raise ValueError
    out[at] = as_number(value)
    return at + 1


@jit
def _write_each(out: Any, at: int, values: Any, end: int) -> int:
    for value in values:
        at = write_numbers(out, at, value, end)
    return at


@primitive
def pointer_to(out: Any, kind: Any) -> Any:
    typed = types.CPointer(getattr(types, kind.literal_value))
    return typed, lambda code, pointer, _: code.builder.bitcast(pointer, code.context.get_value_type(typed))
