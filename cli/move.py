"""sparring move PLAYER [flags]

Reads one JSON request a line, and answers each in order with {"move", "probabilities", "value"} or {"error"}.
For Big 2: {"hand": ["4C", "TD", ...], "moves": ["3D", "pass", "5H", ...]}
"""

import sys

from absl import flags

from . import binary, game_flags

flags.adopt_module_key_flags(game_flags)
_SEED = flags.DEFINE_integer("seed", None, "Seeds the sampling.")


def main(arguments: list[str]) -> None:
    from .. import api
    from ..serving.lines import answer_lines

    bot = api.load_bot(arguments[0], seed=_SEED.value, **game_flags.options())
    answer_lines(bot, sys.stdin.buffer, binary.results())


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
