"""The private names of gin and TensorFlow that Sparring relies on. Each is used in one file."""

import re

import gin

from sparring.agents.returns import GAE
from sparring.assembly import catalogue, gin_internals
from sparring.serving import loader
from tests.test_layout import ROOT, TOP_DOWN


def test_gins_registry_and_bindings_are_where_they_were():
    found = gin_internals.find("returns.GAE")
    assert found == (GAE, "sparring.agents.returns.GAE", "GAE") == gin_internals.lookup(GAE)
    assert set(catalogue.PARTS) <= {each.target for each in gin_internals.everything()}
    with gin_internals.global_bindings_kept():
        gin.bind_parameter("GAE.lam", 0.25)
        assert gin.get_bindings(GAE) == {"lam": 0.25}
    assert gin.get_bindings(GAE) == {}


def test_tensorflows_op_registry_is_where_it_was():
    assert [loader._only_computes(op) for op in ("MatMul", "WriteFile", "Absent")] == [True, False, False]


def test_no_other_file_reaches_into_them():
    pattern = re.compile(
        r"\b(gin|gin_config|keras|tf)\._[a-zA-Z]|tensorflow\.python|keras\.src|_get_variable_index"
    )
    paths = [path for folder in TOP_DOWN for path in (ROOT / folder).rglob("*.py")]
    reaching = {path.name for path in paths if pattern.search(path.read_text(encoding="utf-8"))}
    assert reaching == {"gin_internals.py", "loader.py"}
