"""A stored bot as a ValueModel."""

from pathlib import Path

from ..core.sparse import SparseNetwork
from .manifest import VALUES_FILE, Manifest


class StoredValues:
    version = 0

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.spec, self._network = manifest.encoding, SparseNetwork.read(folder / VALUES_FILE)

    def sparse(self) -> SparseNetwork:
        return self._network
