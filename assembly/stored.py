"""Opens a stored bot's model in the runtime that suits it."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..serving.manifest import Manifest
from .runtime import start_tensorflow

if TYPE_CHECKING:
    from ..serving.loader import SavedModel


def open_signature(folder: Path, manifest: Manifest) -> "SavedModel":
    return open_saved_model(folder)


def open_saved_model(folder: Path) -> "SavedModel":
    start_tensorflow()
    from ..serving.loader import SavedModel

    return SavedModel(folder)
