"""Fields, piles and constant lists in numba: views that own no memory, and check every index."""

import math
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from .. import cells
from ..fields import Flag
from ..kinds import Kind
from ..schema import Place, Schema, Slot
from .code import HANDLE, I32, I64, Code, Value
from .items import check_fits, declare, is_tuple, is_whole, known_position, number_at, type_of, word_of

CELLS, PLAN = types.CPointer(types.int32), types.CPointer(types.int64)


def as_handle(kind: type) -> Any:
    register_model(kind)(lambda manager, own: models.PrimitiveModel(manager, own, HANDLE))
    return kind


class View(types.IterableType):
    dtype: Any
    counts_back = True  # Whether -1 is the last place.

    @property
    def iterator_type(self) -> Any:
        return ViewIterator(self)

    def length(self, code: Code, view: Value) -> Value:
        raise NotImplementedError

    def item(self, code: Code, view: Value, index: Value) -> Value:
        raise NotImplementedError

    def snapshot(self, code: Code, view: Value) -> Value:
        """What a loop goes through."""
        return view

    def in_snapshot(self, code: Code, snapshot: Value, index: Value) -> Value:
        return self.item(code, snapshot, index)

    def index(self, code: Code, view: Value, given: Any, value: Value) -> Value:
        index, length = code.cast(value, given), code.number(self.length(code, view))
        if self.counts_back:
            index = code.select(code.compare(index, "<", 0), code.add(index, length), index)
        code.require(code.is_below(index, length))
        return index


@as_handle
class FieldView(View):
    counts_back = False

    def __init__(self, slot: Slot, shape: tuple[int, ...]) -> None:
        self.slot, self.shape, self.dtype = slot, shape, field_type(slot, shape[1:])
        kinds = [each.digest for each in (slot.cell.values, slot.drawn) if each]
        super().__init__(f"{slot.name}{[*shape, slot.least, slot.most, *kinds, str(self.dtype)]}")

    def length(self, code: Code, view: Value) -> Value:
        return self.shape[0]

    def item(self, code: Code, view: Value, index: Value) -> Value:
        return read(code, self.slot, self.shape[1:], self.pointer(code, view, index))

    def pointer(self, code: Code, view: Value, index: Value) -> Value:
        return code.pointer(view, code.add(0, index, math.prod(self.shape[1:])))


def field_type(slot: Slot, shape: tuple[int, ...]) -> Any:
    if shape:
        return FieldView(slot, shape)
    if values := slot.cell.values:
        return types.Optional(type_of(values)) if slot.least < 0 else type_of(values)
    return types.boolean if type(slot.cell) is Flag else types.int64


def read(code: Code, slot: Slot, shape: tuple[int, ...], pointer: Value) -> Value:
    if shape:
        return code.handle(pointer)
    value, values = code.load(pointer), slot.cell.values
    if not values:
        return code.compare(value, "!=", 0) if type(slot.cell) is Flag else value
    is_some = code.compare(value, ">=", 0)
    number = number_at(code, values, code.select(is_some, value, 0))
    if slot.least == 0:
        return number
    optional = code.context.make_helper(code.builder, field_type(slot, ()))
    optional.data, optional.valid = number, is_some
    return optional._getvalue()


def check_writable(slot: Slot, given: Any) -> None:
    inner = given.type if isinstance(given, types.Optional) else given
    if slot.cell.values and given != types.none:
        check_fits(slot.cell.values, given)
    elif not (is_whole(inner) or (slot.cell.values and slot.least < 0)):
        raise TypingError(f"{slot.name} holds a whole number or a flag, not {given}.")


def write(code: Code, slot: Slot, pointer: Value, given: Any, value: Value) -> None:
    if not (values := slot.cell.values):
        number = code.cast(value, given)
        code.require(code.is_below(code.add(number, -slot.least), slot.most - slot.least + 1))
    elif given == types.none:
        number = I64(-1)
    elif isinstance(given, types.Optional) and slot.least < 0:
        optional = code.context.make_helper(code.builder, given, value)
        with code.builder.if_else(cgutils.as_bool_bit(code.builder, optional.valid)) as (some, none):
            with some:
                write(code, slot, pointer, given.type, optional.data)
            with none:
                write(code, slot, pointer, types.none, None)
        return
    else:
        number = known_position(code, values, given, value)
    code.builder.store(code.builder.trunc(number, I32), pointer)


