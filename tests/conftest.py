import os
import shutil
from pathlib import Path

import hypothesis
import pytest

from benchmarks import reference
from sparring import api
from sparring.assembly.runtime import start_tensorflow
from sparring.core.garbage import collect_rarely
from tests.helpers import TINY

os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # Tests run side by side, on small networks.
collect_rarely()
start_tensorflow()
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data() -> Path:
    return reference.data_folder() or pytest.skip(reference.NO_DATA)


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory) -> Path:
    """A Big 2 run of four updates, with a checkpoint after each. Tests must not change it."""
    run_dir = tmp_path_factory.mktemp("trained") / "run"
    api.train("big2_ppo", run_dir, steps=1024, gin_bindings=TINY, show_progress=False)
    return run_dir


@pytest.fixture
def run_copy(trained_run, tmp_path) -> Path:
    return shutil.copytree(trained_run, tmp_path / "la copie à moi")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    long = Path(__file__).with_name("long.txt").read_text().split()
    for item in items:
        if item.nodeid in long or item.nodeid.partition("[")[0] in long:
            item.add_marker(pytest.mark.long)
        if "trained_run" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
