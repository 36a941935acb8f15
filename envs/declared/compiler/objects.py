"""The game, its chance and a player in numba."""

from collections.abc import Mapping
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic

from .. import calls
from ..schema import Schema
from .code import I8, I32, I64, Code, Value, calling, primitive
from .constants import constant_type, constant_value
from .sequences import CELLS, PLAN, as_handle, field_type, read, zone_type

MOST_COPIED_BYTES = 1 << 30  # In one call of a method.
# A frame is int64, for one call: the context, the newest copy of the game, and the bytes of all copies.
# Each copy starts with the address of the one before. They are freed together, so no view outlives its game.
_CONTEXT, _NEWEST, _BYTES, _FRAME = range(4)


@as_handle
class ObjectType(types.Type):
    """An object whose attributes are constants. `inner` has the types of those that are objects too."""

    def __init__(self, name: str) -> None:
        self.constants: Mapping[str, Any] = {}
        self.inner: dict[str, ObjectType] = {}
        self.methods: dict[str, Any] = {}
        self.properties: dict[str, Any] = {}
        super().__init__(name)

    def attribute(self, name: str) -> tuple[Any, Any]:
        """Its type, and its code."""
        if name in self.inner:
            return self.inner[name], lambda code, value: code.handle()
        if name in self.properties:
            return calling(self.properties[name], self)
        if name not in self.constants:
            raise TypingError(f"There is no field or setting {name!r}.")
        kind = constant_type([self.constants[name]])
        return kind, lambda code, value: constant_value(code, kind, self.constants[name])


@as_handle
class GameType(ObjectType):
    """The handle points to the state, and holds the frame's address."""

    schema: Schema

    def attribute(self, name: str) -> tuple[Any, Any]:
        if slot := self.schema.slots.get(name):
            return field_type(slot, slot.shape), lambda code, game: read(
                code, slot, slot.shape, code.pointer(game, slot.first)
            )
        if place := self.schema.places.get(name):
            return zone_type(self.schema, place, place.shape), lambda code, game: code.handle(
                code.pointer(game), place.first
            )
        return (CHANCE, lambda code, game: game) if name == "rng" else super().attribute(name)


@as_handle
class ChanceType(types.Type):
    pass


CHANCE = ChanceType("rng")


@infer_getattr
class _Attributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> Any:
        return owner.attribute(name)[0]


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Any, owner: ObjectType, value: Value, name: str) -> Value:
    return owner.attribute(name)[1](Code(context, builder), value)


@lower_constant(ObjectType)
def _lower(context: Any, builder: Any, kind: Any, constant: Any) -> Value:
    return Code(context, builder).handle()


def _frame(code: Code, game: Value) -> Value:
    return code.builder.inttoptr(code.second(game), I64.as_pointer())


def _libc(code: Code, name: str, result: Any, argument: Value) -> Value:
    function = cgutils.get_or_insert_function(
        code.builder.module, ir.FunctionType(result, [argument.type]), name
    )
    return code.builder.call(function, [argument])


@primitive
def open_game(game: Any, state: Any, context: Any) -> Any:
    def emit(code: Code, _: Value, state: Value, context: Value) -> Value:
        frame = cgutils.alloca_once(code.builder, I64, size=_FRAME)
        for entry, value in enumerate([code.builder.ptrtoint(context, I64), I64(0), I64(0)]):
            code.builder.store(value, code.at(frame, entry))
        return code.handle(state, code.builder.ptrtoint(frame, I64))

    return game, emit


@primitive
def close_game(game: Any) -> Any:
    def emit(code: Code, game: Value) -> None:
        builder, frame = code.builder, _frame(code, game)
        with cgutils.for_range(builder, builder.udiv(code.load(frame, _BYTES), I64(size))):
            block = builder.inttoptr(code.load(frame, _NEWEST), I64.as_pointer())
            builder.store(code.load(block), code.at(frame, _NEWEST))
            _libc(code, "free", ir.VoidType(), builder.bitcast(block, I8.as_pointer()))

    size = 8 + game.schema.start.nbytes
    return types.none, emit


@primitive
def copy_game(game: Any) -> Any:
    def emit(code: Code, game: Value) -> Value:
        builder, frame = code.builder, _frame(code, game)
        code.require(code.is_below(total := code.add(code.load(frame, _BYTES), size), MOST_COPIED_BYTES))
        block = builder.bitcast(_libc(code, "malloc", I8.as_pointer(), I64(size)), I64.as_pointer())
        code.require(cgutils.is_not_null(builder, block))
        builder.store(code.load(frame, _NEWEST), block)
        builder.store(builder.ptrtoint(block, I64), code.at(frame, _NEWEST))
        builder.store(total, code.at(frame, _BYTES))
        state = builder.bitcast(code.at(block, 1), I32.as_pointer())
        cgutils.raw_memcpy(builder, state, code.pointer(game), I64(size - 8), 1)
        return code.handle(state, code.second(game))

    size = 8 + game.schema.start.nbytes
    return game, emit


@primitive
def deal_anew(game: Any, seat: Any) -> Any:
    def emit(code: Code, state: Value, value: Value) -> None:
        context = code.builder.inttoptr(code.load(_frame(code, state), _CONTEXT), I64.as_pointer())
        code.require(code.is_below(viewer := code.cast(value, seat), game.schema.num_seats))
        answer = calls.call_at(
            code.builder, code.load(context, calls.DEAL_ANEW), [context, code.pointer(state), viewer]
        )
        code.require(code.compare(answer, "==", 0))

    return types.none, emit


@primitive
def cells_of(view: Any) -> Any:
    """Of a game, its chance or a pile: the state. Of a field: its own cells."""
    return CELLS, lambda code, value: code.pointer(value)


@primitive
def plan_of(pile: Any) -> Any:
    return PLAN, lambda code, value: code.table(pile.plan)


@primitive
def number_of(pile: Any) -> Any:
    return types.int64, lambda code, value: code.second(value)
