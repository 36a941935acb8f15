import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TOP_DOWN = [
    "cli",
    "api",
    "assembly",
    "training",
    "serving",
    "arena",
    "agents",
    "networks",
    "search",
    "envs",
    "core",
]


def imported_folders(path):
    depth = len(path.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield from [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom | ast.Import):
            names = (
                [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]
            )
            assert not any(name.split(".")[0] == "sparring" for name in names), (
                f"{path}: use a relative import"
            )


@pytest.mark.parametrize("folder", TOP_DOWN[:-1])
def test_imports_point_only_down(folder):
    imported = {name for path in (ROOT / folder).rglob("*.py") for name in imported_folders(path)}
    assert imported
    assert imported <= set(TOP_DOWN[TOP_DOWN.index(folder) :])


def test_core_imports_no_other_folder():
    assert not {name for path in (ROOT / "core").rglob("*.py") for name in imported_folders(path)}


def test_no_module_imports_itself_in_a_circle():
    def imported_files(path):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                yield from (
                    each.with_suffix(".py") for each in [base, *(base / name.name for name in node.names)]
                )

    paths = [path for folder in TOP_DOWN for path in (ROOT / folder).rglob("*.py")]
    graph = {path: set(imported_files(path)) & set(paths) for path in paths}
    assert ROOT / "core" / "records.py" in graph[ROOT / "arena" / "tables.py"]
    graphlib.TopologicalSorter(graph).prepare()


def test_only_the_assembly_knows_gin():
    paths = [path for folder in TOP_DOWN for path in (ROOT / folder).rglob("*.py")]
    knowing = {
        path.parent.name
        for path in paths
        if re.search(r"^\s*(import|from) gin\b", path.read_text("utf-8"), re.M)
    }
    assert knowing == {"assembly"}


def test_core_envs_search_the_arena_and_the_api_import_no_tensorflow():
    folders = ("core", "envs", "search", "arena")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("[a-z]*.py")]
    modules = ["sparring." + ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    program = (
        f"import sys, {', '.join(modules)}; from sparring.api import *; sys.exit('tensorflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_gin_folder_cannot_hide_the_gin_library():
    assert {path.suffix for path in (ROOT / "gin").iterdir()} == {".gin"}
