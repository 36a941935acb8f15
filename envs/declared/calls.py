"""The one C function by which the kernels ask the rules anything, compiled or not:

    int64 ask(int64 question, int32 *cells, int64 argument, void *out, int64 *context)

So each kernel is compiled once, for all games. A negative answer is one of the codes below, or `cells.OVER`.
"""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

(
    START,
    STATUS,  # The mover, or OVER.
    PLAY,  # The argument is a move's position.
    PLAY_ALL,
    DRAW,  # A step of chance.
    LEGAL,  # Writes int32 positions, and answers how many. The argument: a seat that chooses at once, or -1.
    COULD_HOLD,  # Writes a flag for each card, for a seat.
    REDEAL,
    # These write float64 numbers. The argument is a seat, or a move.
    SCORES,
    FEATURES,
    MOVE_FEATURES,
    OBSERVE,
    CRITIC_VIEW,
    CHOOSE,  # Of a player, not of the rules: it answers a move's position.
    IS_FORCING,  # The argument is a move's position.
) = range(15)
NUMBERS = {
    SCORES: "scores",
    FEATURES: "features",
    MOVE_FEATURES: "move_features",
    OBSERVE: "observe",
    CRITIC_VIEW: "critic_view",
}
RAISED, ENDLESS, NO_MOVE, TOO_MANY_MOVES, OVER_AT_START = range(-200, -205, -1)  # `dealing.py` has two more.
MOST_LOOPS = 1_000_000  # Rounds of one `while`, in one call of its function.

# A context is int64: the addresses of `ask` and of `deals.deal_anew`, the numbers of seats, cells, moves
# and decks, whether it has `redeal` and moves made at once, and then where each deck's plan starts in it.
ASK, DEAL_ANEW, SEATS, CELLS, MOVES, DECKS, HAS_REDEAL, AT_ONCE, PLANS = range(9)

_CELLS, _CONTEXT = types.CPointer(types.int32), types.CPointer(types.int64)
SIGNATURE = types.int64(types.int64, _CELLS, types.int64, types.voidptr, _CONTEXT)
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64, ctypes.c_void_p] * 2, ctypes.c_void_p)


def call_at(builder: Any, address: Any, arguments: list[Any]) -> Any:
    function = ir.FunctionType(ir.IntType(64), [each.type for each in arguments])
    return builder.call(builder.inttoptr(address, function.as_pointer()), arguments)


def _call(typing: Any, address: Any, question: Any, cells: Any, argument: Any, out: Any, context: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            target.make_array(kind)(target, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return call_at(builder, arguments[0], arguments[1:])

    return types.int64(types.int64, types.int64, cells, types.int64, out, context), emit


call: Any = intrinsic(_call)
