"""Says what went wrong in a declared game's rules, and where."""

import contextlib
import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.errors import RulesError, SparringError
from ...core.failures import describe_error
from ..dealing import MOST_COUNTS, NO_DEAL, TOO_MANY_DEALS
from . import calls
from .driver import MOST_CHANCE_STEPS
from .plain import MethodError
from .schema import Schema
from .states import written

_PATIENCE = 3.0  # Seconds for Python to repeat a step that failed in compiled code.
_LIBRARIES = {"sparring", "numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_MOST_SHOWN = 2000  # Characters of a state.
_PROBLEMS = {
    calls.ENDLESS: ("mover", f"gives CHANCE {MOST_CHANCE_STEPS:,} times in a row"),
    calls.NO_MOVE: ("legal_moves", "gives no move, yet the game is not over"),
    calls.OVER_AT_START: ("is_over", "is true before the first move"),
    NO_DEAL: ("could_hold", "allows no deal of the unseen cards"),
    TOO_MANY_DEALS: (
        "could_hold",
        f"allows few deals, and counting them would take more than {MOST_COUNTS:,} steps",
    ),
    calls.TOO_MANY_MOVES: ("move_features", "is asked of more moves than `most_legal_moves`: raise that"),
}


def explained(schema: Schema, cause: BaseException | int, cells: np.ndarray, row: int) -> RulesError:
    """Of an exception or a kernel's code, in the state `cells`."""
    if isinstance(cause, int):
        method, problem = _PROBLEMS[cause]
        cause = MethodError(method if method in schema.methods else "legal_moves_of", problem)
    if isinstance(cause, MethodError):
        detail = f"{schema.where(cause.method)}: {cause}"
    else:
        detail = cause.message if isinstance(cause, SparringError) else f"\n{describe_error(cause)}"
    state = json.dumps(written(schema, cells, None))[:_MOST_SHOWN]
    error = RulesError(f"{schema.name}: {detail}\nState: {state}".replace(": \n", ":\n", 1))
    error.row = row
    return error


@contextlib.contextmanager
def impatiently() -> Iterator[None]:
    """Compiled code gives up on an endless loop. Python must too, and on one of its lines."""
    deadline, before = time.monotonic() + _PATIENCE, sys.gettrace()

    def trace(frame: Any, event: str, argument: Any) -> Any:
        if event == "line" and time.monotonic() > deadline:
            raise TimeoutError(f"A loop goes on for more than {calls.MOST_LOOPS:,} rounds.")
        return trace if _is_users(frame) else None

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def _is_users(frame: Any) -> bool:
    module = frame.f_globals.get("__name__", "").partition(".")[0]
    return module not in _LIBRARIES
