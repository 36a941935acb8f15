"""Finds gin files and reads their bindings, with errors that name the line."""

import contextlib
import inspect
import itertools
import math
import os
import re
import tokenize
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gin import config_parser

from ..core import files
from ..core.errors import SparringError, unknown
from ..core.protocols import Env
from ..core.specs import EnvSpec
from ..core.user_code import import_module
from ..training.run import game_arguments
from . import gin_internals
from .shipped import shipped_configs

Key = tuple[str, str, str]  # Of a binding: its scope, selector and argument.
Bound = dict[tuple[str, str], dict[str, Any]]  # By scope and full selector: each argument's value.
MACRO = "gin.macro"  # The selector of a macro, whose scope is its name.
_MOST_BYTES = 1 << 20
# A binding whose scope starts with one of these holds only for games of that kind.
_CONDITIONS: dict[str, Callable[[Env], bool]] = {
    "if_several_seats": lambda env: env.spec.num_seats > 1,
    "if_hidden": lambda env: env.spec.hidden_information,
    "if_critic_view": lambda env: all(each.critic_view for each in env.spec.encodings),
    "if_pictures": lambda env: bool(_layouts(env.spec) - {"flat", "moves"}),
    "if_declared": lambda env: env.spec.encoding().layout is not None,
    "if_large": lambda env: sum(math.prod(each.shape) for each in env.spec.encoding().inputs.values()) >= 256,
    "if_few_moves": lambda env: bool((layout := env.spec.encoding().layout) and layout.has_few_moves),
    "if_move_features": lambda env: "moves" in _layouts(env.spec),
    "if_chance": lambda env: bool(env.game and env.game.has_chance()),
}


@dataclass(frozen=True)
class Reference:
    """`@scope/Name` or, if it `is_called`, `@scope/Name()`."""

    text: str
    is_called: bool

    @property
    def scopes(self) -> list[str]:
        return self.text.split("/")[:-1]

    @property
    def selector(self) -> str:
        return self.text.rpartition("/")[2]

    def __repr__(self) -> str:
        return f"@{self.text}{'()' * self.is_called}"


@dataclass(frozen=True)
class Macro:
    """`%NAME`."""

    name: str

    def __repr__(self) -> str:
        return f"%{self.name}"


def _layouts(game: EnvSpec) -> set[str]:
    return {part.layout for part in game.encoding().observation.values()}


