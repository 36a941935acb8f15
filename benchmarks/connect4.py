"""A player's mistakes on solved Connect Four positions, from Pascal Pons's test sets.

    python -m benchmarks.connect4 PLAYER [--simulations=600] [--tuning] [--declared]

It uses the odd data rows (the first, the third, ...). The even ones, for tuning, come with --tuning.
With --declared, PLAYER is a bot of `declared_connect4.py`.
"""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import reference
from sparring import api

DECLARED = f"python:{Path(__file__).with_name('declared_connect4.py')}:ConnectFour"


def mistakes(player: str, simulations: int, tuning: bool = False, declared: bool = False) -> dict[str, float]:
    """For each set, the share of moves that turn a win into less, or a draw into a loss."""
    if not (data := reference.data_folder()):
        sys.exit(reference.NO_DATA)
    with (data / "connect4_positions.tsv").open(encoding="utf-8") as file:
        positions = list(csv.DictReader(file, delimiter="\t"))[tuning::2]
    game, first = (DECLARED, 0) if declared else ("connect4", 1)  # Its name for the first column.
    bot = api.load_bot(player, game=game, simulations=simulations, greedy=True, seed=0)
    requests = [{"moves": [int(column) - 1 + first for column in each["moves"]]} for each in positions]
    answers, wrong = bot.moves(requests), defaultdict(list)
    for position, answer in zip(positions, answers, strict=True):
        signs = {n: np.sign(int(position[f"col{n}"])) for n in "1234567" if position[f"col{n}"] != "-"}
        wrong[position["set"]].append(signs[str(int(answer["move"]) + 1 - first)] < max(signs.values()))
    return {name: float(np.mean(each)) for name, each in wrong.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--simulations", type=int, default=600)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--declared", action="store_true")
    shares = mistakes(**vars(parser.parse_args()))
    by_set = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    print(f"{np.mean(list(shares.values())):.2%} mistakes ({by_set})")
