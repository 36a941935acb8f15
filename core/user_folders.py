"""Lets a user's file import the files beside it, as it would if Python ran it.

Python puts a script's folder first on the path. Here that would let a game's `calendar.py` replace the one
that TensorFlow imports, and two games with a `cards.py` each would share the first. So a file whose name is
taken gets a private one, which only the files of its own folder see.
"""

import builtins
import hashlib
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

_OWNERS: dict[str, tuple["UserFolder", str]] = {}  # By a top-level name in use: its folder, and its own name.


class UserFolder:
    """The modules that `file` may import: those in its folder, and any package that it is in."""

    def __init__(self, folder: Path, file: Path | None = None) -> None:
        self._folder = root = folder.resolve()
        while file and (root / "__init__.py").is_file() and root.name.isidentifier():
            root = root.parent
        self._package = self._folder.relative_to(root).parts
        self._homes = {each.name: self._folder for each in pkgutil.iter_modules([str(self._folder)])}
        self._homes.pop(file.stem if file else "", None)  # So that a chess.py may import the library chess.
        self._homes.pop("__main__", None)
        self._homes |= dict.fromkeys(self._package[:1], root)
        sys.path += [str(each) for each in dict.fromkeys([self._folder, root]) if str(each) not in sys.path]
        importlib.invalidate_caches()
        self._private = {
            name: f"sparring_user_{hashlib.sha256(bytes(home)).hexdigest()[:12]}_{name}"
            for name, home in self._homes.items()
            if _is_taken(name, home)
        }
        if self._private:
            _OWNERS.update({self.renamed(name): (self, name) for name in self._homes})
            sys.meta_path[:0] = [] if _Finder in sys.meta_path else [_Finder]

    @property
    def package(self) -> str:
        return self.renamed(".".join(self._package))

    def renamed(self, name: str) -> str:
        top, dot, rest = name.partition(".")
        return self._private.get(top, top) + dot + rest

    def adopt(self, module: ModuleType) -> None:
        """Makes the imports of a module that has not run yet look here first."""
        if self._private:
            vars(module).update(__folder__=self, __builtins__=vars(builtins) | {"__import__": self._import})

    def find(self, own_name: str) -> ModuleSpec | None:
        return PathFinder.find_spec(own_name, [str(self._homes[own_name])])

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        return builtins.__import__(name if level else self.renamed(name), globals, locals, fromlist, level)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if (top := name.partition(".")[0]) not in _OWNERS:
            return None
        folder, own_name = _OWNERS[top]
        found = folder.find(own_name) if name == top else PathFinder.find_spec(name, path)
        if not (found and found.origin and isinstance(found.loader, SourceFileLoader)):
            return None
        loader, within = _Loader(name, found.origin, folder), found.submodule_search_locations
        return spec_from_file_location(name, found.origin, loader=loader, submodule_search_locations=within)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, folder: UserFolder) -> None:
        super().__init__(name, path)
        self._folder = folder

    def exec_module(self, module: ModuleType) -> None:
        self._folder.adopt(module)
        super().exec_module(module)


def _is_taken(name: str, home: Path) -> bool:
    """Whether a plain import of the name finds something else than the module in `home`."""
    own = PathFinder.find_spec(name, [str(home)])
    if not (own and own.origin and isinstance(own.loader, SourceFileLoader)):
        return False
    if name in sys.modules:
        found = getattr(sys.modules[name], "__file__", None)
    else:
        found = getattr(find_spec(name), "origin", None)
    return found is None or Path(found).resolve() != Path(own.origin).resolve()
