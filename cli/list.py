"""sparring list [flags]

Shows the shipped configs, games, players and bots.
"""

import json
from collections.abc import Sequence

from absl import flags

from . import binary

_JSON = flags.DEFINE_bool("json", False, "Print one line of JSON.")


def main(arguments: Sequence[str]) -> None:
    from .. import api

    catalog = api.catalog()
    if _JSON.value:
        binary.say(json.dumps(catalog))
        return
    width = max(len(name) for section in catalog.values() for name in section) + 2
    binary.say("Configs")
    for name, purpose in catalog["configs"].items():
        binary.say(f"  {name:{width}}{purpose}")
    binary.say("\nGames")
    for name, game in catalog["games"].items():
        players, encodings = ", ".join(game["players"]), ", ".join(game["encodings"])
        binary.say(f"  {name:{width}}seats: {game['seats']}; players: {players}; encodings: {encodings}")
    for name, family in catalog["families"].items():
        needs = f"; needs the extra [{family['extra']}]" if family["extra"] else ""
        binary.say(f"  {name + ':NAME':{width}}such as {name}:{family['example']}{needs}")
    binary.say("\nTrained bots")
    for name, folder in catalog["bots"].items():
        binary.say(f"  {name:{width}}{folder}")


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(0, 0))
