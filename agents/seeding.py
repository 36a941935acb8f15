"""Seeds a network's first weights, and leaves the program's own random numbers alone."""

import contextlib
import random
import threading
from collections.abc import Iterator

import keras
import numpy as np

_LOCK = threading.RLock()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras draws each layer's seed from the global `random`, so one thread at a time borrows it."""
    with _LOCK:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            keras.utils.set_random_seed(seed)
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
