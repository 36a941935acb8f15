"""The config `auto` against the other general learners, each with the same budget, on varied games.

    python -m benchmarks.auto_choices [--minutes=2] [--threads=1] [--seconds=0.005] [GAME ...]

With several seats, `auto`'s bot plays copies of the other, and both get these seconds a move. Alone, each
plays by itself. All play their best moves.
"""

import argparse
import tempfile

from benchmarks.strength import sparring

GAMES = (
    "connect4",
    "openspiel:breakthrough(rows=6,columns=6)",
    "openspiel:hex(board_size=7)",
    "openspiel:mancala",
    "openspiel:dots_and_boxes(num_rows=3,num_cols=3)",
    "openspiel:einstein_wurfelt_nicht",
    "python:benchmarks/pig.py:Pig",
    "python:examples/azul.py:Azul",
    "python:examples/game_2048.py:Game2048",
)


def compared(game: str, given: argparse.Namespace, folder: str) -> list[str]:
    terms = [
        f"--minutes={given.minutes}",
        f"--threads={given.threads}",
        "--gin_bindings=Run.evaluation_seconds=None",
    ]
    for config in ("auto", *given.rivals):
        sparring("train", config, f"--game={game}", f"--run_dir={folder}/{config}", *terms)
    is_alone = len(sparring("check", game)["seats"]) == 1
    flags = [f"--games={given.games}", "--greedy", *[f"--seconds={given.seconds}"] * (not is_alone)]

    def standing(*configs: str) -> dict:
        return sparring("evaluate", *(f"{folder}/{each}" for each in configs), *flags)["players"][0]

    if is_alone:
        own = standing("auto")["mean"]
        return [f"{own:,.0f} against {standing(rival)['mean']:,.0f}" for rival in given.rivals]
    standings = [standing("auto", rival) for rival in given.rivals]
    return [f"{(1 + each['win_rate'] - each['loss_rate']) / 2:.0%}" for each in standings]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=GAMES)
    parser.add_argument("--rivals", nargs="+", default=["ppo", "alphazero"])
    for name, default in {"minutes": 2.0, "threads": 1, "seconds": 0.005, "games": 200}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    given = parser.parse_args()
    print(f"| game | {' | '.join(given.rivals)} |")
    for game in given.names:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| `{game}` | {' | '.join(compared(game, given, folder))} |", flush=True)
