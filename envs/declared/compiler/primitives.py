"""What `translate.py` writes in place of Python's operators, so that they mean what they do in `views.py`."""

import operator
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError

from ..moves import BINOMIALS, Moves
from .code import I64, Code, Value, calling, primitive
from .constants import DictView, ListView
from .items import (
    WORD,
    ItemType,
    check_fits,
    is_named,
    is_number,
    is_tuple,
    is_whole,
    known_position,
    number_at,
    part_of,
    position,
    type_of,
    word_of,
)
from .objects import GameType
from .sequences import PLAN, FieldView, KindView, PileView, View, check_writable, indexed, write

# Those that need a loop hand over to a function in `library.py`, which imports this file and fills this in.
LOOPS: dict[str, Any] = {}


def unchanged(kind: Any) -> tuple[Any, Any]:
    return kind, lambda code, value, *_: code.borrowed(kind, value)


def _is_sequence(kind: Any) -> bool:
    return isinstance(kind, View | types.List)


def _equality(first: Any, second: Any) -> Any:
    """The code of first == second."""
    first, second = types.unliteral(first), types.unliteral(second)
    if isinstance(first, types.Optional):
        return _optional(first, _equality(first.type, second), _equality(types.none, second))
    if isinstance(second, types.Optional) or (
        isinstance(second, ItemType) and not isinstance(first, ItemType)
    ):
        swapped = _equality(second, first)
        return lambda code, a, b: swapped(code, b, a)
    if types.none in (first, second):
        return lambda code, a, b: code.compare(int(first == second), "==", 1)
    if isinstance(first, ItemType) and (is_tuple(second) or (is_named(first) and is_named(second))):
        check_fits(first.kind, second)
        if first == second:
            return lambda code, a, b: code.compare(a, "==", b)
        find = position if isinstance(second, ItemType) else known_position  # A misspelt name is a mistake.
        return lambda code, a, b: code.compare(
            known_position(code, first.kind, first, a), "==", find(code, first.kind, second, b)
        )
    if is_whole(first) and is_whole(second):
        return lambda code, a, b: code.compare(code.cast(a, first), "==", code.cast(b, second))
    if is_tuple(first) and is_tuple(second):
        return _tuple_equality(first, second)
    if _is_sequence(first) and _is_sequence(second):
        return calling(LOOPS["same"], first, second)[1]
    result, emit = calling(operator.eq, first, second)
    if result != types.boolean:
        raise TypingError("Arrays are compared entry by entry here: use a loop.")
    return emit


def _optional(kind: Any, if_some: Any, if_none: Any) -> Any:
    """The code of a test whose first argument may be None."""

    def emit(code: Code, value: Value, *others: Value) -> Value:
        optional = code.context.make_helper(code.builder, kind, value)
        result = cgutils.alloca_once(code.builder, cgutils.bool_t)
        with code.builder.if_else(cgutils.as_bool_bit(code.builder, optional.valid)) as (some, none):
            with some:
                code.builder.store(if_some(code, optional.data, *others), result)
            with none:
                code.builder.store(if_none(code, None, *others), result)
        return code.builder.load(result)

    return emit


def _tuple_equality(first: Any, second: Any) -> Any:
    entries = [*map(_equality, first, second)]

    def emit(code: Code, a: Value, b: Value) -> Value:
        result = code.compare(len(first), "==", len(second))
        for place, same in enumerate(entries):
            result = code.builder.and_(
                result, same(code, *(code.builder.extract_value(each, place) for each in (a, b)))
            )
        return result

    return emit


@primitive
def equal(first: Any, second: Any) -> Any:
    return types.boolean, _equality(first, second)


@primitive
def contains(value: Any, container: Any) -> Any:
    if isinstance(container, KindView):
        check_fits(container.kind, value)
        return types.boolean, lambda code, a, b: code.compare(
            position(code, container.kind, value, a), ">=", 0
        )
    if container == WORD:
        raise TypingError("`in` on a string does not compile: use a tuple of names.")
    if _is_sequence(container) or isinstance(container, types.UniTuple | types.Array):
        return calling(LOOPS["contains"], types.unliteral(value), container)
    emit = calling(operator.contains, container, value)[1]
    return types.boolean, lambda code, a, b: emit(code, b, a)


