"""Trains a shipped config from random weights, and scores the final weights on games it has not seen.

python -m benchmarks.strength NAME [--threads=N] [--keep=DIR]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import reference
from benchmarks.machine import matmul_gflops


class Figure(NamedTuple):
    train: str  # The arguments of `sparring train`.
    games: int
    opponents: tuple[str, ...] = ("",)
    seeds: int = 1
    evaluate: str = ""  # More flags for `sparring evaluate`.


TIC_TAC_TOE = "python:examples/tic_tac_toe.py:TicTacToe"
PERFECT = "python:benchmarks/perfect_tic_tac_toe.py:Perfect"
FIGURES = {
    "big2": Figure("big2_ppo", 20_000, ("random", "greedy", "reference")),
    "big2_original": Figure("big2_ppo_original --minutes=10", 20_000, ("random",)),
    "witches": Figure("witches_ppo", 20_000, ("random", "careful")),
    "witches_original": Figure("witches_ppo_original --minutes=5", 4000, ("random",)),
    "durak": Figure("durak_ppo", 20_000, ("defensive", "aggressive", "random")),
    "durak_original": Figure("durak_ppo_original --minutes=1", 4000, ("random",)),
    "kuhn": Figure("ppo --game=openspiel:kuhn_poker --minutes=2", 2, evaluate="--exploitability"),
    "leduc": Figure("ppo --game=openspiel:leduc_poker --minutes=20", 2, evaluate="--exploitability"),
    "pettingzoo": Figure(
        "ppo --game=pettingzoo:pettingzoo.classic.tictactoe_v3 --minutes=2", 4000, ("random",), 1, "--greedy"
    ),
    "tic_tac_toe": Figure(f"ppo --game={TIC_TAC_TOE} --minutes=1", 4000, ("random",)),
    "connect4": Figure("connect4_alphazero", 200, ("minimax",), 1, "--simulations=600"),
    "chess": Figure(
        "chess_alphazero --minutes=12", 200, ("random", "untrained", "material"), 1, "--simulations=100"
    ),
    "tic_tac_toe_alphazero": Figure(
        f"alphazero --game={TIC_TAC_TOE} --minutes=3", 20_000, ("random", PERFECT), 1, "--greedy"
    ),
    "empty_goal": Figure("football_league --game=football:academy_empty_goal_close --minutes=5", 200),
    "three_against_one": Figure(
        "football_league --game=football:academy_3_vs_1_with_keeper --minutes=30", 200
    ),
    "stand_in": Figure("starcraft_dqn --game=starcraft:stand_in --steps=40000", 200),
    "stand_in_ppo": Figure("benchmarks/stand_in_ppo.gin", 200),
    "snake": Figure("snake_a2c", 2000),
    "snake_original": Figure("snake_a2c_original --steps=1200000", 2000),
    "pong": Figure("atari_ppo", 32),
    "pong_lstm": Figure("atari_ppo_lstm", 32),
    "cartpole": Figure("ppo --game=gymnasium:CartPole-v1 --steps=100000", 100, seeds=3),
    "acrobot": Figure("ppo --game=gymnasium:Acrobot-v1 --steps=300000", 100, seeds=3),
    "pendulum": Figure("ppo --game=gymnasium:Pendulum-v1 --steps=300000", 100, seeds=3),
    "lunar_lander": Figure("ppo --game=gymnasium:LunarLander-v3 --steps=1000000", 100, seeds=3),
    "cartpole_dqn": Figure("dqn --game=gymnasium:CartPole-v1 --steps=100000", 100, seeds=3),
    "lunar_lander_dqn": Figure("dqn --game=gymnasium:LunarLander-v3 --steps=300000", 100, seeds=3),
}
EVALUATION_SEED = 1000


def sparring(command: str, *arguments: str) -> dict:
    """A command's result, and its peak memory as "mib"."""
    process = subprocess.Popen(
        [sys.executable, "-m", f"sparring.cli.{command}", *arguments, "--json"], stdout=subprocess.PIPE
    )
    output = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sparring {command} failed.")
    return {**json.loads(output), "mib": usage.ru_maxrss / 1024}


def measure(name: str, folder: Path, flags: list[str]) -> None:
    figure = FIGURES[name]
    for seed in range(figure.seeds):
        run_dir = folder / f"{name}_{seed}"
        run = sparring("train", *figure.train.split(), f"--run_dir={run_dir}", f"--seed={seed}", *flags)
        memory = run["mib"]
        minutes = run["seconds"] / 60
        print(f"{name}, seed {seed}: {run['steps']:,} steps, {minutes:.1f} minutes, {memory:,.0f} MiB")
        for opponent in figure.opponents:
            players = [str(run_dir), opponent] if opponent else [str(run_dir)]
            if opponent == "reference":
                if not (data := reference.data_folder()):
                    print(f"  against reference: skipped. {reference.NO_DATA}")
                    continue
                players[1] = str(reference.write_reference_bot(data, Path(tempfile.mkdtemp(dir=folder))))
            if opponent == "untrained":
                players[1] = str(folder / "untrained")
                unmoved = ["AlphaZero.learning_rate = 0", "Run.evaluation_seconds = None"]
                bindings = [f"--gin_bindings={binding}" for binding in unmoved]
                sparring("train", figure.train.split()[0], f"--run_dir={players[1]}", "--steps=1", *bindings)
            terms = [f"--games={figure.games}", f"--seed={EVALUATION_SEED}", *figure.evaluate.split()]
            result = describe(sparring("evaluate", *players, *terms))
            print(f"  {f'against {opponent}' if opponent else 'alone'}: {result}", flush=True)


def describe(result: dict) -> str:
    if "exploitability" in result:
        return f"exploitability {result['exploitability']['value']:.4f}"
    player = result["players"][0]
    losses = (
        ""
        if player["loss_rate"] is None
        else f", wins {player['win_rate']:.2%}, behind in {player['loss_rate']:.2%}"
    )
    means = [f"{each['mean']:+.3f} ± {each['ci95'][1] - each['mean']:.3f}" for each in result["players"]]
    return " to ".join(means) + losses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=FIGURES)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    options, train_flags = parser.parse_known_args()
    print(f"NumPy: {matmul_gflops():.0f} GFLOP/s", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.name, options.keep or Path(scratch), train_flags)
