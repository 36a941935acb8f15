"""Gathers all that some methods use: functions, objects and constants. Its digest names the compiled code."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Mapping, Sequence, Set
from types import FunctionType
from typing import Any

import numpy as np

from .. import calls
from ..kinds import Item, Kind
from ..schema import Schema
from .lists import Results
from .loops import without_yields
from .syntax import OURS, Refusal, definition, parameters, statements
from .translate import Translator
from .written_moves import convert_results, convert_written, has_several_shapes

# The methods of `library.py`, which only a first compile imports.
LIBRARY_METHODS = frozenset((
    *("count", "index", "copy", "get", "items", "keys", "values", "fill", "draw", "to_move", "redealt"),
    *("move", "deal", "move_all", "swap", "shuffle", "show", "show_all", "pick"),
    *("setdefault", "most_common", "popleft", "appendleft", "bit_count", "bit_length"),
    *("random", "randrange", "randint", "choice", "sample", "choices"),
))  # fmt: skip
_NATIVE_METHODS = frozenset(name for kind in (list, set, dict, np.ndarray) for name in dir(kind))
_GAME_ROLES = ("legal_moves", "legal_moves_of", *calls.NUMBERS.values())
_RULES_MODULE = __name__.replace("compiler.program", "rules")


class Owner:
    """An object whose attributes compiled code may read. Its methods and properties name functions."""

    def __init__(self, kind: type, constants: Mapping[str, Any]) -> None:
        self.kind, self.constants = kind, dict(constants)
        self.inner: dict[str, Owner] = {}
        self.methods: dict[str, str] = {}
        self.properties: dict[str, str] = {}


class Program:
    def __init__(self, schema: Schema, player: Any = None) -> None:
        self.schema, self._player = schema, player
        self.functions: dict[str, tuple[ast.FunctionDef, str]] = {}  # With their files.
        self.natives: dict[str, Any] = {}
        self.all, self.game = Owner(object, {}), Owner(schema.rules, schema.constants)
        self.owners = [self.all, self.game]
        self._wanted: list[str] = []
        self._pending: list[tuple[str, FunctionType, str | None]] = []
        self._names: dict[Any, str] = {}
        self._objects: dict[int, Owner] = {}
        self._bytecode: list[bytes] = []

    def constant(self, value: Any) -> str:
        name = self._names.setdefault(value if type(value) is str else id(value), f"c{len(self._names)}")
        self.all.constants[name] = value
        self._look_into(self.all, name)
        return f"{OURS}all.{name}"

    def native(self, function: Any) -> str:
        self.natives[
            name := f"{OURS}{getattr(function, '__module__', '')}_{function.__name__}".replace(".", "_")
        ] = function
        return name

    def function(self, function: FunctionType, role: str | None = None) -> str:
        """Its `role` is "static", or its name as a method of the game or the player."""
        if (function, role) not in self._names:
            self._names[function, role] = name = f"f{len(self._names)}"
            self._pending.append((name, function, role))
        return self._names[function, role]

    def inherited(self, owner: type, name: str) -> str:
        order = next((each.kind.__mro__ for each in self.owners if owner in each.kind.__mro__), owner.__mro__)
        found = next(
            (vars(base)[name] for base in order[order.index(owner) + 1 :] if name in vars(base)), None
        )
        if not isinstance(found, FunctionType):
            raise Refusal(f"super().{name}() does not compile.")
        return self.function(found)

    def add(self, node: ast.FunctionDef, file: str) -> str:
        self.functions[name := f"g{len(self.functions)}"] = node, file
        return name

    def wants(self, attribute: str) -> bool:
        if attribute not in self._wanted:
            self._wanted.append(attribute)
            for owner in list(self.owners):
                self._look_into(owner, attribute)
        return (
            attribute in LIBRARY_METHODS
            or attribute not in _NATIVE_METHODS
            or any(attribute in each.methods for each in self.owners)
        )

    def translate(self) -> None:
        while self._pending:
            name, function, role = self._pending.pop(0)
            code = function.__code__
            try:
                node = definition(function)
                without_yields(node)
                self._fit_to_role(node, role)
                if has_several_shapes(moves := self.schema.moves):
                    convert_written(node, moves, self.constant(moves))
                self.functions[name] = Translator(self, function, node).translated(), code.co_filename
            except Refusal as refusal:
                raise Refusal(refusal.reason, refusal.line or code.co_firstlineno, code.co_filename) from None
            self._bytecode.append(code.co_code)  # Its file may have changed since it was imported.

    def digest(self, *more: Any) -> str:
        """Of all that the compiled code depends on. Lines and comments are no part of it."""
        schema = self.schema
        facts = [
            [
                (name, ast.dump(node.args), *map(ast.dump, node.body))
                for name, (node, _) in self.functions.items()
            ],
            [
                (
                    each.methods,
                    each.properties,
                    {name: self.owners.index(inner) for name, inner in each.inner.items()},
                    {
                        k: _described(v)
                        for k, v in each.constants.items()
                        if each is self.all or k in self._wanted
                    },
                )
                for each in self.owners
            ],
            [
                (
                    s.name,
                    type(s.cell).__name__,
                    s.first,
                    s.shape,
                    s.least,
                    s.most,
                    _described([s.cell.values, s.drawn]),
                )
                for s in schema.slots.values()
            ],
            [(p.name, p.first, p.shape, p.plan.tolist(), p.deck.digest) for p in schema.places.values()],
            (
                schema.num_seats,
                schema.moves.digest,
                len(schema.start),
                sorted(schema.methods),
                self._bytecode,
            ),
        ]
        return hashlib.sha256(repr((facts, more)).encode()).hexdigest()[:24]

    def _look_into(self, owner: Owner, name: str) -> None:
        if name in owner.constants:
            if _is_object(value := owner.constants[name]):
                owner.inner[name] = self._owner_of(value)
            return
        found = inspect.getattr_static(owner.kind, name, None)
        if getattr(found, "__module__", None) == _RULES_MODULE:  # `library.py` has those that compile.
            return
        if isinstance(found, property) and isinstance(found.fget, FunctionType):
            owner.properties[name] = self.function(found.fget)
        elif isinstance(function := getattr(found, "__func__", found), FunctionType):
            has_role = (owner is self.game and name in _GAME_ROLES) or (
                owner.kind is type(self._player) and name == "choose"
            )
            role = "static" if isinstance(found, staticmethod) else name if has_role else None
            owner.methods[name] = self.function(function, role)

    def _owner_of(self, value: Any) -> Owner:
        if id(value) not in self._objects:
            shared = {key: each for base in type(value).__mro__[::-1] for key, each in vars(base).items()}
            constants = {
                key: each for key, each in (shared | vars(value)).items() if not hasattr(each, "__get__")
            }
            self._objects[id(value)] = owner = Owner(type(value), constants)
            self.owners.append(owner)
            for name in list(self._wanted):
                self._look_into(owner, name)
        return self._objects[id(value)]

    def _fit_to_role(self, node: ast.FunctionDef, role: str | None) -> None:
        names = [each.arg for each in parameters(node)]
        if role == "static":
            node.args.args.insert(0, ast.arg(f"{OURS}self"))
        elif role in calls.NUMBERS.values():
            Results(node, "$as_number(X)", "[0.0][:0]")
        elif role == "choose" and names[1:]:
            # The player may go on to play in its game, but a set of cards is one of the first hand.
            convert_results(node, "$as_move($first, X, $seat)")
            first = f"$copy_game({names[1]})" if self.schema.hand else names[1]
            node.body[:0] = statements(f"$first = {first}\n$seat = $first.to_move() + 0", node)
        elif role and names:
            Results(node, f"$as_move({names[0]}, X, $seat)", f"$no_moves({names[0]})")
            seat = names[1] if names[1:] else f"{names[0]}.to_move()" if self.schema.hand else "0"
            node.body[:0] = statements(f"$seat = {seat} + 0", node)


def _is_object(value: Any) -> bool:
    """An instance of a class of the user's, other than a record."""
    library = type(value).__module__.partition(".")[0] in sys.stdlib_module_names - {"__main__"}
    is_data = isinstance(value, int | Kind | Sequence | Mapping | Set) or hasattr(
        value, "__dataclass_fields__"
    )
    return hasattr(value, "__dict__") and not (library or is_data)


def _described(value: Any) -> Any:
    if isinstance(value, Item | Kind):
        return (value._kind.digest, int(value)) if isinstance(value, Item) else value.digest
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, int | float | str | range | np.generic | None):
        return repr(value)
    if hasattr(value, "__dataclass_fields__") and not isinstance(value, type):
        return [(name, _described(getattr(value, name))) for name in value.__dataclass_fields__]
    if isinstance(value, Mapping | list | tuple | Set):
        entries = [*map(_described, value.items() if isinstance(value, Mapping) else value)]
        kind = type(value).__name__, getattr(value, "_fields", ())
        return kind, sorted(entries, key=repr) if isinstance(value, Set) else entries
    return type(value).__name__