def _as_index(given: Any) -> tuple[Any, Any]:
    inner = given.type if isinstance(given, types.Optional) else given
    if isinstance(inner, ItemType | types.Boolean):
        return types.int64, lambda code, value: code.cast(value, given)
    if not is_tuple(given):
        return unchanged(given)
    entries = [*map(_as_index, cast(Any, given))]
    kind = types.BaseTuple.from_types([own for own, _ in entries])
    return kind, lambda code, value: code.context.make_tuple(
        code.builder,
        kind,
        [emit(code, code.builder.extract_value(value, at)) for at, (_, emit) in enumerate(entries)],
    )


@primitive
def plain(given: Any) -> Any:
    """Items as integers, for numba's own functions."""
    return _as_index(given)


@primitive
def as_array(given: Any) -> Any:
    """Of a list or a view of numbers, which few of numba's NumPy functions take."""
    if _is_sequence(given) and isinstance(given.dtype, ItemType | types.Number):
        return calling(LOOPS["vector"], given)
    if isinstance(given, FieldView) and len(given.shape) == 2 and given.dtype.dtype != types.boolean:
        return calling(LOOPS["matrix"], given)
    return calling(list, given) if isinstance(given, View) else unchanged(given)


@primitive
def get(owner: Any, index: Any) -> Any:
    return _entry_of(owner, index)


def _entry_of(owner: Any, index: Any) -> Any:
    if isinstance(owner, types.Optional):
        result, emit = _entry_of(owner.type, index)
        return result, lambda code, value, at: emit(code, code.cast(value, owner, owner.type), at)
    if isinstance(owner, DictView):
        return calling(LOOPS["look_up"], owner, types.unliteral(index))
    if isinstance(owner, types.DictType):  # numba's own puts the key in its error, which no item can go in.
        found, emit = calling(LOOPS["found"], owner, types.unliteral(index))
        return owner.value_type, lambda code, *both: code.cast(emit(code, *both), found, owner.value_type)
    if isinstance(owner, View):
        return indexed(owner, index)
    if (
        isinstance(index, types.IntegerLiteral)
        and isinstance(owner, ItemType)
        and isinstance(owner.kind, Moves)
    ):
        part = _entry(owner, index.literal_value)
        return type_of(part.kind), lambda code, move, _: part_of(code, owner, move, part)
    if isinstance(index, types.IntegerLiteral) and is_tuple(owner):
        kinds = list(cast(Any, owner))
        if not -len(kinds) <= index.literal_value < len(kinds):
            raise TypingError("A tuple is indexed off its end.")
        at = index.literal_value % len(kinds)
        return kinds[at], lambda code, value, _: code.borrowed(
            kinds[at], code.builder.extract_value(value, at)
        )
    kind, convert = _as_index(types.unliteral(index))
    result, emit = calling(operator.getitem, owner, kind)
    return result, lambda code, value, at: emit(code, value, convert(code, at))


def _entry(move: ItemType, place: int) -> Any:
    assert isinstance(move.kind, Moves)
    if not 0 <= place < len(move.kind.entries):
        raise TypingError(f"No move has an entry {place}.")
    return move.kind.entries[place]


def _assignment(slot: Any, shape: tuple[int, ...], value: Any) -> Any:
    """The code that writes a value at a pointer."""
    if not shape:
        check_writable(slot, value)
        return lambda code, pointer, given: write(code, slot, pointer, value, given)
    if isinstance(value, FieldView):
        raise TypingError(f"{slot.name} cannot be set to a view of a field: copy that with list(...).")
    emit = calling(LOOPS["assign"], FieldView(slot, shape), value)[1]
    return lambda code, pointer, given: emit(code, code.handle(pointer), given)


