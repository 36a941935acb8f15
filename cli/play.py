"""sparring play PLAYER [flags]

Opens a page on which you play against PLAYER, which takes every other seat. Ctrl-C stops.
"""

import sys
import threading
import webbrowser
from typing import Any

from absl import flags

from ..core.errors import NotInstalled
from . import address_flags, binary, game_flags

flags.adopt_module_key_flags(address_flags)
flags.adopt_module_key_flags(game_flags)
_TERMINAL = flags.DEFINE_bool("terminal", False, "Play one game here, in text.")
_SEAT = flags.DEFINE_integer(
    "seat", None, "Your seat, from 0. Default: 0, or in a game of one seat you watch."
)
_WATCH = flags.DEFINE_bool("watch", False, "Take no seat.")
_SEED = flags.DEFINE_integer("seed", None, "Seeds the deals and the bot's choices.")
_REVEAL = flags.DEFINE_bool(
    "reveal", False, "Show all moves, and a rendering that may give hidden cards away."
)
_LOG = flags.DEFINE_string("log", None, "Add each game to this file, as a line of JSON.")
_BROWSER = flags.DEFINE_bool("browser", True, "Open the page. --nobrowser only prints its address.")


def main(arguments: list[str]) -> None:
    from .. import api

    def announce(address: str) -> None:
        binary.say(f"Play at {address}")
        if _BROWSER.value:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    options: dict[str, Any] = {each.name: each.value for each in (_SEAT, _WATCH, _SEED, _REVEAL, _LOG)}
    api.play(
        arguments[0],
        terminal=(_TERMINAL.value or not _has_page()) and (sys.stdin, binary.results()),
        on_ready=announce,
        **options,
        **address_flags.options(),
        **game_flags.options(),
    )


def _has_page() -> bool:
    from ..api.service import import_web

    try:
        import_web()
    except NotInstalled as error:
        print(f"Playing in text, since the page needs the extra `serve`. {error.message}", file=sys.stderr)
        return False
    return True


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
