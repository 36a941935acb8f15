"""All that Sparring takes from gin's private names. A test fails if they move."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from gin import config as gin_config

from ..core.errors import SparringError, unknown


class Registered(NamedTuple):
    target: Any  # The class or function as it was written.
    selector: str  # Its full name,
    short: str  # and the shortest that is its own.


def find(selector: str) -> Registered:
    try:
        found = gin_config._REGISTRY.get_match(selector)
    except KeyError as error:  # It is ambiguous.
        raise SparringError(str(error.args[0])) from None
    if found is None:
        raise unknown("name", selector, [each.short for each in everything()])
    return _described(found)


def lookup(target: object) -> Registered | None:
    found = gin_config._inverse_lookup(target) if callable(target) and target.__hash__ else None
    return found and _described(found)


def everything() -> list[Registered]:
    return [_described(each) for _, each in list(gin_config._REGISTRY.items())]


@contextlib.contextmanager
def global_bindings_kept() -> Iterator[None]:
    """Puts the program's own bindings back after the block."""
    before = {key: dict(values) for key, values in gin_config._CONFIG.items()}
    try:
        yield
    finally:
        gin_config._CONFIG.clear()
        gin_config._CONFIG.update(before)


def _described(configurable: Any) -> Registered:
    short = gin_config._REGISTRY.minimal_selector(configurable.selector)
    return Registered(configurable.wrapped, configurable.selector, short)
