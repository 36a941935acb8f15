"""sparring export PLAYER --export_dir=DIR [flags]

Writes a run's newest checkpoint, or any stored bot, as the next numbered SavedModel in DIR.
Its card, README.md, gives its inputs and outputs, an example, and its strength, which is measured now.
"""

import signal
from typing import Any

from absl import flags

from ..core.errors import SparringError
from . import binary, threads_flag

flags.adopt_module_key_flags(threads_flag)
_EXPORT_DIR = flags.DEFINE_string("export_dir", None, "The model's folder, in TensorFlow Serving's layout.")
_FORMAT = flags.DEFINE_string("format", "savedmodel", "savedmodel; or tflite, onnx or web to add that to it.")
_QUANTIZE = flags.DEFINE_bool("quantize", False, "Store the TFLite model's weights in fewer bits.")
_GAME = flags.DEFINE_string("game", None, "The game to measure it in. A trained player knows its own.")
_OPPONENT = flags.DEFINE_string("opponent", "random", "Whom to measure it against. Default: random.")
_GAMES = flags.DEFINE_integer("games", None, "Games for that; 0 plays none. Default: up to 1000.")
_CHANGES = flags.DEFINE_bool("allow_changes", False, "Measure it although the game's rules have changed.")


def main(arguments: list[str]) -> None:
    if not _EXPORT_DIR.value:
        raise SparringError("Name a folder for the export with --export_dir.")
    from .. import api

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the draft is removed.
    options: dict[str, Any] = {
        each.name: each.value for each in (_FORMAT, _QUANTIZE, _GAME, _OPPONENT, _GAMES, _CHANGES)
    }
    binary.say(api.export(arguments[0], _EXPORT_DIR.value, show_progress=True, **options))


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
