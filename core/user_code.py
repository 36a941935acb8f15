"""Loads the code that a user names: a class as python:path/to/file.py:ClassName, or a module."""

import ast
import hashlib
import importlib
import sys
import threading
import traceback
from collections.abc import Sequence
from importlib.util import decode_source, resolve_name
from pathlib import Path
from types import ModuleType

from .errors import SparringError, unknown
from .files import user_path

_PACKAGE = Path(__file__).parent.parent
_LOADING = threading.RLock()  # Another thread must not see a module that is half run.
_FOLDERS = ("api", "arena", "core", "envs")  # Of ours, those that call a user's code.


def split_name(name: str) -> tuple[Path, str]:
    """The absolute file and the class of a name such as "python:rules.py:MyGame"."""
    file, _, class_name = (part.strip() for part in name.removeprefix("python:").rpartition(":"))
    if not file or not class_name.isidentifier():
        raise SparringError(f"{name!r} must look like python:path/to/file.py:ClassName.")
    return user_path(file).resolve(), class_name


def source_checksum(path: Path) -> str:
    """The same whatever the file's byte order mark and line ends."""
    return hashlib.sha256(_read_source(path).encode()).hexdigest()[:16]


def sources_checksum(rules: type) -> str | None:
    """Of a class's file, and the user's other files that it imports. None if it has no file."""
    pending, sources = [sys.modules.get(base.__module__) for base in rules.__mro__], {}
    while pending:
        module = pending.pop()
        path = Path(getattr(module, "__file__", None) or "")
        if module is None or path in sources or not _is_users(path, module.__name__):
            continue
        sources[path] = vars(module).get("__source__") or _read_source(path)
        for node in ast.walk(ast.parse(sources[path])):
            if isinstance(node, ast.Import):
                pending += [sys.modules.get(each.name) for each in node.names]
            elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), module.__package__)
                pending += map(sys.modules.get, [base, *(f"{base}.{each.name}" for each in node.names)])
    return hashlib.sha256(repr(sorted(sources.values())).encode()).hexdigest()[:16] if sources else None


def _is_users(path: Path, module: str) -> bool:
    is_library = module.partition(".")[0] in {"sparring", *sys.stdlib_module_names} - {"__main__"}
    return (
        path.suffix == ".py"
        and path.is_file()
        and not (is_library or {"site-packages", "dist-packages"} & {*path.parts})
    )


def load_class(name: str, methods: Sequence[str]) -> type:
    path, class_name = split_name(name)
    with _LOADING:
        module = _run_file(path)
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if class_name not in classes:
        raise unknown(f"class in {path.name}", class_name, classes)
    for method in methods:
        if not callable(getattr(classes[class_name], method, None)):
            raise SparringError(f"{class_name} in {path.name} needs the method {method}().")
    return classes[class_name]


def import_module(module: str, folder: Path = Path()) -> ModuleType:
    """Imports from the Python path, or else from `folder`."""
    _look_in(folder)
    try:
        return importlib.import_module(module)
    except (ImportError, SyntaxError, TypeError) as error:
        raise SparringError(f"Cannot import {module}: {error}.") from None


def describe_error(error: BaseException) -> str:
    """An exception with its traceback, less the frames that are Sparring's own."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(Path(frame.filename).is_relative_to(_PACKAGE / folder) for folder in _FOLDERS)
    ]
    return "".join([*traceback.format_list(frames[-8:]), *traceback.format_exception_only(error)]).rstrip()


def _run_file(path: Path) -> ModuleType:
    """Runs each version of a file once in a process, under a name that is the same in every process."""
    name = f"sparring_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}_{source_checksum(path)}"
    if name not in sys.modules:
        _look_in(path.parent)  # So that it can import the files beside it.
        module = sys.modules[name] = ModuleType(name)
        module.__file__, source = str(path), _read_source(path)
        vars(module)["__source__"] = source  # Declared rules are compiled from it, and the file may change.
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise SparringError(f"{path} fails as it loads:\n{describe_error(error)}") from None
    return sys.modules[name]


def _read_source(path: Path) -> str:
    try:
        data = path.read_bytes()
        if data[:2] in (b"\xff\xfe", b"\xfe\xff"):  # As Windows PowerShell writes files.
            data = data.decode("utf-16").encode()
        return decode_source(data)
    except OSError:
        raise SparringError(f"{path} is not a Python file that exists.") from None
    except (SyntaxError, UnicodeError):
        raise SparringError(f"{path} is not text that Python can read: save it as UTF-8.") from None


def _look_in(folder: Path) -> None:
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    importlib.invalidate_caches()
