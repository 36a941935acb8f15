import re
import subprocess
import sys
from pathlib import Path

import pytest

from sparring.core import compiling, records
from sparring.envs import bits
from sparring.envs.big2 import rules
from tests.test_layout import ROOT, TOP_DOWN


def test_it_finds_what_a_file_imports_however_indirectly():
    found = compiling.local_imports(Path(rules.__file__))
    assert {bits.__file__} <= set(map(str, found)) and not any("chess" in each.parts for each in found)
    assert compiling.local_imports(Path(records.__file__)) == set()


@pytest.mark.slow
def test_a_cached_function_follows_an_edit_to_a_file_that_it_calls(tmp_path):
    (tmp_path / "outer.py").write_text(
        "import numba\nfrom middle import (\n    inner,\n)\n"
        "@numba.njit(cache=True)\ndef outer(): return inner()"
    )
    (tmp_path / "middle.py").write_text("from inner import inner")
    program = (
        "import sparring.api.rules; from outer import outer; print(outer(), len(outer.stats.cache_hits))"
    )
    answers = []
    for number in (1, 1, 22):
        (tmp_path / "inner.py").write_text(f"import numba\n@numba.njit\ndef inner(): return {number}")
        answers.append(
            subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()
        )
    assert answers == [["1", "0"], ["1", "1"], ["22", "0"]]


def test_no_module_compiles_without_it():
    paths = [path for folder in TOP_DOWN for path in (ROOT / folder).rglob("*.py")]
    pattern = re.compile(r"numba\.n?jit|from numba import .*jit")
    assert [path.name for path in paths if pattern.search(path.read_text(encoding="utf-8"))] == [
        "compiling.py"
    ]
