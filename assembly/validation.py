"""Holds a bound value to its parameter's annotation, and says what would fit."""

import collections.abc
import inspect
import math
import types
from functools import cache
from numbers import Real
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pydantic

from ..core.bounds import Like
from ..core.errors import SparringError, describe_range, unknown

_STRICT = pydantic.ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)


def validate(name: str, value: Any, annotation: Any) -> None:
    """`value` is as its part will get it, but a part that is passed on uncalled is its class or function."""
    options = _options(annotation)
    if any(_fits(value, each) for each in options):
        return
    # Blame the option that the user most likely meant.
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    option = next((each for each in options if _example(each) and not is_number), options[0])
    kind, limits = _unpacked(option)
    if get_origin(kind) is Literal:
        raise unknown(name, value, get_args(kind))
    if get_origin(kind) is collections.abc.Sequence and isinstance(value, list | tuple):
        for item in value:
            validate(f"Each of {name}", item, get_args(kind)[0])
    wanted = f"something like {_example(option) or True}"
    if kind in (int, float):
        low, above, high = (_limit(limits, bound) for bound in ("ge", "gt", "le"))
        wanted = "a whole number" if kind is int else "a number"
        if above is not None:
            wanted += f" above {above}" + ("" if high is None else f" and at most {high}")
        elif low is not None:
            wanted += f" {describe_range(low, math.inf if high is None else high)}"
    raise SparringError(f"{name} must be {wanted}, not {_spelt(value)}.")


def _spelt(value: Any) -> str:
    return f"@{value.__name__}" if inspect.isclass(value) or inspect.isroutine(value) else repr(value)


def _fits(value: Any, option: Any) -> bool:
    try:
        _adapter(option).validate_python((value,))
    except pydantic.ValidationError:
        return False
    kind, _ = _unpacked(option)
    if get_origin(kind) is collections.abc.Sequence:
        return isinstance(value, list | tuple) and all(_fits(each, get_args(kind)[0]) for each in value)
    return get_origin(kind) is not collections.abc.Callable or _is_called_right(value, kind, _example(option))


def _is_called_right(value: Any, kind: Any, example: str) -> bool:
    """gin's brackets are easy to get wrong, and a class is as callable as its instances."""
    if example.endswith("()"):
        return not inspect.isclass(value)
    if not (inspect.isclass(value) or inspect.isroutine(value)):
        return False
    if inspect.isroutine(value) and (arguments := get_args(kind)[0]) is not ...:
        signature = inspect.signature(value)  # A user's function may get its other arguments as bindings.
        is_ours = str(value.__module__).startswith("sparring.")
        try:
            (signature.bind if is_ours else signature.bind_partial)(*arguments)
        except TypeError:
            return False
    return True


@cache
def _adapter(option: Any) -> pydantic.TypeAdapter[Any]:
    alone: Any = types.GenericAlias(tuple, (option,))  # A bare dataclass would take no config.
    return pydantic.TypeAdapter[Any](alone, config=_STRICT)


def _options(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, types.UnionType) else (annotation,)


def _unpacked(option: Any) -> tuple[Any, tuple[Any, ...]]:
    return (get_args(option)[0], get_args(option)[1:]) if get_origin(option) is Annotated else (option, ())


def _example(option: Any) -> str:
    return next((each.example for each in _unpacked(option)[1] if isinstance(each, Like)), "")


def _limit(limits: tuple[Any, ...], bound: str) -> float | None:
    return next((value for each in limits if (value := getattr(each, bound, None)) is not None), None)
