"""Opens a stored bot's model in the runtime that suits it."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..serving.manifest import RUNTIME_FILE, Manifest, Signature
from .runtime import start_tensorflow

if TYPE_CHECKING:
    from ..serving.loader import SavedModel


def open_signature(folder: Path, manifest: Manifest, threads: int | None = None) -> Signature:
    """With LiteRT if the bot has a runtime file, and otherwise with TensorFlow."""
    if manifest.runtime_signatures is None:
        return open_saved_model(folder)
    from ..serving.light import LightModel

    return LightModel(
        folder / RUNTIME_FILE, manifest.inputs, manifest.runtime_signatures, threads or _thread_limit()
    )


def open_saved_model(folder: Path) -> "SavedModel":
    start_tensorflow()
    from ..serving.loader import SavedModel

    return SavedModel(folder)


def _thread_limit() -> int | None:
    """A limit on TensorFlow's threads, such as a run's `--threads`, holds for LiteRT too."""
    config = getattr(sys.modules.get("tensorflow"), "config", None)
    limit = config.threading.get_intra_op_parallelism_threads() if config else 0
    variable = os.environ.get("TF_NUM_INTRAOP_THREADS", "")
    return limit or (int(variable) if variable.isdecimal() else None)