@primitive
def set_field(game: Any, name: Any, value: Any) -> Any:
    if not (isinstance(game, GameType) and (slot := game.schema.slots.get(name.literal_value))):
        raise TypingError(f"{name.literal_value} is not a declared field, so it cannot be set.")
    emit = _assignment(slot, slot.shape, types.unliteral(value))
    return types.none, lambda code, state, _, given: emit(code, code.pointer(state, slot.first), given)


@primitive
def put(owner: Any, index: Any, value: Any) -> Any:
    value = types.unliteral(value)
    if isinstance(owner, FieldView):
        return types.none, _field_put(owner, index, value)
    if isinstance(owner, View):
        raise TypingError(f"{owner} cannot be changed.")
    held = getattr(owner, "dtype", None)
    if isinstance(owner, types.List) and types.unliteral(held) != value and _loses(held, value):
        raise TypingError(f"A list of {held} would round this {value}: start it as, say, [0.0] * n.")
    if isinstance(owner, types.DictType) and _loses(held := owner.value_type, value):
        raise TypingError(f"A dict of {held} would round this {value}: start its values as, say, 0.0.")
    kind, convert = (
        _as_index(types.unliteral(index)) if not isinstance(owner, types.DictType) else unchanged(index)
    )
    emit = calling(operator.setitem, owner, kind, value)[1]
    return types.none, lambda code, target, at, given: emit(code, target, convert(code, at), given)


def _loses(held: Any, value: Any) -> bool:
    return (is_whole(held) and isinstance(value, types.Float)) or (held == types.boolean and is_whole(value))


def _field_put(view: FieldView, index: Any, value: Any) -> Any:
    indices = list(index) if is_tuple(index) else [index]
    if len(indices) > len(view.shape):
        raise TypingError(f"{view.slot.name} has only {len(view.slot.shape)} axes.")
    indexed(view, index)
    store = _assignment(view.slot, view.shape[len(indices) :], value)

    def emit(code: Code, handle: Value, at: Value, given: Value) -> None:
        for axis, kind in enumerate(indices):
            own = FieldView(view.slot, view.shape[axis:])
            entry = code.builder.extract_value(at, axis) if is_tuple(index) else at
            handle = code.handle(own.pointer(code, handle, own.index(code, handle, kind, entry)))
        store(code, code.pointer(handle), given)

    return emit


@primitive
def put_all(owner: Any, values: Any) -> Any:
    """owner[:] = values"""
    if isinstance(owner, FieldView):
        emit = _assignment(owner.slot, owner.shape, values)
        return types.none, lambda code, view, given: emit(code, code.pointer(view), given)
    return calling(LOOPS["replace"], owner, values)


@primitive
def sliceable(owner: Any) -> Any:
    return calling(list, owner) if isinstance(owner, View) else unchanged(owner)


@primitive
def listed(value: Any) -> Any:
    """A field stays a view, which may be written to."""
    is_copied = isinstance(value, PileView | ListView | KindView | types.RangeType)
    return calling(list, value) if is_copied else unchanged(value)


def _truth(kind: Any) -> Any:
    if isinstance(kind, types.Optional):
        return _optional(kind, _truth(kind.type), _truth(types.none))
    if kind in (types.none, WORD):
        return lambda code, value: code.compare(value if kind == WORD else word_of(""), "!=", word_of(""))
    return calling(bool, kind)[1]


@primitive
def truth(value: Any) -> Any:
    return types.boolean, _truth(types.unliteral(value))


@primitive
def always() -> Any:
    """True, though numba does not know it."""
    return types.boolean, lambda code: code.compare(0, "==", 0)


@primitive
def required(condition: Any) -> Any:
    return types.boolean, lambda code, value: code.require(value) or value


@primitive
def whole(value: Any) -> Any:
    if not is_whole(value.type if isinstance(value, types.Optional) else value):
        raise TypingError(f"A seat is a whole number, not {value}.")
    return types.int64, lambda code, given: code.cast(given, value)


