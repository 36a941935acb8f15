"""Cards, moves and names in numba. An item is its number, and a string is a hash of its text."""

import hashlib
import operator
from typing import Any, cast

from numba import types
from numba.core.errors import TypingError
from numba.core.typeconv.castgraph import Conversion
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    models,
    overload_method,
    register_model,
)

from ..kinds import Kind, Mixed, Part
from ..moves import Moves
from .code import I64, Code, Value, primitive


def word_of(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7], "little")


class WordType(types.Hashable):
    def __init__(self) -> None:
        super().__init__("str")


WORD = WordType()


class ItemType(types.Hashable):
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        super().__init__(f"{type(kind).__name__}_{kind.digest}")

    def can_convert_to(self, typingctx: Any, other: Any) -> Any:
        if isinstance(other, ItemType):
            return Conversion.safe if other.kind.names == self.kind.names else None
        conversion = isinstance(other, types.Number | types.Boolean) and typingctx.can_convert(
            types.int64, other
        )
        return max(conversion, Conversion.promote) if conversion else None

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        return Conversion.unsafe if self._may_mean(other) else None

    def unify(self, typingctx: Any, other: Any) -> Any:
        """So that a variable may start as -1, and then hold a card."""
        if isinstance(other, ItemType) and other.kind.names == self.kind.names:
            return max(self, other, key=lambda each: (len(each.kind.parts), each.name))
        if isinstance(self.kind, Mixed) and isinstance(other, types.Integer):
            return types.int64
        return self if self._may_mean(other) else None

    def _may_mean(self, other: Any) -> bool:
        if isinstance(self.kind, Mixed):
            return isinstance(other, WordType)
        return isinstance(other, types.Integer | WordType) or (
            is_tuple(other) and isinstance(self.kind, Moves)
        )


for _type in (WordType, ItemType):
    register_model(_type)(lambda manager, kind: models.PrimitiveModel(manager, kind, I64))


def type_of(kind: Kind) -> Any:
    kind = getattr(kind, "deck", None) or kind
    return ItemType(kind) if kind.has_items else types.int64


def is_tuple(given: Any) -> bool:
    return isinstance(given, types.BaseTuple)


def is_whole(given: Any) -> bool:
    return isinstance(given, types.Integer | types.Boolean | ItemType)


def is_number(given: Any) -> bool:
    """Or may be one, as is the result of a function whose last line is an `if`."""
    inner = given.type if isinstance(given, types.Optional) else given
    return is_whole(inner) or isinstance(inner, types.Float)


def is_named(given: Any) -> bool:
    return given == WORD or (isinstance(given, ItemType) and given.kind.is_named)


def number_at(code: Code, kind: Kind, index: Value) -> Value:
    return index if kind.numbers == tuple(range(len(kind))) else code.look_up(kind.numbers, index)


def check_fits(kind: Kind, given: Any) -> None:
    if isinstance(given, types.Optional):
        given = given.type
    if not (
        is_whole(given) or given == WORD or (isinstance(kind, Moves) and isinstance(given, types.BaseTuple))
    ):
        raise TypingError(f"A card, a move or a name is wanted here, not {given}.")


def position(code: Code, kind: Kind, given: Any, value: Value) -> Value:
    """`Kind.position`, but -1 for a value that it does not have."""
    if isinstance(given, types.Optional):
        return position(code, kind, given.type, code.cast(value, given, given.type))
    if isinstance(given, types.BaseTuple):
        assert isinstance(kind, Moves)
        return _position_of_tuple(code, kind, given, value)
    if isinstance(kind, Mixed) and isinstance(given, ItemType) and given.kind.names == kind.names:
        return value
    if given == WORD:
        return code.find([*map(word_of, kind.names)], value)
    if is_named(given) and kind.is_named and given.kind.names != kind.names:
        places = {name: place for place, name in enumerate(kind.names)}
        own = known_position(code, given.kind, given, value)
        return code.look_up([places.get(name, -1) for name in given.kind.names], own)
    return code.find(kind.numbers, code.cast(value, given))


def known_position(code: Code, kind: Kind, given: Any, value: Value) -> Value:
    index = position(code, kind, given, value)
    code.require(code.compare(index, ">=", 0))
    return index


