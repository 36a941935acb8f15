"""The flags that the commands which take a PLAYER share."""

from typing import Any

from absl import flags

from . import game_arguments, threads_flag

_GAME = flags.DEFINE_string("game", None, "The game. A trained player knows its own.")
flags.adopt_module_key_flags(game_arguments)
flags.adopt_module_key_flags(threads_flag)
_GREEDY = flags.DEFINE_bool("greedy", False, "Trained bots play their best move instead of sampling.")
_SECONDS = flags.DEFINE_float("seconds", 0.0, "Trained bots search this long for a move. Default: 0.")
_SIMULATIONS = flags.DEFINE_integer("simulations", 0, "Or they search this much, repeatably. Default: 0.")
_LEVEL = flags.DEFINE_integer("level", None, "Trained bots play from 1, weakly, to 5. Default: 5.")
_CHANGES = flags.DEFINE_bool(
    "allow_changes", False, "Bots play on, although their game's rules have changed."
)


def options() -> dict[str, Any]:
    return {
        "game": _GAME.value,
        "game_arguments": game_arguments.read(),
        "greedy": _GREEDY.value,
        "seconds": _SECONDS.value,
        "simulations": _SIMULATIONS.value,
        "level": _LEVEL.value,
        "allow_changes": _CHANGES.value,
    }
