"""Joins the requests that are waiting into one call."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException

MOST_ROWS = 1024  # In one request, and in one call.
MOST_WAITING_REQUESTS = 1024
MOST_WAITING_WORK = 200_000  # Positions for the network, each simulation's too.

Work = Callable[[list[Any]], list[Any]]  # From the requests of one call to their answers.


class _Waiting(NamedTuple):
    key: Hashable
    work: Work
    request: Any
    rows: int
    cost: int
    answer: asyncio.Future[Any]


class Batcher:
    """Runs one call at a time, in a thread. No request waits for company: batches form while a call runs."""

    def __init__(self, on_batch: Callable[[int], None]) -> None:
        self.waiting: deque[_Waiting] = deque()
        self._cost, self._on_batch, self._runner = 0, on_batch, None
        self._calls: SimpleQueue[tuple[list[_Waiting], Future[list[Any]]]] = SimpleQueue()
        self._began: float | None = None
        threading.Thread(
            target=self._work, daemon=True
        ).start()  # Python would wait for a pool's hung thread.

    @property
    def seconds_in_call(self) -> float:
        began = self._began
        return 0.0 if began is None else time.monotonic() - began

    def check_room(self, cost: int = 1) -> None:
        if len(self.waiting) >= MOST_WAITING_REQUESTS or self._cost + cost > MOST_WAITING_WORK:
            raise HTTPException(503, "The queue is full: try again shortly.", {"Retry-After": "1"})

    async def submit(self, key: Hashable, work: Work, request: Any, rows: int, cost: int) -> Any:
        """Requests with equal keys may share a call of the first one's `work`."""
        self.check_room(cost)
        answer = asyncio.get_running_loop().create_future()
        self.waiting.append(_Waiting(key, work, request, rows, cost, answer))
        self._cost += cost
        if self._runner is None or self._runner.done():
            self._runner = asyncio.create_task(self._run())
        return await answer

    async def _run(self) -> None:
        while self.waiting:
            batch = self._take()
            self._calls.put((batch, done := Future()))
            results = await asyncio.wrap_future(done)
            for each, result in zip(batch, results, strict=True):
                self._cost -= each.cost
                if not each.answer.done():  # Its asker may have been cancelled.
                    (each.answer.set_exception if isinstance(result, Exception) else each.answer.set_result)(
                        result
                    )

    def _work(self) -> None:
        while True:
            batch, done = self._calls.get()
            if done.set_running_or_notify_cancel():
                self._began = time.monotonic()
                results, self._began = _attempt(batch[0].work, [each.request for each in batch]), None
                done.set_result(results)
            del batch  # It holds a version that may be replaced.

    def _take(self) -> list[_Waiting]:
        batch, others, rows, key = [], deque[_Waiting](), 0, self.waiting[0].key
        for each in self.waiting:
            fits = each.key == key and rows + each.rows <= MOST_ROWS
            (batch if fits else others).append(each)
            rows += each.rows * fits
        self.waiting = others
        self._on_batch(rows)
        return batch


def _attempt(work: Work, requests: list[Any]) -> list[Any]:
    """Each request's answer or error. After a failure they go one by one, so that none spoils another."""
    try:
        return work(requests)
    except Exception as error:
        return [error] if len(requests) == 1 else [_attempt(work, [each])[0] for each in requests]
