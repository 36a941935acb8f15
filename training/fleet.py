"""Actors and an evaluator in other processes. A thread here supervises each, and replaces a lost one."""

import contextlib
import itertools
import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..arena.match import Standing
from ..core.errors import SparringError
from ..core.records import State, Weights
from ..core.workers import WorkerDied
from .actor import Experience, merged
from .evaluations import Terms
from .placement import Pack, Placement, Remote, call_within
from .pool import Snapshot

MOST_LOSSES_IN_A_ROW = 5  # Of one actor, with no rollout in between.
_SECONDS_TO_START = 300  # Beyond `hung_seconds`, for the first actor.
_LONG_GAMES = 2  # An evaluator also gets the time for so many games in a row that try its patience.


class Order(NamedTuple):
    """Asks an actor for one rollout."""

    version: int
    weights: Weights | None  # None: it has them.
    opponents: list[Snapshot]  # Fresh draws from the pool, as many as it asked for.
    seconds_left: float


class Fleet:
    """The hosted object has `start_acting(seed)`, `collect(order)` and `evaluate(weights, terms)`.

    The first two also say how many opponents it wants with its next order.
    """

    def __init__(
        self,
        placement: Placement,
        pack: Pack,
        weights: Callable[[], Weights],
        draw: Callable[[], Snapshot] | None,
        seed: np.random.SeedSequence,
    ) -> None:
        self._placement, self._pack, self._weights, self._draw = placement, pack, weights, draw
        self._rng = np.random.default_rng(seed)
        self._changed = threading.Condition()  # Guards all that follows.
        self._latest: tuple[int, Weights] = (0, [])
        self._delivered: deque[tuple[int, Experience]] = deque()  # With the version that played it.
        self._under_way = self._room = self._restarts = self._dropped = 0
        self._error: BaseException | None = None
        self._is_closed = False
        self._remotes: set[Remote] = set()
        self._stack = contextlib.ExitStack()
        self._start: Callable[[bool], Remote] | None = None
        self._threads = ThreadPoolExecutor(placement.count + 1)
        self._is_acting, self._evaluator = False, None

    def collect(self, version: int, seconds_left: Callable[[], float] = lambda: math.inf) -> Experience:
        self._seconds_left = seconds_left
        placement, parts, lags = self._placement, [], []
        self._open()
        with self._changed:
            self._latest, depth = (version, self._weights()), len(self._delivered)
            for number in range(0 if self._is_acting else placement.count):
                self._threads.submit(self._supervise, number)
            self._is_acting = True
            while len(parts) < placement.each_update:
                self._room = placement.each_update - len(parts) if placement.pause else placement.most_queued
                self._changed.notify_all()
                played_by, experience = self._next()
                if version - played_by <= placement.max_lag:
                    parts.append(experience)
                    lags.append(version - played_by)
                else:
                    self._dropped += 1
            self._room = 0 if placement.pause else placement.most_queued
            self._changed.notify_all()
            metrics = {
                "queue": depth,
                "lag": np.mean(lags),
                "dropped": self._dropped,
                "restarts": self._restarts,
            }
        experience = merged(parts)
        return experience._replace(
            metrics=experience.metrics | {f"actors/{k}": v for k, v in metrics.items()}
        )

    def evaluate(self, weights: Weights, terms: Terms) -> Future[dict[str, Standing]]:
        """One at a time."""
        self._open()
        return self._threads.submit(self._evaluate, weights, terms)

    def state(self, *, games_in_progress: bool = True) -> State:
        with self._changed:
            return {"rng": self._rng.bit_generator.state}

    def restore(self, state: State, *, games_in_progress: bool) -> None:
        self._rng.bit_generator.state = state["rng"]

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            for remote in self._remotes:
                remote.kill()
        self._threads.shutdown()
        for remote in self._remotes:
            remote.close()
        self._stack.close()

    def _open(self) -> None:
        self._start = self._start or self._stack.enter_context(self._placement.open(self._pack))

    def _next(self) -> tuple[int, Experience]:
        patience = 2 * self._placement.hung_seconds + _SECONDS_TO_START
        if not self._changed.wait_for(lambda: self._delivered or self._error, patience):
            raise SparringError(
                f"No actor has delivered for {patience:g} seconds. Is there room for them to start?"
            )
        if self._error:
            raise self._error
        return self._delivered.popleft()

    def _supervise(self, number: int) -> None:
        losses = 0
        try:
            while remote := self._new_remote(acts=True):
                try:
                    for _ in self._give_orders(remote):
                        losses = 0
                except WorkerDied as death:
                    self._replace(remote, f"Actor {number}", death, losses := losses + 1)
        except BaseException as error:
            with self._changed:
                self._error = self._error or error
                self._changed.notify_all()

    def _give_orders(self, remote: Remote) -> Iterator[None]:
        """Gives an actor orders while the queue has room, and yields after each rollout."""
        with self._changed:
            seed = int(self._rng.integers(2**63))
        wanted, known = remote.call("start_acting", seed), None  # With no time limit: a cluster may be full.
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._is_closed or self._under_way + len(self._delivered) < self._room
                )
                if self._is_closed:
                    return
                self._under_way += 1
                version, weights = self._latest
            experience = None
            try:
                opponents = [self._draw() for _ in range(wanted)] if self._draw else []
                order = Order(version, None if version == known else weights, opponents, self._seconds_left())
                known = version
                experience, wanted = call_within(self._placement.hung_seconds, remote, "collect", order)
            finally:
                with self._changed:
                    self._under_way -= 1
                    self._delivered.extend([(version, experience)] if experience else [])
                    self._changed.notify_all()
            yield

    def _evaluate(self, weights: Weights, terms: Terms) -> dict[str, Standing]:
        for losses in itertools.count(1):
            if not (remote := self._evaluator or self._new_remote(acts=False)):
                break
            try:
                self._evaluator = remote
                seconds = self._placement.hung_seconds + _SECONDS_TO_START + terms.patience * _LONG_GAMES
                return call_within(seconds, remote, "evaluate", weights, terms)
            except WorkerDied as death:
                self._evaluator = None
                self._replace(remote, "The evaluator", death, losses)
        return {}

    def _new_remote(self, acts: bool) -> Remote | None:
        with self._changed:
            if self._is_closed or not self._start:
                return None
            self._remotes.add(remote := self._start(acts))
            return remote

    def _replace(self, remote: Remote, name: str, death: WorkerDied, losses: int) -> None:
        with self._changed:
            if self._is_closed:
                return
            self._remotes.remove(remote)
            self._restarts = restarts = self._restarts + 1
        remote.close()
        if restarts > self._placement.max_restarts:
            limit = f"{type(self._placement).__name__}.max_restarts"
            raise SparringError(f"{name} was lost, and the run has used up its {limit}. {death.message}")
        if losses >= MOST_LOSSES_IN_A_ROW:
            raise SparringError(f"{name} was lost {losses} times in a row. {death.message}")
        logging.getLogger("sparring").warning("%s was lost, and is being replaced. %s", name, death.message)
