"""Lets a run save before Ctrl-C or SIGTERM ends it, and makes sure that they do end it.

After a signal, the run finishes its update. A game that is still playing after `_GRACE` is interrupted. If
even that does not free the main thread, another thread saves and exits. And if native code keeps all of
Python from running, `last_resort.py` ends the process.
"""

import contextlib
import faulthandler
import math
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..core.errors import SparringError

_GRACE, _LAST_GRACE, _SILENT_SECONDS = 6, 12, 15
_NUMBERS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(BaseException):
    """A game's own `except Exception` must not catch it."""


class Signals:
    def __init__(self) -> None:
        self.number: int | None = None  # Of the first signal.
        self._received = self._handled = math.inf  # When. Python's handler may run much later.
        self._deadline: float | None = None  # Of the block that may be interrupted, if there is one now.
        self._is_forcing, self._leaving = False, threading.Lock()

    @contextlib.contextmanager
    def deferred(self, save: Callable[[], None]) -> Iterator[None]:
        """Notes signals instead of acting on them. Ctrl-C again, a second later, stops at once."""
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in _NUMBERS:
                    stack.callback(signal.signal, number, signal.signal(number, self._handle))
                if os.name == "posix":
                    stack.enter_context(self._watched(save))
            yield

    @contextlib.contextmanager
    def interruptible(self, seconds: float = math.inf) -> Iterator[None]:
        """For waiting on games. It raises `Interrupted` after a signal, or an error after `seconds`."""
        self._deadline = time.monotonic() + seconds
        try:
            yield
        except Interrupted as error:
            if self.number:
                raise
            raise SparringError("The budget ran out minutes ago, and the game has not answered.") from error
        finally:
            with self._leaving:
                self._deadline = None

    def _handle(self, number: int, frame: object) -> None:
        if self._is_forcing:
            self._is_forcing = False
            if self._deadline is not None:
                raise Interrupted
            return
        # Wrappers such as `timeout` pass a signal on, so one key press can arrive twice.
        if number == signal.SIGINT and time.monotonic() - self._handled > 1:
            raise KeyboardInterrupt
        self._handled = min(self._handled, time.monotonic())
        self._note(number)

    def _note(self, number: int) -> None:
        self.number, self._received = self.number or number, min(self._received, time.monotonic())

    @contextlib.contextmanager
    def _watched(self, save: Callable[[], None]) -> Iterator[None]:
        """The C handler writes each signal's number to the helper, even while no Python runs."""
        command = [
            sys.executable,
            "-I",
            "-S",
            Path(__file__).with_name("last_resort.py"),
            str(_SILENT_SECONDS),
        ]
        pipe, is_done = subprocess.PIPE, threading.Event()
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as helper:
            assert helper.stdin and helper.stdout
            os.set_blocking(told := helper.stdin.fileno(), False)
            previous = signal.set_wakeup_fd(told, warn_on_full_buffer=False)
            faulthandler.register(signal.SIGUSR2, 2, all_threads=False, chain=True)
            watcher = threading.Thread(target=self._watch, args=(told, helper.stdout.fileno(), is_done, save))
            watcher.start()
            try:
                yield
            finally:
                faulthandler.unregister(signal.SIGUSR2)
                signal.set_wakeup_fd(previous)
                is_done.set()
                helper.kill()
                watcher.join()

    def _watch(self, told: int, heard: int, is_done: threading.Event, save: Callable[[], None]) -> None:
        forced = -math.inf
        while not is_done.is_set():
            with contextlib.suppress(OSError):
                os.write(told, b"\0")  # Python still runs.
            if select.select([heard], [], [], 0.5)[0]:
                if not (numbers := os.read(heard, 256)):
                    return
                if forced == -math.inf:
                    self._note(numbers[0])
            with self._leaving:
                if self._deadline is None:
                    continue
                now = time.monotonic()
                late = now - min(self._received, self._deadline - _GRACE)
                if late > _LAST_GRACE and self.number:
                    try:
                        save()
                    finally:
                        os._exit(128 + self.number)
                if late > _GRACE and now - forced > 1:
                    self._is_forcing, forced = True, now
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _forget() -> None:
    """A game may fork a process of its own, whose signals are not the run's."""
    if isinstance(getattr(signal.getsignal(signal.SIGTERM), "__self__", None), Signals):
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)
