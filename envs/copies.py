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
_PLAIN, _ENDS = {*_IMMUTABLE, list, tuple, dict}, (*_SOURCES, type, ModuleType, FunctionType)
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
    attributes, own = getattr(rules, "__dict__", {}), _own_sources(rules)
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
    """A copy with fresh chance, of an object that is known to hold all of it in its own attributes.

    With the seed 0 it shares the original's, which will do to find out whether a move draws.
    """
    own = _own_sources(rules)
    sources = {id(each): each for each in own.values()}
    for number, (key, each) in enumerate(sources.items() if seed else ()):
        if number == 0 and isinstance(each, random.Random):
            sources[key] = stratified = _Stratified(seed)
            stratified.share, stratified.probability = (seed >> SHARE_SHIFT) * _GRAIN, 1.0
        else:
            sources[key] = _like(each, (seed + number * 0x9E3779B97F4A7C15) % 2**64)
    twin = rules.copy() if hasattr(rules, "copy") else _deep_copy(rules, sources)
    for name, each in own.items():
        vars(twin)[name] = sources[id(each)]
    return twin


def probability_of(rules: Any) -> float:
    """Of what a `redrawn_copy` has drawn, or 0 if that is not known."""
    first, *others = _own_sources(rules).values() or [None]
    return first.probability if isinstance(first, _Stratified) and not others else 0.0


def chance_of(rules: Any) -> list[Any]:
    """What changes when a source of chance among its own attributes is drawn from."""
    return [
        each.draws
        if isinstance(each, Chance)
        else each.getstate()
        if isinstance(each, random.Random)
        else pickle.dumps(each)
        for each in _own_sources(rules).values()
    ]


def _own_sources(rules: Any) -> dict[str, Any]:
    attributes = getattr(rules, "__dict__", {}).items()
    return {
        name: each for name, each in attributes if type(each) not in _PLAIN and isinstance(each, _SOURCES)
    }


def _sources_in(pending: list[Any]) -> list[Any]:
    """What the collector does not track, such as a tuple of numbers, cannot hold one."""
    seen, found = set(), []
    while pending:
        new = {id(each): each for each in filter(gc.is_tracked, pending) if id(each) not in seen}
        seen.update(new)
        found += [each for each in new.values() if isinstance(each, _SOURCES)]
        pending = gc.get_referents(*(each for each in new.values() if not isinstance(each, _ENDS)))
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