@as_handle
class PileView(View):
    """All piles of a deck have one type. The handle holds the state, and the pile's number."""

    def __init__(self, schema: Schema, place: Place) -> None:
        self.schema, self.deck, self.plan, self.dtype = schema, place.deck, place.plan, type_of(place.deck)
        super().__init__(
            f"zone_{word_tag(place.plan.tolist(), place.deck.digest, schema.moves.digest, schema.num_seats)}"
        )

    def bounds(self, code: Code, view: Value) -> tuple[Value, Value]:
        ends, pile = int(self.plan[cells.FIRST]), code.second(view)
        first, end = ends + int(self.plan[cells.PILES]), code.pointer(view, code.add(ends, pile))
        low = code.select(code.compare(pile, "==", 0), 0, code.load(end, -1))
        return code.add(first, low), code.add(first, code.load(end))

    def length(self, code: Code, view: Value) -> Value:
        low, high = self.bounds(code, view)
        return code.add(high, low, -1)

    def item(self, code: Code, view: Value, index: Value) -> Value:
        return self.in_snapshot(code, code.handle(code.pointer(view, self.bounds(code, view)[0])), index)

    def snapshot(self, code: Code, view: Value) -> Value:
        """The loop may move the cards."""
        copy = cgutils.alloca_once(code.builder, I32, size=int(self.plan[cells.TOTAL]))
        first = code.pointer(view, self.bounds(code, view)[0])
        cgutils.raw_memcpy(code.builder, copy, first, self.length(code, view), 4)
        return code.handle(copy)

    def in_snapshot(self, code: Code, snapshot: Value, index: Value) -> Value:
        return code.builder.and_(code.load(code.pointer(snapshot), index), I64(cells.CARD))


@as_handle
class PilesView(View):
    counts_back = False

    def __init__(self, schema: Schema, place: Place, shape: tuple[int, ...]) -> None:
        self.shape, self.dtype = shape, zone_type(schema, place, shape[1:])
        super().__init__(f"{shape[0]} of {self.dtype}")

    def length(self, code: Code, view: Value) -> Value:
        return self.shape[0]

    def item(self, code: Code, view: Value, index: Value) -> Value:
        return code.handle(code.pointer(view), code.add(code.second(view), index, math.prod(self.shape[1:])))


def zone_type(schema: Schema, place: Place, shape: tuple[int, ...]) -> View:
    return PilesView(schema, place, shape) if shape else PileView(schema, place)


@as_handle
class KindView(View):
    """A deck, or a game's moves."""

    def __init__(self, kind: Kind) -> None:
        self.kind, self.dtype = kind, type_of(kind)
        super().__init__(f"all_{kind.digest}")

    def length(self, code: Code, view: Value) -> Value:
        return len(self.kind)

    def item(self, code: Code, view: Value, index: Value) -> Value:
        return number_at(code, self.kind, index)

    def index(self, code: Code, view: Value, given: Any, value: Value) -> Value:
        return known_position(code, self.kind, given, value)


@as_handle
class ViewIterator(types.SimpleIteratorType):
    """The handle points to the snapshot and the next index, and holds the length."""

    def __init__(self, view: View) -> None:
        self.view = view
        super().__init__(f"iter({view})", view.dtype)


@lower_builtin("getiter", View)
def _iterate(context: Any, builder: Any, signature: Any, values: Any) -> Value:
    code, view, state = (
        Code(context, builder),
        signature.args[0],
        cgutils.alloca_once(builder, HANDLE, size=2),
    )
    builder.store(view.snapshot(code, values[0]), state)
    builder.store(code.handle(), code.at(state, 1))
    return code.handle(state, view.length(code, values[0]))


@lower_builtin("iternext", ViewIterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    code = Code(context, builder)
    snapshot, counter = (code.pointer(values[0], offset, HANDLE) for offset in (0, 1))
    index = code.second(builder.load(counter))
    result.set_valid(is_valid := code.compare(index, "<", code.second(values[0])))
    with builder.if_then(is_valid):
        result.yield_(signature.args[0].view.in_snapshot(code, builder.load(snapshot), index))
        builder.store(code.handle(None, code.add(index, 1)), counter)


def word_tag(*things: Any) -> str:
    return f"{word_of(repr(things)):x}"


def indexed(view: Any, index: Any) -> tuple[Any, Any]:
    """The type and the code of view[index], where a tuple is an index for each axis."""
    if isinstance(view, KindView):
        check_fits(view.kind, index)
    elif is_tuple(index):
        steps = []
        for each in index:
            steps.append(step := indexed(view, each))
            view = step[0]

        def emit(code: Code, value: Value, indices: Value) -> Value:
            for place, (_, step) in enumerate(steps):
                value = step(code, value, code.builder.extract_value(indices, place))
            return value

        return view, emit
    elif not (
        isinstance(view, View) and is_whole(index.type if isinstance(index, types.Optional) else index)
    ):
        raise TypingError(f"{view} cannot be indexed by {index}.")
    return view.dtype, lambda code, value, at: view.item(code, value, view.index(code, value, index, at))


declare(len, View)(lambda view: (types.int64, lambda code, value: code.number(view.length(code, value))))
declare(bool, View)(
    lambda view: (types.boolean, lambda code, value: code.compare(view.length(code, value), "!=", 0))
)