def part_of(code: Code, item: ItemType, value: Value, part: Part) -> Value:
    index = code.look_up(part.index, known_position(code, item.kind, item, value))
    if part.index.min() < 0:
        code.require(code.compare(index, ">=", 0))
    return number_at(code, part.kind, index)


def _position_of_tuple(code: Code, moves: Moves, given: Any, value: Value) -> Value:
    found = I64(-1)
    for form, table in list(zip(moves.forms, moves.tables, strict=True))[::-1]:
        if len(form.parts) == len(given):
            flat, fits = I64(0), code.compare(0, "==", 0)
            for place, kind in enumerate(form.parts.values()):
                check_fits(kind, given[place])
                index = position(code, kind, given[place], code.builder.extract_value(value, place))
                flat, fits = (
                    code.add(index, flat, len(kind)),
                    code.builder.and_(fits, code.compare(index, ">=", 0)),
                )
            move = code.look_up(table, code.select(fits, flat, 0))
            found = code.select(code.builder.and_(fits, code.compare(move, ">=", 0)), move, found)
    return found


@infer_getattr
class _Parts(AttributeTemplate):
    key = ItemType

    def generic_resolve(self, item: ItemType, name: str) -> Any:
        part = item.kind.parts.get(name)
        return WORD if name == "name" else part and type_of(part.kind)


@lower_getattr_generic(ItemType)
def _get_part(context: Any, builder: Any, item: ItemType, value: Value, name: str) -> Value:
    code = Code(context, builder)
    if name == "name":
        return code.look_up([*map(word_of, item.kind.names)], known_position(code, item.kind, item, value))
    return part_of(code, item, value, item.kind.parts[name])


@lower_cast(ItemType, types.Number)
@lower_cast(ItemType, types.Boolean)
def _to_number(context: Any, builder: Any, given: Any, wanted: Any, value: Value) -> Value:
    if isinstance(given.kind, Mixed):
        value = Code(context, builder).look_up(given.kind.meanings, value)
    return context.cast(builder, value, types.int64, wanted)


@lower_cast(types.Integer, ItemType)
def _from_number(context: Any, builder: Any, given: Any, wanted: Any, value: Value) -> Value:
    return context.cast(builder, value, given, types.int64)


@lower_cast(ItemType, ItemType)
@lower_cast(WordType, ItemType)
@lower_cast(types.BaseTuple, ItemType)
def _to_item(context: Any, builder: Any, given: Any, wanted: ItemType, value: Value) -> Value:
    code = Code(context, builder)
    return number_at(code, wanted.kind, known_position(code, wanted.kind, given, value))


def declare(function: Any, *kinds: Any) -> Any:
    """Makes a builtin take these classes of type. As for `primitive`, the decorated function gives the
    result's type and its code."""

    def register(typer: Any) -> Any:
        class Template(AbstractTemplate):
            def generic(self, given: Any, keywords: Any) -> Any:
                fits = len(given) == len(kinds) and all(map(isinstance, given, kinds))
                return typer(*given)[0](*given) if fits and not keywords else None

        cast(Any, infer_global(function))(Template)
        lower_builtin(function, *kinds)(
            lambda context, builder, signature, values: typer(*signature.args)[1](
                Code(context, builder), *values
            )
        )
        return typer

    return register


declare(bool, ItemType)(
    lambda own: (types.boolean, lambda code, value: code.compare(code.cast(value, own), "!=", 0))
)
declare(operator.eq, WordType, WordType)(
    lambda *_: (types.boolean, lambda code, a, b: code.compare(a, "==", b))
)
# What numba's sets and dicts use. The rules' own == goes through `primitives.equal`.
lower_builtin(operator.eq, ItemType, ItemType)(lambda _, builder, __, both: builder.icmp_signed("==", *both))
declare(int, ItemType)(lambda own: (types.int64, lambda code, value: code.cast(value, own)))
declare(abs, ItemType)(
    lambda own: (types.int64, lambda code, value: code.call(abs, (types.int64, code.cast(value, own))))
)


@primitive
def _hash(given: Any) -> Any:
    return types.int64, lambda code, value: code.builder.and_(value, I64(2**56 - 1))


# As a method: numba's own `hash` takes every type, and would come before one that was declared later.
for _type in (WordType, ItemType):
    overload_method(_type, "__hash__")(lambda given: lambda given: _hash(given))
