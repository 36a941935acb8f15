"""Loads a class that a user names as python:path/to/file.py:ClassName."""

import hashlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from .errors import SparringError, unknown


def load_class(name: str, methods: Sequence[str]) -> type:
    file, _, class_name = name.removeprefix("python:").rpartition(":")
    if not file or not class_name:
        raise SparringError(f"{name!r} must look like python:path/to/file.py:ClassName.")
    path = Path(file).expanduser().resolve()
    module_name = "sparring_user_" + hashlib.sha256(bytes(path)).hexdigest()[:12]
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not (path.is_file() and spec and spec.loader):
        raise SparringError(f"{file} is not a Python file that exists.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # So that it can import the files beside it.
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if class_name not in classes:
        raise unknown(f"class in {file}", class_name, classes)
    for method in methods:
        if not callable(getattr(classes[class_name], method, None)):
            raise SparringError(f"{class_name} in {file} needs the method {method}().")
    return classes[class_name]
