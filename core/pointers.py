"""Raw addresses in numba. A search makes millions of tiny calls, and arrays would cost more than the work.

Nothing here checks a bound, and whoever hands out an address must keep its array alive.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

# The one kind of C function that `call_at` calls: six int64 in, and one out.
SIGNATURE = types.int64(*[types.int64] * 6)
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 6)


def reader(dtype: Any) -> Any:
    """A function from an address to the record that is there or, for numbers, to a pointer to them."""
    own = from_dtype(np.dtype(dtype))
    kind = own if isinstance(own, types.Record) else types.CPointer(own)

    def typed(typing: Any, address: Any) -> Any:
        def emit(target: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], target.get_value_type(kind))

        return kind(types.int64), emit

    return intrinsic(typed)


uint8s, int32s, int64s, uint64s = map(reader, ("u1", "i4", "i8", "u8"))
float32s, float64s = map(reader, ("f4", "f8"))


def _call_at(typing: Any, address: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 6)
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), values[1:])

    return types.int64(*[types.int64] * 7), emit


def _copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte = ir.IntType(8).as_pointer()
        function = builder.module.declare_intrinsic("llvm.memcpy", [byte, byte, ir.IntType(64)])
        ends = [builder.inttoptr(each, byte) for each in values[:2]]
        builder.call(function, [*ends, values[2], ir.IntType(1)(0)])

    return types.none(types.int64, types.int64, types.int64), emit


call_at: Any = intrinsic(_call_at)
copy_bytes: Any = intrinsic(_copy_bytes)  # (to, from, count)


def address_of(thing: Any) -> int:
    """Of an array's data, or of a `CALLBACK`."""
    if isinstance(thing, np.ndarray):
        return thing.ctypes.data
    return ctypes.cast(thing, ctypes.c_void_p).value or 0


def record_of(dtype: np.dtype, **fields: Any) -> Any:
    """An array of one record. A field that is given an array gets its address."""
    record = np.zeros(1, dtype)
    for name, value in fields.items():
        record[name] = address_of(value) if isinstance(value, np.ndarray) else value
    return record


def fields(**names_by_type: str) -> np.dtype:
    """A record's type, as in fields(i8="depth nodes", f8="value")."""
    return np.dtype([(name, kind) for kind, names in names_by_type.items() for name in names.split()], True)
