"""A small writer of LLVM code, and a short way to declare a primitive."""

import functools
import hashlib
import inspect
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.extending import intrinsic

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
HANDLE = ir.LiteralStructType([I8.as_pointer(), I64])  # A pointer and a number: every view is one.
Value = Any


class Code:
    """Numbers are int64, and may be given as Python's."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def number(self, value: Value) -> Value:
        return value if isinstance(value, ir.Value) else I64(int(value))

    def add(self, first: Value, second: Value, times: int = 1) -> Value:
        return self.builder.add(self.number(first), self.builder.mul(self.number(second), I64(times)))

    def compare(self, first: Value, operator: str, second: Value) -> Value:
        return self.builder.icmp_signed(operator, self.number(first), self.number(second))

    def is_below(self, value: Value, bound: Value) -> Value:
        """And not below 0."""
        return self.builder.icmp_unsigned("<", value, self.number(bound))

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        return self.builder.select(condition, self.number(yes), self.number(no))

    def require(self, condition: Value) -> None:
        """The message comes later, from playing the same step in plain Python."""
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            self.context.call_conv.return_user_exc(self.builder, ValueError, None)

    def handle(self, pointer: Value = None, number: Value = 0) -> Value:
        handle = self.builder.insert_value(HANDLE(None), self.number(number), 1)
        if pointer is None:
            return handle
        return self.builder.insert_value(handle, self.builder.bitcast(pointer, I8.as_pointer()), 0)

    def pointer(self, handle: Value, offset: Value = 0, kind: Any = I32) -> Value:
        first = self.builder.bitcast(self.builder.extract_value(handle, 0), kind.as_pointer())
        return self.at(first, offset)

    def second(self, handle: Value) -> Value:
        return self.builder.extract_value(handle, 1)

    def at(self, pointer: Value, offset: Value) -> Value:
        return self.builder.gep(pointer, [self.number(offset)])

    def load(self, pointer: Value, offset: Value = 0) -> Value:
        value = self.builder.load(self.at(pointer, offset))
        return value if value.type == I64 else self.builder.sext(value, I64)

    def table(self, values: Any) -> Value:
        """A pointer to constant int64."""
        data = np.ascontiguousarray(values, np.int64).tobytes() or bytes(8)
        name = f"table.{hashlib.sha256(data).hexdigest()[:20]}"
        if name not in self.builder.module.globals:
            table: Any = cgutils.global_constant(self.builder.module, name, cgutils.make_bytearray(data))
            table.align = 8
        return self.builder.bitcast(self.builder.module.globals[name], I64.as_pointer())

    def look_up(self, values: Any, index: Value) -> Value:
        return self.load(self.table(values), index)

    def find(self, keys: Sequence[int], value: Value) -> Value:
        """A value's place among constant keys, or -1."""
        if list(keys) == list(range(keys[0], keys[0] + len(keys))):
            place = self.builder.sub(value, I64(keys[0]))
            return self.select(self.is_below(place, len(keys)), place, -1)
        builder, before = self.builder, self.builder.block
        after = builder.append_basic_block()
        switch, cases = builder.switch(value, after), [(I64(-1), before)]
        for place, key in enumerate(keys):
            builder.position_at_end(case := builder.append_basic_block())
            builder.branch(after)
            switch.add_case(I64(key), case)
            cases.append((I64(place), case))
        builder.position_at_end(after)
        found = builder.phi(I64)
        for case in cases:
            found.add_incoming(*case)
        return found

    def cast(self, value: Value, given: Any, wanted: Any = types.int64) -> Value:
        return self.context.cast(self.builder, value, given, wanted)

    def borrowed(self, kind: Any, value: Value) -> Value:
        self.context.nrt.incref(self.builder, kind, value)
        return value

    def call(self, function: Any, *arguments: tuple[Any, Value]) -> Value:
        """Calls anything that numba knows, with (type, value) pairs."""
        typing = self.context.typing_context
        callee = typing.resolve_value_type(function)
        signature = typing.resolve_function_type(callee, tuple(kind for kind, _ in arguments), {})
        values = [
            self.cast(value, kind, wanted)
            for (kind, value), wanted in zip(arguments, signature.args, strict=True)
        ]
        return self.context.get_function(callee, signature)(self.builder, values)


def primitive(typer: Callable[..., tuple[Any, Callable[..., Value]]]) -> Any:
    """`typer` takes the arguments' types. It gives the result's, and a function of a `Code` and values."""

    @functools.wraps(typer)
    def define(typing: Any, *kinds: Any) -> Any:
        result, emit = typer(*kinds)

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Value:
            value = emit(Code(context, builder), *values)
            return context.get_dummy_value() if value is None else value

        return result(*kinds), lower

    first = inspect.Parameter("typing", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    define.__signature__ = inspect.Signature([first, *inspect.signature(typer).parameters.values()])  # type: ignore[attr-defined]
    del define.__wrapped__
    return intrinsic(prefer_literal=True)(define)


def calling(function: Any, *kinds: Any) -> tuple[Any, Any]:
    """The type and the code of a call to anything that numba knows."""
    typing = cast(Any, cpu_target).typing_context
    signature = typing.resolve_function_type(typing.resolve_value_type(function), kinds, {})
    if signature is None:
        raise TypingError(f"{function.__name__} does not take {', '.join(map(str, kinds))}.")
    return signature.return_type, lambda code, *values: code.call(function, *zip(kinds, values, strict=False))
