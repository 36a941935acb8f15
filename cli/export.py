"""sparring export PLAYER --export_dir=DIR [flags]

Writes a run's newest checkpoint, or any stored bot, as the next numbered SavedModel in DIR.
"""

from absl import flags

from ..core.errors import SparringError
from . import binary

_EXPORT_DIR = flags.DEFINE_string("export_dir", None, "The model's folder, in TensorFlow Serving's layout.")
_FORMAT = flags.DEFINE_string("format", "savedmodel", "The format. Default: savedmodel.")


def main(arguments: list[str]) -> None:
    if not _EXPORT_DIR.value:
        raise SparringError("Name a folder for the export with --export_dir.")
    from .. import api

    print(api.export(arguments[0], _EXPORT_DIR.value, format=_FORMAT.value))


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
