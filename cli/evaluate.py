"""sparring evaluate PLAYER [PLAYER...] [flags]

Scores players, with seats rotated over the same deals. The last player fills the remaining seats.
A PLAYER is a run, a checkpoint, an export, bot:NAME, random, mcts, a game's baseline, or
python:file.py:Name. PLAYER@seconds=0.1,greedy gives one player its own options.
"""

import json

from absl import flags

from . import binary, game_flags

flags.adopt_module_key_flags(game_flags)
_GAMES = flags.DEFINE_integer("games", 1000, "How many games to play. Default: 1000.")
_SEED = flags.DEFINE_integer("seed", 0, "Seeds the deals and the players' choices. Default: 0.")
_OPENING = flags.DEFINE_integer(
    "opening_moves", None, "Random first moves. Default: some if all games go alike."
)
_PGN = flags.DEFINE_string("pgn", None, "Write a chess match's games to this file.")
_LOG = flags.DEFINE_string("log", None, "Write the games to this file, a line of JSON each.")
_VIDEO = flags.DEFINE_string("video", None, "Record one game to this .mp4, .webm or .gif file.")
_EXPLOITABILITY = flags.DEFINE_bool(
    "exploitability", False, "Also find what a best response gains on PLAYER."
)
_STEPS = flags.DEFINE_integer("steps", None, "Steps to train that response, where it cannot be computed.")
_MINUTES = flags.DEFINE_float("minutes", None, "Or minutes to train it. Default: 2.")
_JSON = flags.DEFINE_bool("json", False, "Print the result as one line of JSON.")


def main(arguments: list[str]) -> None:
    from .. import api

    result = api.evaluate(
        *arguments,
        games=_GAMES.value,
        seed=_SEED.value,
        opening_moves=_OPENING.value,
        pgn=_PGN.value,
        log=_LOG.value,
        video=_VIDEO.value,
        exploitability=_EXPLOITABILITY.value,
        steps=_STEPS.value,
        minutes=_MINUTES.value,
        show_progress=True,
        **game_flags.options(),
    )
    if _JSON.value:
        binary.say(json.dumps(result))
        return
    width = max(len(name) for name in [*arguments, "player"])
    opening = f", each after {result['opening_moves']} random move(s)" if result["opening_moves"] else ""
    binary.say(
        f"{result['game']}, {result['games']:,} games, {result['distinct_games']:,} of them distinct{opening}"
    )
    binary.say(f"{'player':{width}}  {'mean':>9}  {'95% interval':>20}  {'wins':>6}")
    for player in result["players"]:
        interval = "{:+.2f} to {:+.2f}".format(*player["ci95"]) if player["ci95"] else "-"
        wins = "-" if player["win_rate"] is None else f"{player['win_rate']:.1%}"
        binary.say(f"{player['name']:{width}}  {player['mean']:+9.2f}  {interval:>20}  {wins:>6}")
    if gain := result.get("exploitability"):
        interval = ", 95% interval {:+.4f} to {:+.4f}".format(*gain["ci95"]) if gain["ci95"] else ""
        method = "exact" if gain["exact"] else f"a lower bound, from a trained response{interval}"
        binary.say(f"Exploitability: {gain['value']:.4f} a game ({method})")


if __name__ == "__main__":
    binary.run(main, __doc__ or "", arguments=(1, binary.ANY))
