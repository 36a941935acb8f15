"""sparring balance PLAYER [flags]

PLAYER takes every seat, to show whether a game is fair and what its play is like. mcts will do, with --game.
"""

import json

from absl import flags

from . import binary, game_arguments, game_flags

flags.adopt_module_key_flags(game_flags)
_GAMES = flags.DEFINE_integer("games", None, "How many to play. Default: 10,000, or a minute's worth.")
_VERSUS = flags.DEFINE_multi_string("versus", [], "An argument of a second setting, such as 'game.size = 7'.")
_SEED = flags.DEFINE_integer("seed", 0, "Seeds the deals and the player's choices. Default: 0.")
_REPORT_DIR = flags.DEFINE_string("report_dir", None, "Also write a page of plots, balance.html, there.")
_JSON = flags.DEFINE_bool("json", False, "Print the result as one line of JSON.")


def main(arguments: list[str]) -> None:
    from .. import api
    from ..arena.balance_table import remarks_of, studies_of, table_of, title_of

    result = api.balance(
        arguments[0],
        versus=dict(map(game_arguments.read_binding, _VERSUS.value)),
        games=_GAMES.value,
        seed=_SEED.value,
        report_dir=_REPORT_DIR.value,
        show_progress=True,
        **game_flags.options(),
    )
    if _JSON.value:
        binary.say(json.dumps(result, default=repr))
        return
    binary.say(f"{result['game']}, with {result['player']} in every seat. Intervals are 95%.")
    rows = [["", *map(title_of, studies_of(result))]] * ("versus" in result) + table_of(result)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        binary.say("  ".join(map(str.ljust, row, widths)).rstrip())
    for heading, lines in remarks_of(result).items():
        binary.say("\n- ".join([f"\n{heading}", *lines]))
    if "page" in result:
        binary.say(f"\n{result['page']}")


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
