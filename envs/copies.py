"""Copies of a plain class's object, with the same chance or with fresh."""

import copy
import functools
import gc
import pickle
import random
from types import FunctionType, ModuleType
from typing import Any, Self

import numpy as np

from ..core.stepper import SHARE_SHIFT

_IMMUTABLE = {int, float, bool, str, type(None)}
_SOURCES = (random.Random, np.random.Generator, np.random.RandomState)
_GRAIN = 2.0**-32  # Of the share in a seed.


class Chance(random.Random):
    """Counts its draws, and is copied in one step instead of number by number."""

    draws = 0

    def random(self) -> float:
        self.draws += 1
        return super().random()

    def getrandbits(self, k: int, /) -> int:
        self.draws += 1
        return super().getrandbits(k)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = super().__new__(type(self))
        twin.setstate(self.getstate())
        return twin


class _Stratified(Chance):
    """Reads its first draws off a given share from 0 to 1, as arithmetic decoding does.

    `probability` is that of all its draws so far. It is 0 once one of them was not a choice among a few.
    """

    share = probability = 0.0

    def random(self) -> float:
        rest, known, self.probability = super().random(), self.probability, 0.0
        return min(self.share + rest * _GRAIN / known, 1 - 2**-53) if known else rest

    def getrandbits(self, k: int, /) -> int:
        self.probability = 0.0
        return super().getrandbits(k)

    def _randbelow(self, count: int) -> int:
        """`randint`, `choice`, `shuffle` and their kin all come here."""
        if self.probability < count * _GRAIN * 256:
            return super()._randbelow(count)  # type: ignore[misc]
        choice, self.share = divmod(self.share * count, 1)
        self.draws, self.probability = self.draws + 1, self.probability / count
        return int(choice)


def copy_of(rules: Any) -> Any:
    return rules.copy() if hasattr(rules, "copy") else _deep_copy(rules, {})


def with_fresh_chance(rules: Any, rng: random.Random) -> Any:
    """Of a copy. Its sources of chance are replaced and not reseeded, since the original may share them."""
    attributes = getattr(rules, "__dict__", {})
    own = {name: each for name, each in attributes.items() if isinstance(each, _SOURCES)}
    others = [each for name, each in attributes.items() if name not in own] if attributes else [rules]
    inner = _sources_in(others)
    fresh = {
        id(each): _like(each, rng.getrandbits(32) << 32 | rng.getrandbits(32))
        for each in [*own.values(), *inner]
    }
    if inner:
        return _deep_copy(rules, fresh)
    attributes.update({name: fresh[id(each)] for name, each in own.items()})
    return rules


def redrawn_copy(rules: Any, seed: int) -> Any:
    """A copy with fresh chance, of an object that is known to hold all of it in its own attributes."""
    own = {name: each for name, each in vars(rules).items() if isinstance(each, _SOURCES)}
    fresh: dict[int, Any] = {}
    if own and isinstance(first := next(iter(own.values())), random.Random):
        fresh[id(first)] = stratified = _Stratified(seed)
        stratified.share, stratified.probability = (seed >> SHARE_SHIFT) * _GRAIN, 1.0
    for number, each in enumerate(own.values()):
        fresh[id(each)] = fresh.get(id(each)) or _like(each, (seed + number * 0x9E3779B97F4A7C15) % 2**64)
    twin = rules.copy() if hasattr(rules, "copy") else _deep_copy(rules, fresh)
    vars(twin).update({name: fresh[id(each)] for name, each in own.items()})
    return twin


def probability_of(rules: Any) -> float:
    """Of what a `redrawn_copy` has drawn, or 0 if that is not known."""
    first, *others = [each for each in vars(rules).values() if isinstance(each, _SOURCES)] or [None]
    return first.probability if isinstance(first, _Stratified) and not others else 0.0


def chance_of(rules: Any) -> list[Any]:
    """What changes when a source of chance among its own attributes is drawn from."""
    sources = [each for each in getattr(rules, "__dict__", {}).values() if isinstance(each, _SOURCES)]
    return [
        each.draws
        if isinstance(each, Chance)
        else each.getstate()
        if isinstance(each, random.Random)
        else pickle.dumps(each)
        for each in sources
    ]


def _sources_in(pending: list[Any]) -> list[Any]:
    seen, found = set(), []
    while pending:
        each = pending.pop()
        if type(each) in _IMMUTABLE or id(each) in seen or isinstance(each, type | ModuleType | FunctionType):
            continue
        seen.add(id(each))
        if isinstance(each, _SOURCES):
            found.append(each)
        else:
            pending += gc.get_referents(each)
    return found


def _like(source: Any, seed: int) -> Any:
    if isinstance(source, np.random.Generator):
        return np.random.default_rng(seed)
    return Chance(seed) if isinstance(source, random.Random) else np.random.RandomState(seed >> 32)


def _deep_copy(rules: Any, memo: dict[int, Any]) -> Any:
    # deepcopy walks a list item by item, which is most of a search's time. It skips what the memo has.
    attributes, memo = getattr(rules, "__dict__", {}), dict(memo)
    for each in attributes.values():
        if type(each) is list and _IMMUTABLE.issuperset(map(type, each)):
            memo[id(each)] = each[:]
        elif isinstance(each, Chance) and id(each) not in memo:
            memo[id(each)] = each.__deepcopy__(memo)
    if _is_ordinary(type(rules)) and all(
        type(each) in _IMMUTABLE or id(each) in memo for each in attributes.values()
    ):
        twin = object.__new__(type(rules))
        vars(twin).update({name: memo.get(id(each), each) for name, each in attributes.items()})
        return twin
    return copy.deepcopy(rules, memo)


@functools.lru_cache(maxsize=64)
def _is_ordinary(kind: type) -> bool:
    """Whether its objects are their attributes, and have no way of their own to be copied."""
    hooks = {
        "__new__",
        "__slots__",
        "__deepcopy__",
        "__reduce__",
        "__reduce_ex__",
        "__getstate__",
        "__setstate__",
    }
    return all(hooks.isdisjoint(vars(base)) for base in kind.__mro__[:-1])
