import ast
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


def test_core_envs_and_the_api_import_no_tensorflow():
    paths = [path for folder in ("core", "envs") for path in (ROOT / folder).rglob("[a-z]*.py")]
    modules = ["sparring." + ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths]
    program = f"import sys, sparring.api, {', '.join(modules)}; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_gin_folder_cannot_hide_the_gin_library():
    assert {path.suffix for path in (ROOT / "gin").iterdir()} == {".gin"}
