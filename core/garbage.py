"""Tunes Python's garbage collector, for a process that is Sparring's own."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing and tracing make millions of objects that stay. Scanning them takes a sixth of a start."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