def mapped(value: Any, function: Callable[[Any], Any]) -> Any:
    """Applies a function to all within nested lists, tuples and dicts."""
    if type(value) is dict:
        return {key: mapped(item, function) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(mapped(item, function) for item in value)
    return function(value)


def find_config(name: str, beside: Path = Path()) -> Path:
    """A .gin file by its path from `beside`, or a shipped config by its name."""
    path, shipped = beside / files.user_path(name), shipped_configs()
    short = name.strip().lower().removesuffix(".gin")
    if path.is_file() and (path.suffix or short not in shipped):
        return path
    if short in shipped:
        return shipped[short]
    if path.suffix.lower() == ".gin" and not path.is_file():
        raise SparringError(f"The gin file {path} does not exist.")
    raise unknown("config", name, shipped)


class Reader:
    """Gathers bindings, and leaves gin's global config alone. Unlike gin's own reader, it finds an `include`
    or `import` beside the file that asks for it. Without a `game`, conditional bindings are left out."""

    def __init__(self, game: Env | None = None, chosen: str = "") -> None:
        """`chosen` has the bindings that the config `auto` stands for."""
        self._game, self._chosen, self.met_conditions, self.met_auto = game, chosen, False, False
        self.bound: Bound = {}
        self.imports: list[str] = []
        self.origins: dict[Key, str] = {}  # Where each was bound.
        self._open_files: list[Path] = []

    def read_file(self, path: Path) -> None:
        if path.resolve() in self._open_files:
            raise SparringError(f"{path} includes itself.")
        self._open_files.append(path.resolve())
        self.read_text(_decode(path), str(path), path.parent)
        if path.resolve() == shipped_configs()["auto"].resolve():
            self.met_auto = True
            self.read_text(self._chosen, str(path), path.parent)
        self._open_files.pop()

    def read_overrides(
        self, gin_files: Sequence[str | os.PathLike[str]], gin_bindings: Sequence[str]
    ) -> None:
        for gin_file in listed(gin_files):
            self.read_file(find_config(os.fspath(gin_file)))
        for binding in listed(gin_bindings):
            self.read_text(binding.strip(), f"The binding {binding!r}")

    def read_text(self, text: str, source: str, folder: Path = Path()) -> None:
        for statement in _statements(text, source):
            where = _place(text, source, statement.location.line_num)
            with _located(where):
                self._apply(statement, where, folder)

    def _apply(self, statement: Any, where: str, folder: Path) -> None:
        if isinstance(statement, config_parser.IncludeStatement):
            self.read_file(find_config(statement.filename, folder))
        elif isinstance(statement, config_parser.ImportStatement):
            self._import(statement.module, folder)
        elif isinstance(statement, config_parser.BindingStatement):
            scopes = statement.scope.split("/")
            conditions = list(itertools.takewhile(lambda scope: scope.startswith("if_"), scopes))
            scope, name = "/".join(scopes[len(conditions) :]), f"{statement.selector}.{statement.arg_name}"
            forbidden = {"Run.onednn": statement.scope, "Run.threads_per_op": scope}  # `Preview` reads these.
            if name in forbidden and (forbidden[name] or not isinstance(statement.value, int | None)):
                raise SparringError(f"{name} is read before all else: give it a plain value, in no scope.")
            if sum(map(self._holds, conditions)) == len(conditions):
                self._bind(statement._replace(scope=scope), where, bool(conditions))

    def _holds(self, condition: str) -> bool:
        if condition not in _CONDITIONS:
            raise unknown("condition", condition, _CONDITIONS)
        self.met_conditions = True
        return self._game is not None and _CONDITIONS[condition](self._game)

    def _import(self, module: str, folder: Path) -> None:
        import_module(module, folder)
        self.imports.append(module)

    def _bind(self, statement: Any, where: str, is_conditional: bool) -> None:
        scope, selector, argument, value, _ = statement
        if not argument:
            scope, selector, argument = "/".join(filter(None, [scope, selector])), MACRO, "value"
        found = gin_internals.find(selector)
        known = parameters(found.target)
        if argument not in known and found.target is not game_arguments:
            raise unknown("binding", f"{selector}.{argument}", [f"{selector}.{name}" for name in known])
        mapped(value, lambda leaf: isinstance(leaf, Reference) and gin_internals.find(leaf.selector))
        self.bound.setdefault((scope, found.selector), {})[argument] = value
        # A part of a shipped config may well be replaced, by a file that includes it or by a later condition.
        may_be_replaced = len(self._open_files) > 1 or (is_conditional and self._open_files)
        if not (may_be_replaced and self._open_files[-1] in shipped_configs().values()):
            self.origins[scope, found.selector, argument] = where


class Preview(Reader):
    """Only notes `Run`'s bindings, importing nothing: some must be known before TensorFlow loads."""

    def __init__(self) -> None:
        super().__init__()
        self.run: dict[str, Any] = {}

    def _import(self, module: str, folder: Path) -> None:
        pass

    def _bind(self, statement: Any, where: str, is_conditional: bool) -> None:
        if statement.selector == "Run":
            self.run[statement.arg_name] = statement.value


def listed(given: Any) -> Sequence[Any]:
    """One file or binding may stand for a list of them."""
    return [given] if isinstance(given, str | os.PathLike) else given


def parameters(function: Any) -> dict[str, inspect.Parameter]:
    """The named parameters of a function or class. `**kwargs` does not count: it would hide typos."""
    signature = inspect.signature(function.__init__ if isinstance(function, type) else function)
    return {
        name: each
        for name, each in signature.parameters.items()
        if name != "self" and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


class _Delegate(config_parser.ParserDelegate):
    def configurable_reference(self, scoped_configurable_name: str, evaluate: bool) -> Any:
        return Reference(scoped_configurable_name, evaluate)

    def macro(self, macro_name: str) -> Any:
        return Macro(macro_name)


def _statements(text: str, source: str) -> Iterator[Any]:
    try:
        yield from config_parser.ConfigParser(_plain_spaces(text), _Delegate())
    except (SyntaxError, tokenize.TokenError, ValueError, TypeError, RecursionError) as error:
        where = _place(text, source, getattr(error, "lineno", None))
        reason = str(error.args[0] if error.args else error).splitlines()[0]
        raise SparringError(
            f"{where}: this is not gin syntax ({reason}). A binding looks like Run.game = 'big2'."
        ) from None


def _place(text: str, source: str, line: int | None) -> str:
    return f"{source}, line {line}" if line and "\n" in text else source


@contextlib.contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except SparringError as error:
        raise SparringError(f"{where}: {error.message}") from None


def _decode(path: Path) -> str:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise SparringError(f"{path} is larger than a gin file may be ({_MOST_BYTES:,} bytes).")
        data = path.read_bytes()
    except OSError as error:
        raise SparringError(f"Cannot read {path}: {error.strerror}.") from None
    # A stray byte of another encoding is harmless in a comment, and a syntax error anywhere else.
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    return "\n".join(re.split("\r\n|\r|\n", text)) + "\n"


def _plain_spaces(text: str) -> str:
    return text.replace("\N{NO-BREAK SPACE}", " ")
