"""Loads the code that a user names: a class as python:path/to/file.py:ClassName, or a module."""

import hashlib
import importlib
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from .errors import SparringError, unknown
from .failures import describe_error
from .files import user_path
from .sources import read_source, source_checksum
from .user_folders import UserFolder

_LOADING = threading.RLock()  # Another thread must not see a module that is half run.


def split_name(name: str) -> tuple[Path, str]:
    """The absolute file and the class of a name such as "python:rules.py:MyGame"."""
    file, _, class_name = (part.strip() for part in name.removeprefix("python:").rpartition(":"))
    if not file or not class_name.isidentifier():
        raise SparringError(f"{name!r} must look like python:path/to/file.py:ClassName.")
    return user_path(file).resolve(), class_name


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
    """Imports from the Python path, or else from `folder`. A file there wins over Python's own modules."""
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    if sys.modules.get(module) and not is_standard:
        return importlib.import_module(module)
    with _LOADING:
        beside = UserFolder(folder)
    try:
        return importlib.import_module(beside.renamed(module) if is_standard else module)
    except (ImportError, SyntaxError, TypeError) as error:
        raise SparringError(f"Cannot import {module}: {error}.") from None
    except SystemExit as error:
        raise SparringError(f"{module} exits as it loads:\n{describe_error(error)}") from None


def _run_file(path: Path) -> ModuleType:
    """Runs each version of a file once in a process, under a name that is the same in every process."""
    name = f"sparring_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}_{source_checksum(path)}"
    if name not in sys.modules:
        beside, source = UserFolder(path.parent, path), read_source(path)
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__package__ = str(path), beside.package
        vars(module)["__source__"] = source  # Declared rules are compiled from it, and the file may change.
        beside.adopt(module)
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise SparringError(f"{path} fails as it loads:\n{describe_error(error)}") from None
    return sys.modules[name]
