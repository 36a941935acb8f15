"""The fleet's queue and faults, with real processes that only pretend to play."""

import os
import signal
import time
from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest

from sparring.core.errors import SparringError
from sparring.core.records import TERMINAL
from sparring.core.workers import WorkerError
from sparring.training import fleet as fleets
from sparring.training.evaluations import Terms
from sparring.training.fleet import Fleet
from sparring.training.placement import Processes
from tests.training.pretender import Pretender

pytestmark = pytest.mark.slow


def fleet(fault=None, **bindings):
    def pack(folder):
        return partial(Pretender, fault)

    weights = iter(range(1000))
    return closing(
        Fleet(
            Processes(**bindings),
            pack,
            lambda: [np.full(1 << 18, next(weights))],
            None,
            np.random.SeedSequence(0),
        )
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_paused_actors_play_by_the_newest_weights_and_their_links_are_kept_apart():
    with fleet(count=2, rollouts=3, pause=True) as actors:
        for version in range(4):
            experience = actors.collect(version)
            assert experience.rollout.rows["weight"].tolist() == [version] * 6
            assert experience.metrics["actors/queue"] == experience.metrics["actors/lag"] == 0
            time.sleep(0.05)
    assert experience.rollout.successor.tolist() == [1, TERMINAL, 3, TERMINAL, 5, TERMINAL]


def test_a_slow_learner_holds_actors_back_and_drops_what_is_too_old():
    with fleet(count=1, queue=6, max_lag=2) as actors:
        for version in range(8):
            experience = actors.collect(version)
            assert (
                0 <= version - experience.rollout.rows["weight"][0] == experience.metrics["actors/lag"] <= 2
            )
            wait_until(lambda: len(actors._delivered) == 6)
            time.sleep(0.05)
    assert experience.metrics["actors/queue"] == 6 and experience.metrics["actors/dropped"] > 0
    assert experience.rollout.rows["played"][0] == 8 + experience.metrics["actors/dropped"]


def test_killed_and_hung_actors_are_replaced_up_to_the_limit(caplog):
    pids = []
    with (
        fleet(count=1, pause=True, hung_seconds=3, max_restarts=2) as actors,
        pytest.raises(SparringError, match="max_restarts"),
    ):
        for version, fault in enumerate([signal.SIGKILL, signal.SIGSTOP, signal.SIGKILL, None]):
            pids.append(int(actors.collect(version).rollout.rows["pid"][0]))
            os.kill(pids[-1], fault)
    assert len(set(pids)) == 3 and not any(map(psutil.pid_exists, pids))
    assert "exit code -9" in caplog.text and "no answer for 3 seconds" in caplog.text


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("raise", WorkerError, r"pretender.py[\s\S]*ZeroDivisionError"),
        ("exit", SparringError, "5 times in a row"),
    ],
)
def test_an_actor_that_can_never_deliver_ends_the_run(fault, error, message):
    with fleet(fault, count=1) as actors, pytest.raises(error, match=message):
        actors.collect(0)


def test_the_evaluator_works_beside_the_actors_and_is_replaced_too():
    with fleet(count=1) as actors:
        first = actors.evaluate([np.ones(1)], Terms(1, 30))
        assert actors.collect(0).rollout.rows["pid"][0] != first.result()["pid"]
        os.kill(first.result()["pid"], signal.SIGKILL)
        assert actors.evaluate([np.ones(1)], Terms(1, 30)).result()["pid"] != first.result()["pid"]


def test_a_hung_evaluator_is_timed_out_and_replaced(monkeypatch, caplog):
    with fleet(count=1, hung_seconds=3) as actors:
        hung = actors.evaluate([np.ones(1)], Terms(1, 30)).result()["pid"]
        monkeypatch.setattr(fleets, "_SECONDS_TO_START", 3)
        os.kill(hung, signal.SIGSTOP)
        assert actors.evaluate([np.ones(1)], Terms(1, 1)).result()["pid"] != hung
    assert "The evaluator was lost" in caplog.text and not psutil.pid_exists(hung)
