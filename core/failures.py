"""Says where a user's code raised, or where it hangs."""

import functools
import logging
import sys
import threading
import time
import traceback
from itertools import pairwise
from types import FrameType

from .sources import is_pythons, is_users, our_folder

HUNG_SECONDS = 30  # One call of a game or a player that takes so long is reported.
_SHOWN_FRAMES = 8


def describe_error(error: BaseException) -> str:
    """An exception with the user's own frames or, if it has none, with those of their libraries."""
    return _describe(traceback.extract_tb(error.__traceback__), *traceback.format_exception_only(error))


def users_failure(error: BaseException) -> str | None:
    """A message, if the exception came through a user's own file."""
    files = {frame.filename for frame in traceback.extract_tb(error.__traceback__)}
    if not any(map(is_users, files - {"<string>"})):  # Which is also where a dataclass's methods are.
        return None
    return f"Your code {'exited' if isinstance(error, SystemExit) else 'raised'}:\n{describe_error(error)}"


@functools.cache
def report_hangs() -> None:
    """For the rest of this process. It samples the stacks, so the calls themselves cost nothing more."""
    threading.Thread(target=_watch, daemon=True).start()


def _describe(frames: list[traceback.FrameSummary], *ending: str) -> str:
    shown = [frame for frame in frames if is_users(frame.filename)]
    shown = shown or [frame for frame in frames if not our_folder(frame.filename)]
    return "".join([*traceback.format_list(shown[-_SHOWN_FRAMES:]), *ending]).rstrip()


def _watch() -> None:
    looks: dict[FrameType, int] = {}  # How often each call has been seen. Time asleep does not count.
    while True:
        time.sleep(HUNG_SECONDS / 10)
        stacks = {stack[0]: stack for top in sys._current_frames().values() if (stack := _called_by_us(top))}
        looks = {call: looks.get(call, 0) + 1 for call in stacks}
        for call in [call for call, count in looks.items() if count == 11]:
            where = traceback.StackSummary.extract((each, each.f_lineno) for each in stacks[call])
            logging.getLogger("sparring").warning(
                "Warning: %s() has not returned for %g seconds, and may hang. Ctrl-C stops. It is at:\n%s",
                *(call.f_code.co_qualname, HUNG_SECONDS, _describe(where)),
            )


def _called_by_us(top: FrameType) -> list[FrameType]:
    """The stack from the first call into a game or a player on."""
    stack = [frame for frame, _ in traceback.walk_stack(top)][::-1]
    for depth, (caller, called) in enumerate(pairwise(stack), start=1):
        file = called.f_code.co_filename
        is_foreign = not (
            our_folder(file) or is_pythons(file) or "numba" in str(called.f_globals.get("__name__"))
        )
        if is_foreign and our_folder(caller.f_code.co_filename) in ("envs", "arena"):
            return stack[depth:]
    return []
