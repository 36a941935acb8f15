"""sparring rate PLAYER... [flags]

Every two players meet, and all get an Elo rating with its interval. One run alone stands for its snapshots.
"""

import json
import sys
from typing import Any

from absl import flags

from . import binary, game_flags

flags.adopt_module_key_flags(game_flags)
_GAMES = flags.DEFINE_integer("games", 200, "Games for each pair. Default: 200.")
_SEED = flags.DEFINE_integer("seed", 0, "Seeds the deals and the players' choices. Default: 0.")
_SNAPSHOTS = flags.DEFINE_bool("snapshots", False, "Each run stands for all the bots that it has kept.")
_JSON = flags.DEFINE_bool("json", False, "Print the result as one line of JSON.")


def main(arguments: list[str]) -> None:
    from .. import api

    options: dict[str, Any] = {each.name: each.value for each in (_GAMES, _SEED, _SNAPSHOTS)}
    result = api.rate(*arguments, show_progress=True, **options, **game_flags.options())
    binary.say(json.dumps(result) if _JSON.value else _table(result))
    for first, second, third in result["cycles"]:
        cycle = f"{first} beats {second}, which beats {third}, which beats {first}"
        print(f"Warning: {cycle}. No single rating can describe that.", file=sys.stderr)


def _table(result: dict[str, Any]) -> str:
    names = [player["name"] for player in result["players"]]
    shares = {(each["first"], each["second"]): each["share"] for each in result["pairings"]}
    shares |= {(second, first): 1 - share for (first, second), share in shares.items()}
    width = max(map(len, [*names, "player"]))
    lines = [
        f"{result['game']}, {result['games']:,} games a pair. On the right: % of the points against each.",
        f"    {'player':{width}}  rating    95% interval " + "".join(f"{n + 1:5}" for n in range(len(names))),
    ]
    for place, player in enumerate(result["players"], start=1):
        name, interval = player["name"], "{:+.0f} to {:+.0f}".format(*player["ci95"])
        cells = "".join("    -" if other == name else f"{100 * shares[name, other]:5.0f}" for other in names)
        lines.append(f"{place:2}  {name:{width}}  {player['rating']:+6.0f}  {interval:>14} {cells}")
    return "\n".join(lines)


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, binary.ANY))
