"""What all commands share: help, flag errors, and reporting a user's mistake without a traceback."""

import functools
import logging
import math
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn, TextIO

import absl.logging
from absl import app, flags

from ..core.errors import SparringError, unknown
from ..core.failures import report_hangs, users_failure
from ..core.garbage import collect_rarely
from . import threads_flag


def run(main: Callable[[list[str]], int | None], usage: str, arguments: tuple[int, float]) -> NoReturn:
    """Calls `main` with from arguments[0] to arguments[1] positional arguments, and exits."""
    own_flags = flags.FLAGS.get_key_flags_for_module(main.__module__)

    def parse(argv: list[str]) -> list[str]:
        if {"-h", "--help", "-help"} & set(argv):
            print(_help(usage, own_flags))
            sys.exit(0)
        try:
            positional = flags.FLAGS(argv)[1:]
        except flags.UnrecognizedFlagError as error:
            _fail(unknown("flag", f"--{error.flagname}", [f"--{flag.name}" for flag in own_flags]).message, 2)
        except flags.Error as error:
            _fail(str(error), 2)
        if not arguments[0] <= len(positional) <= arguments[1]:
            problem = "Too few" if len(positional) < arguments[0] else "Too many"
            _fail(f"{problem} arguments. Usage: {usage.splitlines()[0]}", 2)
        return positional

    def guarded(positional: list[str]) -> int | None:
        _log_plainly()
        collect_rarely()
        report_hangs()
        _keep_results_clean()
        try:
            threads_flag.apply()
            return main(positional)
        except SparringError as error:
            _fail(error.message, 1)
        except MemoryError as error:
            _fail(f"There is not enough memory. {error}", 1)
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
        except BrokenPipeError:  # Whoever read our output has gone; the flush at exit must not fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), results().fileno())
            return 1
        except (Exception, SystemExit) as error:
            if type(error).__name__ == "ResourceExhaustedError":
                _fail("There is not enough memory for the network, or for a batch of its inputs.", 1)
            if message := str(error) if type(error).__name__ == "WorkerError" else users_failure(error):
                _fail(message, 1)
            raise

    app.run(guarded, flags_parser=parse)
    raise AssertionError("app.run exits")


ANY = math.inf


@functools.cache
def results() -> TextIO:
    """Standard output as it was at the start."""
    return os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)


def say(text: object, end: str = "\n") -> None:
    print(text, end=end, file=results(), flush=True)


def _keep_results_clean() -> None:
    """What a game prints, from Python, native code or a worker, goes to standard error."""
    results()
    os.dup2(2, 1)
    sys.stdout = sys.stderr


def _help(usage: str, own_flags: list[flags.Flag]) -> str:
    width = max((len(flag.name) for flag in own_flags), default=0)
    lines = [f"  --{flag.name:{width}}  {flag.help.splitlines()[0].removesuffix(';')}" for flag in own_flags]
    return "\n".join([f"Usage: {usage.strip()}", "", *lines]).rstrip()


def _log_plainly() -> None:
    logger = logging.getLogger("sparring")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    absl.logging.set_verbosity(absl.logging.ERROR)


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
