"""numba caches beside the code, or else in the user's home. With neither, it would refuse to compile."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path


def provide_folder() -> None:
    """Gives numba a private folder for this process and its workers, if it has no other."""
    usual = [Path(__file__).parent, Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")]
    if os.environ.get("NUMBA_CACHE_DIR") or any(map(_is_writable, usual)):
        return
    os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="sparring-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _is_writable(folder: Path) -> bool:
    """Of a folder that is not there: whether it can be made."""
    path = Path(os.path.expanduser(folder))  # noqa: PTH111 (pathlib's raises if there is no home)
    nearest = next(each for each in (path, *path.parents) if os.access(each, os.F_OK))
    return os.access(nearest, os.W_OK)
