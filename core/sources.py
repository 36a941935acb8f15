"""A user's source files: telling them from libraries, reading them, and noticing that they have changed."""

import ast
import functools
import gc
import hashlib
import inspect
import sys
import sysconfig
import threading
from collections.abc import Iterator
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType

from .errors import SparringError

_PACKAGE = Path(__file__).parent.parent
_PARSING = threading.Lock()
# Not every folder beside this one: in a clone, the examples and the tests count as a user's.
_FOLDERS = {
    "agents",
    "api",
    "arena",
    "assembly",
    "cli",
    "core",
    "envs",
    "networks",
    "search",
    "serving",
    "training",
}


@functools.cache
def our_folder(file: str) -> str | None:
    """The folder of Sparring that holds a file."""
    parts = Path(file).relative_to(_PACKAGE).parts if Path(file).is_relative_to(_PACKAGE) else ()
    return parts[0] if parts and parts[0] in _FOLDERS else None


@functools.cache
def is_users(file: str) -> bool:
    """Whether a file is neither Sparring's, nor Python's, nor an installed library's."""
    return not (our_folder(file) or is_pythons(file) or _is_installed(file))


@functools.cache
def is_pythons(file: str) -> bool:
    is_within = Path(file).is_relative_to(sysconfig.get_path("stdlib"))
    return file.startswith("<frozen") or (is_within and not _is_installed(file))


def parse(source: str) -> ast.Module:
    """In some Pythons, `ast.parse` fails if the collector lets another thread parse meanwhile."""
    with _PARSING:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source)
        finally:
            if was_collecting:
                gc.enable()


def read_source(path: Path) -> str:
    try:
        data = path.read_bytes()
        if data[:2] in (b"\xff\xfe", b"\xfe\xff"):  # As Windows PowerShell writes files.
            data = data.decode("utf-16").encode()
        return decode_source(data)
    except OSError:
        raise SparringError(f"{path} is not a Python file that exists.") from None
    except (SyntaxError, UnicodeError):
        raise SparringError(f"{path} is not text that Python can read: save it as UTF-8.") from None


def source_checksum(path: Path) -> str:
    """The same whatever the file's byte order mark and line ends."""
    return hashlib.sha256(read_source(path).encode()).hexdigest()[:16]


def sources_checksum(*code: type | ModuleType) -> str | None:
    """Of the user's files that define these classes or modules, and of all that those import.

    Comments, docstrings and layout do not count. Of a script, which also holds such things as the budget,
    only the class does. None if there is no such file.
    """
    classes = [base for each in code if isinstance(each, type) for base in each.__mro__]
    pending = [each for each in code if isinstance(each, ModuleType)]
    pending += [sys.modules[each.__module__] for each in classes if each.__module__ in sys.modules]
    texts = {each.__qualname__: text for each in classes if (text := _text_in_script(each))}
    while pending:
        module = pending.pop()
        file = vars(module).get("__file__") or ""
        is_own_file = file.endswith(".py") and is_users(file) and Path(file).is_file()
        if is_own_file and file not in texts and module.__name__ != "__main__":
            tree = parse(vars(module).get("__source__") or read_source(Path(file)))
            pending += _imported(module, tree)
            texts[file] = _bare(tree)
    return hashlib.sha256(repr(sorted(texts.values())).encode()).hexdigest()[:16] if texts else None


def _is_installed(file: str) -> bool:
    return bool({"site-packages", "dist-packages"} & {*Path(file).parts})


def _text_in_script(rules: type) -> str | None:
    try:
        return _bare(parse(inspect.getsource(rules))) if rules.__module__ == "__main__" else None
    except (OSError, TypeError, SyntaxError):  # As in a notebook, or inside a function.
        return None


def _imported(module: ModuleType, tree: ast.Module) -> Iterator[ModuleType]:
    """Those at the top of the file. One inside a function may not have run yet."""
    renamed = getattr(vars(module).get("__folder__"), "renamed", str)
    pending: list[ast.AST] = [tree]
    while pending:
        names, node = [], pending.pop()
        if isinstance(node, ast.Import):
            names = [renamed(each.name) for each in node.names]
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            base = base if node.level else renamed(base)
            names = [base, *(f"{base}.{each.name}" for each in node.names)]
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            pending += ast.iter_child_nodes(node)
        yield from (sys.modules[name] for name in names if sys.modules.get(name))


def _bare(tree: ast.Module) -> str:
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
    return ast.unparse(tree)
