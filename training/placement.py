"""Where actors run, as a binding: in local processes here, or on Ray in ray_placement.py."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol

from ..core.bounds import Count, Positive, Whole, between
from ..core.errors import check_count
from ..core.workers import WorkerDied, Workers

# Gives a function that pickles and builds the hosted object. Given a folder, it first copies the user's files
# there, and the function then looks for them in its working folder.
Pack = Callable[[Path | None], Callable[[], Any]]
MOST_ACTORS = 1024


class Remote(Protocol):
    """An object in another process."""

    def call(self, method: str, *arguments: Any) -> Any:
        """Raises what the method raised, or `WorkerDied` if the process ended or hung."""
        ...

    def kill(self) -> None:
        """From any thread. A call in progress then raises `WorkerDied`."""
        ...

    def close(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Each of `count` actors plays `Run.tables` tables, with a network of its own on one thread."""

    count: Annotated[int, between(1, MOST_ACTORS)] = 2  # Actors, up to 1,024.
    rollouts: Count | None = None  # Rollouts in each update. None: `count`.
    pause: bool = False  # Actors wait during an update, so that no experience is stale.
    # Rollouts under way or waiting, past which actors idle. None: `rollouts` + `count` - 1.
    queue: int | None = None
    max_lag: Whole = 4  # A rollout whose weights are more updates old is dropped, and its steps do not count.
    hung_seconds: Positive = 600  # An actor that takes longer over one rollout is replaced.
    max_restarts: Whole = 100  # Lost actors that are replaced, each time the run is started.

    def __post_init__(self) -> None:
        if self.queue is not None:
            check_count(f"{type(self).__name__}.queue", self.queue, low=self.each_update)

    @property
    def each_update(self) -> int:
        return self.rollouts or self.count

    @property
    def most_queued(self) -> int:
        return self.queue or self.each_update + self.count - 1

    def open(self, pack: Pack) -> contextlib.AbstractContextManager[Callable[[bool], Remote]]:
        """Gives a function that starts a process, for an actor or else the evaluator, and returns at once."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Processes(Placement):
    """Actors in processes on this machine."""

    @contextlib.contextmanager
    def open(self, pack: Pack) -> Iterator[Callable[[bool], Remote]]:
        yield lambda acts: _Process(pack(None))


class _Process:
    def __init__(self, factory: Callable[[], Any]) -> None:
        self._workers = Workers([factory], wait=False)
        self.kill, self.close = self._workers.kill, self._workers.close

    def call(self, method: str, *arguments: Any) -> Any:
        return self._workers.call(method, [arguments])[0]


def call_within(seconds: float, remote: Remote, method: str, *arguments: Any) -> Any:
    """Kills a process that takes longer, which frees us even from writing to it."""
    hung = threading.Event()
    watchdog = threading.Timer(seconds, lambda: (hung.set(), remote.kill()))
    watchdog.daemon = True
    watchdog.start()
    try:
        return remote.call(method, *arguments)
    except WorkerDied:
        if hung.is_set():
            raise WorkerDied(f"It gave no answer for {seconds:g} seconds.") from None
        raise
    finally:
        watchdog.cancel()
