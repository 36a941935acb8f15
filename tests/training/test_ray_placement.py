"""What Sparring asks of Ray, seen by a mock. `test_league.py` runs the real one."""

import signal
from unittest.mock import MagicMock

import pytest

from sparring.core.errors import SparringError
from sparring.training import ray_placement


@pytest.fixture
def ray(monkeypatch):
    mock = MagicMock(**{"is_initialized.return_value": False})
    monkeypatch.setattr(ray_placement, "import_extra", lambda *_: mock)
    return mock


def opened():
    return ray_placement.Ray(count=2, cpus=1.5, address="127.0.0.1:1").open(lambda folder: object)


def test_sigterm_keeps_the_callers_handler(ray):
    before = signal.getsignal(signal.SIGTERM)
    ray.init.side_effect = lambda **_: signal.signal(signal.SIGTERM, print)
    with opened():
        assert signal.signal(signal.SIGTERM, before) == before


def test_only_actors_reserve_processors(ray):
    with opened() as start:
        start(True), start(False)
    options = ray.remote.return_value.return_value.options
    assert [call.kwargs["num_cpus"] for call in options.call_args_list] == [1.5, 0]


def test_a_cluster_that_cannot_be_joined_is_named(ray):
    ray.init.side_effect = RuntimeError("Version mismatch")
    with pytest.raises(SparringError, match=r"127\.0\.0\.1:1: Version mismatch"), opened():
        pass