@primitive
def as_number(value: Any) -> Any:
    if not is_number(value):
        return unchanged(value)
    return types.float64, lambda code, given: code.cast(given, value, types.float64)


@primitive
def unpacked(value: Any, count: Any) -> Any:
    return _entries(value, count.literal_value)


@primitive
def spread(value: Any) -> Any:
    """*value, in a call."""
    return _entries(value, None)


def _entries(value: Any, count: int | None) -> Any:
    if not (isinstance(value, ItemType) and isinstance(value.kind, Moves)):
        return unchanged(value)
    moves, length = value.kind, count or len(value.kind.entries)
    parts = [_entry(value, place) for place in range(length)]
    kind = types.BaseTuple.from_types([type_of(part.kind) for part in parts])

    def emit(code: Code, move: Value, *_: Value) -> Value:
        if len(moves.entries) > length:
            beyond = code.look_up(moves.entries[length].index, known_position(code, moves, value, move))
            code.require(code.compare(beyond, "<", 0))
        return code.context.make_tuple(
            code.builder, kind, [part_of(code, value, move, part) for part in parts]
        )

    return kind, emit


@primitive
def position_in(view: Any, value: Any) -> Any:
    """Of a card in a pile's deck, or of anything in its kind."""
    kind = view.deck if isinstance(view, PileView) else view.kind
    check_fits(kind, value)
    return types.int64, lambda code, _, given: known_position(code, kind, types.unliteral(value), given)


@primitive
def item_at(view: Any, index: Any) -> Any:
    """In a kind, or among the things in a bag."""
    if not (kind := view.slot.drawn if isinstance(view, FieldView) else view.kind):
        raise TypingError("Only a Bag can be drawn from.")
    return type_of(kind), lambda code, _, at: number_at(code, kind, code.cast(at, index))


@primitive
def as_move(game: Any, move: Any, seat: Any) -> Any:
    """`PlainRules.position`, as an item."""
    schema, move = game.schema, types.unliteral(move)
    is_listed = _is_sequence(move) or (is_tuple(move) and not len(move))
    if schema.hand and (
        is_listed or (isinstance(move, types.UniTuple) and move.dtype == type_of(schema.hand.deck))
    ):
        find = calling(LOOPS["set_move"], game, move, types.int64)[1]
    else:
        check_fits(schema.moves, move)
        find = lambda code, state, given, _: known_position(code, schema.moves, move, given)  # noqa: E731
    return type_of(schema.moves), lambda code, *values: number_at(code, schema.moves, find(code, *values))


@primitive
def sets_of(owner: Any) -> Any:
    """The hand's first pile, the cards among which a set is chosen, and tables: the first move of each size,
    the binomials, and each move's places as bits."""
    schema = owner.schema
    if not (schema.hand and schema.moves.sets):
        raise TypingError("This game's moves are not CardSets.")
    hand, among = PileView(schema, schema.hand), schema.moves.sets.among
    bits = [sum(1 << place for place in each) for each in schema.moves.places]
    tables = schema.set_firsts, BINOMIALS, bits + [0] * (len(schema.moves) - len(bits))
    kind = types.Tuple([hand, KindView(schema.moves), types.int64, PLAN, PLAN, PLAN])

    def emit(code: Code, value: Value) -> Value:
        entries = [
            code.handle(code.pointer(value), schema.hand.first),
            code.handle(),
            I64(among),
            *map(code.table, tables),
        ]
        return code.context.make_tuple(code.builder, kind, entries)

    return kind, emit


@primitive
def seats_of(pile: Any) -> Any:
    return types.int64, lambda code, _: I64(pile.schema.num_seats)


@primitive
def pairs_of(table: Any) -> Any:
    return ListView(table.stored), lambda code, value: value


@primitive
def is_same_game(first: Any, second: Any) -> Any:
    if first != second:
        raise TypingError("Cards go to one pile of the same deck.")
    return types.boolean, lambda code, a, b: code.builder.icmp_unsigned(
        "==", code.pointer(a), code.pointer(b)
    )
