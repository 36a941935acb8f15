"""sparring uci PLAYER [flags]

Makes a chess player an engine: give this command line to a chess program that speaks UCI.
"""

import io
import sys

from absl import flags

from . import binary, threads_flag

flags.adopt_module_key_flags(threads_flag)
_LEVEL = flags.DEFINE_integer("level", None, "From 1, a weak one, to 5. Default: 5.")
_SEED = flags.DEFINE_integer("seed", None, "Seeds a player that uses chance.")


def main(arguments: list[str]) -> None:
    from .. import api

    commands = io.TextIOWrapper(sys.stdin.buffer, "utf-8", errors="replace")
    api.uci(arguments[0], commands, binary.results(), level=_LEVEL.value, seed=_SEED.value)


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
