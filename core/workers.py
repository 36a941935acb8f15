"""The one supervisor of worker processes. Each hosts an object whose methods the parent calls."""

import contextlib
import multiprocessing.connection
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from .errors import SparringError
from .failures import report_hangs, users_failure
from .garbage import collect_rarely

_SECONDS_TO_CLOSE = 3
_CORE_LIMITS: list[int] = []


class WorkerError(RuntimeError):
    """Code in a worker raised. The message is its own traceback."""


class WorkerDied(SparringError):
    """A worker's process ended without an answer."""


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_CORE_LIMITS])


def limit_cores(count: int) -> None:
    _CORE_LIMITS.append(count)


class Workers:
    """One process for each factory, sent by cloudpickle. None outlives this one, even if it is killed."""

    def __init__(self, factories: Sequence[Callable[[], Any]], *, wait: bool = True) -> None:
        """Unless it is to `wait`, an error in a factory is raised by the first call."""
        from loky.backend import get_context

        # Forking would copy TensorFlow's threads' locks, and "spawn" would run the user's script again.
        context: Any = get_context("loky")
        self._is_starting = True
        self._pipes: list[Any] = []
        self._processes: list[Any] = []
        lifeline, self._lifeline = context.Pipe(duplex=False)  # It closes when this process ends.
        try:
            for factory in factories:
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs, lifeline, pickled(factory)))
                process.start()
                theirs.close()
                self._pipes.append(ours)
                self._processes.append(process)
            lifeline.close()
            if wait:
                self._await_start()
        except BaseException:
            self.close()
            raise

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Calls a method in all workers at once, each with its own arguments, and waits for their results."""
        self._await_start()
        for pipe, own in zip(self._pipes, arguments, strict=True):
            with contextlib.suppress(ConnectionError):  # Reading its reply will say how it ended.
                pipe.send((method, own))
        return self._replies()

    def kill(self) -> None:
        """From any thread."""
        for process in self._processes:
            _kill(process)

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.close()
        deadline = time.monotonic() + _SECONDS_TO_CLOSE
        for process in self._processes:
            process.join(max(0, deadline - time.monotonic()))
            _kill(process)
            process.join()
        self._lifeline.close()

    def _await_start(self) -> None:
        if self._is_starting:
            self._is_starting = False
            self._replies()

    def _replies(self) -> list[Any]:
        results = []
        for pipe, process in zip(self._pipes, self._processes, strict=True):
            try:
                error, result = pipe.recv()
            except (EOFError, OSError):
                process.join(_SECONDS_TO_CLOSE)
                raise WorkerDied(f"Worker {process.pid} died, with exit code {process.exitcode}.") from None
            if error:
                raise error(result)
            results.append(result)
        return results


def pickled(value: object) -> bytes:
    """For another process of this run, never for a file. Classes of a script or notebook go by value."""
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise SparringError(f"The game or a part cannot be sent to another process: {error}.") from None


def _kill(process: Any) -> None:
    if process.is_alive():
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))  # loky's processes have no kill.


def _serve(pipe: Any, lifeline: Any, factory: bytes) -> None:
    # A signal to the whole process group is the parent's to handle: it finishes a step, saves, and closes us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    collect_rarely()
    report_hangs()
    from tqdm import tqdm  # Not before signals are ignored: it takes a moment.

    tqdm.set_lock(threading.RLock())  # Its own lock is a semaphore, which a killed process would leak.
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        error, hosted = attempt(lambda: pickle.loads(factory)())
        pipe.send((error, hosted if error else None))
        if not error:
            with contextlib.closing(hosted):
                while True:
                    method, arguments = pipe.recv()
                    pipe.send(attempt(getattr(hosted, method), *arguments))


def attempt(function: Callable[..., Any], *arguments: Any) -> tuple[type[Exception] | None, Any]:
    """(None, the result), or (an error's class, its text): not every exception pickles."""
    try:
        return None, function(*arguments)
    except SparringError as error:
        return SparringError, error.message
    except (Exception, SystemExit) as error:
        return WorkerError, "A worker failed.\n" + (users_failure(error) or traceback.format_exc())


def _exit_with_parent(lifeline: Any) -> None:
    multiprocessing.connection.wait([lifeline])
    os._exit(1)
