"""The one supervisor of worker processes. Each hosts an object whose methods the parent calls."""

import contextlib
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .errors import SparringError

_SECONDS_TO_CLOSE = 3


class WorkerError(RuntimeError):
    """Code in a worker raised. The message is its own traceback."""


class WorkerDied(SparringError):
    """A worker's process ended without an answer."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """One process for each factory, which must pickle. No process outlives this one, even if it is killed."""

    def __init__(self, factories: Sequence[Callable[[], Any]], *, wait: bool = True) -> None:
        """Unless it is to `wait`, an error in a factory is raised by the first call."""
        self._is_starting = True
        context = multiprocessing.get_context("spawn")  # Forking would copy TensorFlow's threads' locks.
        self._pipes: list[Any] = []
        self._processes: list[Any] = []
        try:
            for factory in factories:
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs, factory))
                with _main_script_hidden():
                    process.start()
                theirs.close()
                self._pipes.append(ours)
                self._processes.append(process)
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
            process.kill()

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.close()
        for process in self._processes:
            process.join(_SECONDS_TO_CLOSE)
            process.kill()
            process.join()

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


@contextlib.contextmanager
def _main_script_hidden() -> Iterator[None]:
    """A spawned process would run the user's script again, and with it the call that started the workers."""
    script, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def _serve(pipe: Any, factory: Callable[[], Any]) -> None:
    # A signal to the whole process group is the parent's to handle: it finishes a step, saves, and closes us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        error, hosted = attempt(factory)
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
    except Exception:
        return WorkerError, "A worker failed.\n" + traceback.format_exc()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)
