"""Reads a bot from a run that may be training, and so may retire that bot at any moment."""

import shutil
import tempfile
import weakref
from pathlib import Path

from ..core.errors import SparringError
from ..serving.manifest import FILE_NAME, RECORD, Manifest, find_bot, read_manifest

ATTEMPTS = 5


class Copy:
    """A folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="sparring-bot-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def read_bot(path: Path, attempts: int = ATTEMPTS) -> tuple[Path, Manifest, Copy | None]:
    """The bot's folder, its manifest and, if its run is training, a copy."""
    folder = find_bot(path)
    try:
        manifest, names = read_manifest(folder)
        copy = Copy() if _is_training(folder.resolve().parent.parent) else None
        for name in [*names, FILE_NAME] if copy else []:
            assert copy
            (copy.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, copy.folder / name)
    except (OSError, SparringError) as error:
        if attempts > 1 and not folder.exists():
            return read_bot(path, attempts - 1)
        if isinstance(error, OSError):
            raise SparringError(f"Cannot copy {folder}, whose run is training: {error.strerror}.") from None
        raise
    return folder, manifest, copy


def _is_training(run_dir: Path) -> bool:
    if not (run_dir / RECORD).exists():
        return False
    from ..training.run_folder import is_claimed

    return is_claimed(run_dir)
