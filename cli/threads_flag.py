"""The flag of every command that computes."""

import os

from absl import flags

from ..core.errors import check_count

THREADS = flags.DEFINE_integer("threads", None, "Use this many cores, so that commands can share a machine.")
_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")


def apply() -> None:
    """Call it before the libraries load."""
    if (threads := THREADS.value) is not None:
        check_count("threads", threads, high=1024)
        os.environ.update(dict.fromkeys(_VARIABLES, str(threads)))
        from ..core.workers import limit_cores

        limit_cores(threads)
