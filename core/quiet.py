"""Keeps native libraries' chatter off standard error."""

import contextlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator

_LOCK = threading.RLock()  # Two threads could each put back the other's file.


@contextlib.contextmanager
def held_stderr(*, shown_on_failure: bool) -> Iterator[None]:
    """Holds back what C++ code writes to standard error during the block."""
    with _LOCK, tempfile.TemporaryFile() as held:
        sys.stderr.flush()
        original = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            if shown_on_failure:
                held.seek(0)
                os.write(original, held.read())
            raise
        finally:
            sys.stderr.flush()
            os.dup2(original, 2)
            os.close(original)
