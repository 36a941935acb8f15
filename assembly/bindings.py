"""A config's bindings as a tree of parts, each of which calls a plain constructor."""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gin

from ..core.errors import SparringError, unknown
from . import gin_internals
from .gin_files import MACRO, Bound, Key, Macro, Reference, mapped, parameters
from .validation import validate


class Part:
    """A class or function with its bindings. As in gin, each call makes the parts within it anew."""

    def __init__(self, target: Any, scopes: Sequence[str], arguments: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, target, updated=())
        self.target, self._scopes, self._arguments = target, list(scopes), arguments

    def __call__(self, *positional: Any, **keywords: Any) -> Any:
        known = parameters(self.target)
        given = {*list(known)[: len(positional)], *keywords}
        values = {name: built(value) for name, value in self._arguments.items() if name not in given}
        for name, value in values.items():
            if name in known and _is_ours(self.target, name):
                plain = mapped(value, lambda each: each.target if isinstance(each, Part) else each)
                validate(f"{self.target.__name__}.{name}", plain, known[name].annotation)
        with gin.config_scope(self._scopes) if self._scopes else contextlib.nullcontext():
            return self.target(*positional, **values, **keywords)


@dataclass(frozen=True)
class _Made:
    """Stands for what a part returns: `@Name()`."""

    part: Callable[[], Any]


@dataclass(frozen=True)
class _Constant:
    """A `gin.constant`, which may be any object."""

    name: str
    value: Any

    def __repr__(self) -> str:
        return f"%{self.name}"


def built(value: Any) -> Any:
    def build(leaf: Any) -> Any:
        return leaf.part() if isinstance(leaf, _Made) else leaf.value if isinstance(leaf, _Constant) else leaf

    return mapped(value, build)


class Tree:
    """Follows references from `Run` and `game`. Only a `strict` one insists that all could be built."""

    def __init__(self, bound: Bound, strict: bool) -> None:
        self.texts: dict[str, str] = {}  # Every binding in use, defaults included, as gin would read it.
        self.defaults: dict[str, str] = {}  # Those of them that are at their default.
        self.used: set[Key] = set()
        self._bound, self._strict, self._path = bound, strict, []
        self.run = self._part([], Reference("Run", is_called=True))
        self.game = self._part([], Reference("game", is_called=True))

    def resolved(self, value: Any, scopes: Sequence[str] = ()) -> Any:
        """A bound value, ready for `built`."""

        def resolve(leaf: Any) -> Any:
            if not isinstance(leaf, Reference):
                return leaf
            part = self._part(leaf.scopes or scopes, leaf)
            return _Made(part) if leaf.is_called else part

        return mapped(self._expanded(value), resolve)

    def _part(self, scopes: Sequence[str], reference: Reference) -> Any:
        target, selector, short = gin_internals.find(reference.selector)
        name = "/".join([*scopes, short])
        if name in self._path:
            raise SparringError(f"{name} refers to itself: {' -> '.join([*self._path, name])}.")
        bound, winners = {}, {}
        for depth in range(len(scopes) + 1):  # An inner scope's binding hides an outer one's.
            key = ("/".join(scopes[:depth]), selector)
            bound |= self._bound.get(key, {})
            winners |= {argument: (*key, argument) for argument in self._bound.get(key, {})}
        self.used.update(winners.values())

        values = {}
        for argument, parameter in parameters(target).items():
            is_required = parameter.default is gin.REQUIRED
            if argument in bound or not (is_required or parameter.default is parameter.empty):
                known = gin_internals.lookup(parameter.default)
                values[argument] = Reference(known.short, is_called=False) if known else parameter.default
            elif self._strict and (
                is_required or reference.is_called or parameter.kind == parameter.KEYWORD_ONLY
            ):
                raise SparringError(f"{name}.{argument} has no default: bind it.")
        defaults = _as_text(name, values)
        values |= self._expanded(bound)
        self.texts |= (texts := _as_text(name, values))
        self.defaults |= dict(defaults.items() & texts.items())
        self._path.append(name)
        passed = {key: value for key, value in values.items() if key in bound or isinstance(value, Reference)}
        arguments = self.resolved(passed, scopes)
        self._path.pop()
        return Part(target, scopes, arguments) if arguments or scopes else target

    def _expanded(self, value: Any, depth: int = 0) -> Any:
        return mapped(
            value, lambda leaf: self._value_of(leaf.name, depth) if isinstance(leaf, Macro) else leaf
        )

    def _value_of(self, macro: str, depth: int) -> Any:
        with contextlib.suppress(ValueError):
            if (constant := gin.query_parameter(macro)) is not gin.REQUIRED:
                return _Constant(macro, constant)
        self.used.add((macro, MACRO, "value"))
        macros = {
            scope: bound["value"] for (scope, selector), bound in self._bound.items() if selector == MACRO
        }
        if macro in macros and depth < len(macros):
            return self._expanded(macros[macro], depth + 1)
        if not self._strict:
            return None
        if macro.endswith("REQUIRED"):
            raise SparringError(f"A binding is left as %{macro}: give it a value.")
        raise (
            SparringError(f"%{macro} refers to itself.")
            if macro in macros
            else unknown("macro", macro, macros)
        )


def _is_ours(target: Any, argument: str) -> bool:
    """Whether Sparring declares this parameter. A user's annotations are theirs to mean as they like."""
    owner = target.__init__ if inspect.isclass(target) else target
    if dataclasses.is_dataclass(target):
        declaring = (each for each in inspect.getmro(target) if argument in inspect.get_annotations(each))  # type: ignore[arg-type]
        owner = next(declaring, owner)
    return str(owner.__module__).startswith("sparring.")


def _as_text(owner: str, values: Mapping[str, Any]) -> dict[str, str]:
    return {f"{owner}.{argument}": repr(value) for argument, value in values.items()}
