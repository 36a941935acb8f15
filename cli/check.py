"""sparring check GAME [flags]

Plays seeded random games, and names the first rule that the game breaks, with the seed and the moves.
If it breaks none, prints its speed, its length and each seat's score.
"""

import json

from absl import flags

from . import binary, game_arguments, threads_flag

flags.adopt_module_key_flags(game_arguments)
flags.adopt_module_key_flags(threads_flag)
_GAMES = flags.DEFINE_integer(
    "games", 200, "How many games to play, within 20 seconds of the first. Default: 200."
)
_SEED = flags.DEFINE_integer("seed", 0, "The first game's seed. Default: 0.")
_JSON = flags.DEFINE_bool("json", False, "Print the result as one line of JSON.")


def main(arguments: list[str]) -> None:
    from .. import api

    result = api.check(
        arguments[0], game_arguments=game_arguments.read(), games=_GAMES.value, seed=_SEED.value
    )
    if _JSON.value:
        binary.say(json.dumps(result))
        return
    binary.say(f"{result['game']} broke no rule in {result['games']:,} random games.")
    compiled = ", compiled" * result["compiled"]
    binary.say(f"Speed: {result['steps_per_second']:,.0f} steps a second, with observations{compiled}")
    if cost := result.get("uncompiled"):
        binary.say(f"Not compiled: {cost['reason']}")
        binary.say(
            f"In Python the rules take {cost['share_of_time']:.1%} of the time. Compiled, it could make "
            f"up to {cost['most_steps_per_second']:,.0f} steps a second."
        )
    binary.say("Length: {mean:,.1f} moves on average, from {least:,} to {most:,}".format(**result["length"]))
    for number, seat in enumerate(result["seats"]):
        interval = " (95% interval {:+.2f} to {:+.2f})".format(*seat["ci95"]) if seat["ci95"] else ""
        binary.say(f"Seat {number} scores {seat['mean']:+.2f}{interval}")


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, 1))
