"""The one error that users see, and the checks that raise it."""

import difflib
import importlib
import inspect
import logging
import math
import numbers
import shlex
import sys
from collections.abc import Callable, Hashable, Iterable
from types import ModuleType
from typing import Any, cast

_WARNED: set[Hashable] = set()


class SparringError(Exception):
    """A fault that the user can mend. Commands print its message and no traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message  # gin appends its call stack to str(error), but leaves this alone.


class NotInstalled(SparringError):
    """A package or program is missing. The message says how to install it."""


class RulesError(SparringError):
    """A user's rules failed on one `row` of a batch."""

    row = 0

    def at(self, seed: int, moves: Iterable[str]) -> "RulesError":
        """With the seed and the moves that show it."""
        return RulesError(f"{self.message}\nSeed: {seed}\nMoves: {', '.join(moves) or 'none'}")


def warn_once(key: Hashable, message: str) -> None:
    """Of something that may happen at every step."""
    if key not in _WARNED:
        _WARNED.add(key)
        logging.getLogger("sparring").warning("Warning: %s", message)


def unknown(kind: str, name: object, known: Iterable[str]) -> SparringError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.6)
    if nearest:
        return SparringError(f"Unknown {kind} {name!r}. Did you mean {by_lower[nearest[0]]!r}?")
    return SparringError(f"Unknown {kind} {name!r}. Known: {', '.join(sorted(by_lower.values())) or 'none'}.")


def check_arguments(game: str, arguments: Iterable[str], maker: Callable[..., Any], positional: int) -> None:
    """Requires that `maker` takes these `game.NAME` bindings after its first `positional` parameters."""
    parameters = list(inspect.signature(maker).parameters.values())[positional:]
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        known = [parameter.name for parameter in parameters]
        for argument in sorted(set(arguments).difference(known)):
            raise unknown(f"{game} argument", argument, [*known, "move_limit"])


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> None:
    """Requires a finite number from `low` to `high`."""
    if not (_is_finite(value) and low <= value <= high):
        raise SparringError(f"{name} must be a number {describe_range(low, high)}, not {value!r}.")


def check_positive(name: str, value: Any) -> None:
    """Requires a finite number above zero."""
    if not (_is_finite(value) and value > 0):
        raise SparringError(f"{name} must be a number above 0, not {value!r}.")


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> None:
    """Requires a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise SparringError(f"{name} must be a whole number {describe_range(low, high)}, not {value!r}.")


def check_type(name: str, value: object, kind: type | tuple[type, ...], example: str) -> None:
    """Requires an instance of `kind`; `example` shows one as a binding would spell it."""
    if not isinstance(value, kind):
        raise SparringError(f"{name} must be something like {example}, not {_describe(value)}.")


def _is_finite(value: Any) -> bool:
    return (
        not isinstance(value, bool) and isinstance(value, numbers.Real) and abs(cast(float, value)) < math.inf
    )


def _describe(value: object) -> str:
    return f"@{value.__name__}" if isinstance(value, type) else repr(value)


def describe_range(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"


def import_extra(module: str, extra: str, script: str | None = None) -> ModuleType:
    """Imports a package that one of Sparring's extras brings, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        advice = f"In a clone of Sparring, run: {script}" if script else f"Run: {install_command(extra)}"
        raise NotInstalled(f"{error}. {advice}") from None


def install_command(extra: str) -> str:
    """With this very Python, pip finds Sparring installed and adds only what the extra lists."""
    return f'{shlex.quote(sys.executable)} -m pip install "sparring[{extra}]"'
