"""Copies a user's code into the folder that goes to other machines, with the files that it names."""

import ast
import glob
import logging
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.errors import SparringError
from ..core.sources import is_users, parse, read_source

MOST_BYTES = 400 << 20  # Ray takes 500 MiB.
_RELATIVE_PATH = re.compile(r"(?![/\\~]|\w:)(?=.*[^\W_])[^\n\0]{1,255}")


class Shipment:
    """`folder` will be the working directory there. Code keeps its place among the files around it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._copied, self._bytes = folder, set(), 0

    def add_file(self, file: Path, texts: Iterable[str] = ()) -> Path:
        """Gives its path within the folder. `texts`, such as a game's arguments, may name further files."""
        place = Path("files", *file.parts[1:])
        self._add(file, self._folder / place)
        self._add_named(file, self._folder / place, texts)
        return place

    def add_imported_modules(self) -> None:
        """Those of the user's that this process has imported by their own names."""
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and file.endswith(".py") and not name.startswith(("sparring", "__")):
                path, target = Path(file).resolve(), self._folder.joinpath(*name.split("."))
                if path.is_file() and is_users(str(path)):
                    self._add(
                        path, target / path.name if path.stem == "__init__" else target.with_suffix(".py")
                    )

    def _add(self, source: Path, target: Path) -> None:
        """A file or a whole folder. A name may fit one by accident, so one that is too large is no error."""
        if target in self._copied or not target.is_relative_to(self._folder):
            return
        self._copied.add(target)
        if any(source.glob("**/checkpoints/*/manifest.json")):  # A script may name its run's folder.
            return
        within = [each.relative_to(source) for each in source.rglob("*") if each.is_file()]
        names = [each for each in within if not any(part.startswith((".", "__pyc")) for part in each.parts)]
        names = [Path()] if source.is_file() else names
        if (total := self._bytes + sum((source / each).stat().st_size for each in names)) > MOST_BYTES:
            logging.getLogger("sparring").warning(
                "%s is too large to send. If the game needs it, put it on every node, and give its full "
                "path.",
                source,
            )
            return
        self._bytes = total
        for name in names:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, target / name)
            if (source / name).suffix == ".py":
                self._add_named(source / name, target / name, _names_in(source / name))

    def _add_named(self, file: Path, target: Path, patterns: Iterable[str]) -> None:
        """A name may start from the working directory, the file's folder, or that of a package around it."""
        bases = [(Path.cwd(), self._folder), (file.parent, target.parent)]
        while (bases[-1][0] / "__init__.py").is_file():
            self._add(bases[-1][0] / "__init__.py", bases[-1][1] / "__init__.py")
            bases.append((bases[-1][0].parent, bases[-1][1].parent))
        for pattern in filter(_RELATIVE_PATH.fullmatch, set(patterns)):
            for base, there in bases:
                for name in glob.glob(pattern, root_dir=base):  # noqa: PTH207 (pathlib's refuses odd patterns)
                    self._add(base / name, (there / name).resolve())


def _names_in(file: Path) -> Iterator[str]:
    """Patterns for the modules that it imports, and for each of its strings. An f-string has wildcards."""
    try:
        tree = parse(read_source(file))
    except (SyntaxError, SparringError):  # It is data, or it would have failed as it loaded.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.JoinedStr):
            text = "".join(str(each.value) if isinstance(each, ast.Constant) else "*" for each in node.values)
            yield from [text] * ("." in text or "/" in text)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            start = node.module or "" if isinstance(node, ast.ImportFrom) else ""
            for name in (start, *(f"{start}.{each.name}" for each in node.names if each.name != "*")):
                path = name.strip(".").replace(".", "/")
                yield from (
                    (f"{path}.py", f"{path}/__init__.py") if path and not name.startswith("sparring") else ()
                )
