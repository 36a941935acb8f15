"""How much a search may think, and the clock that holds it to that."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

MOST_SECONDS = 3600.0  # For one move.
_IS_ABANDONED: ContextVar[Callable[[], bool]] = ContextVar("is_abandoned", default=lambda: False)


class Budget(NamedTuple):
    """For one move. The first to run out ends the search. 0 is no limit, and two of them are no search."""

    seconds: float = 0.0
    simulations: int = 0

    def __bool__(self) -> bool:
        return bool(self.seconds or self.simulations)


@contextlib.contextmanager
def abandoned_when(test: Callable[[], bool]) -> Iterator[None]:
    """Searches that start within it end as soon as `test` says that nobody waits for them."""
    token = _IS_ABANDONED.set(test)
    try:
        yield
    finally:
        _IS_ABANDONED.reset(token)


class Clock:
    """Counts one core's time: the wall's, or the process's if a model has used several cores."""

    def __init__(self, seconds: float = 0.0) -> None:
        self.seconds, self._is_abandoned = seconds or math.inf, _IS_ABANDONED.get()
        self._starts = time.perf_counter(), time.process_time()

    @property
    def spent(self) -> float:
        return max(time.perf_counter() - self._starts[0], time.process_time() - self._starts[1])

    @property
    def left(self) -> float:
        return 0.0 if self._is_abandoned() else self.seconds - self.spent

    def share(self, share: float) -> "Clock":
        """A clock for this share of what is left."""
        clock = Clock(max(self.left * share, 1e-9))
        clock._is_abandoned = self._is_abandoned
        return clock
