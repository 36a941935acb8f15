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
    random_at: str = ""  # A game of one seat at which random play is scored too.


def bound(bindings: str) -> str:
    return " ".join(f"--gin_bindings={each}" for each in bindings.split())


TIC_TAC_TOE = "python:examples/tic_tac_toe.py:TicTacToe"
PERFECT = "python:benchmarks/perfect_tic_tac_toe.py:Perfect"
CATCH, EMPTY_GOAL = "gymnasium:benchmarks.catch:Catch-v0", "football:academy_empty_goal_close"
STAND_IN = "starcraft:stand_in"
SMALL_MIRROR = "chess_alphazero_original --game=connect4 " + bound(
    "Run.encoding=None CNN.filters=(64,64,64) CNN.kernels=(3,3,2) CNN.strides=(1,1,1)"
)
FIGURES = {
    "big2": Figure("big2_ppo", 20_000, ("random", "greedy", "reference")),
    "big2_original": Figure("big2_ppo_original --minutes=10", 20_000, ("random",)),
    "witches": Figure("witches_ppo", 20_000, ("random", "careful")),
    "witches_league": Figure("witches_league", 20_000, ("random", "careful")),
    "witches_original": Figure("witches_ppo_original --minutes=5", 4000, ("random",)),
    "durak": Figure("durak_ppo", 20_000, ("defensive", "aggressive", "random")),
    "durak_original": Figure("durak_ppo_original --minutes=1", 4000, ("random",)),
    "kuhn": Figure("ppo --game=openspiel:kuhn_poker --minutes=2", 2, evaluate="--exploitability"),
    "leduc": Figure("ppo --game=openspiel:leduc_poker --minutes=40", 2, evaluate="--exploitability"),
    "pettingzoo": Figure(
        "ppo --game=pettingzoo:pettingzoo.classic.tictactoe_v3 --minutes=2", 4000, ("random",), 1, "--greedy"
    ),
    "tic_tac_toe": Figure(f"ppo --game={TIC_TAC_TOE} --minutes=1", 4000, ("random",)),
    "connect4": Figure("connect4_alphazero", 200, ("minimax",), 1, "--simulations=600"),
    "chess": Figure("chess_alphazero", 200, ("random", "untrained", "material"), 1, "--simulations=100"),
    "chess_original": Figure("chess_alphazero_original", 100, ("random", "untrained"), 1, "--simulations=30"),
    "connect4_original": Figure(SMALL_MIRROR, 400, ("untrained",), 1, "--simulations=30"),
    "connect4_original_300": Figure(
        f"{SMALL_MIRROR} {bound('Run.games=4500 Run.tables=300 Run.rollout_games=300')}",
        400,
        ("untrained",),
        1,
        "--simulations=30",
    ),
    "tic_tac_toe_alphazero": Figure(
        f"alphazero --game={TIC_TAC_TOE} --minutes=3", 20_000, ("random", PERFECT), 1, "--greedy"
    ),
    "empty_goal": Figure(f"football_league --game={EMPTY_GOAL} --minutes=10", 200),
    "football_original": Figure(
        f"football_league_original --game={EMPTY_GOAL} --steps=144000 {bound('Processes.count=16')}",
        200,
        random_at=EMPTY_GOAL,
    ),
    "three_against_one": Figure(
        "football_league --game=football:academy_3_vs_1_with_keeper --minutes=30", 200
    ),
    "stand_in": Figure(f"starcraft_dqn --game={STAND_IN} --steps=40000", 200),
    "starcraft_original": Figure(f"starcraft_dqn_original --game={STAND_IN}", 100, random_at=STAND_IN),
    "stand_in_ppo": Figure("benchmarks/stand_in_ppo.gin", 200),
    "snake": Figure("snake_a2c", 2000),
    "snake_original": Figure("snake_a2c_original --steps=1200000", 2000),
    "pong": Figure("atari_ppo", 32),
    "pong_lstm": Figure("atari_ppo_lstm", 32),
    "breakout": Figure("atari_ppo --game=atari:breakout --minutes=60", 32, random_at="atari:breakout"),
    "catch_original": Figure(f"atari_ppo_original --game={CATCH} --steps=100000", 1000, random_at=CATCH),
    "catch_lstm_original": Figure(
        f"atari_ppo_lstm_original --game={CATCH} --steps=100000", 1000, random_at=CATCH
    ),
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
    terms = [f"--games={figure.games}", f"--seed={EVALUATION_SEED}", *figure.evaluate.split()]
    if figure.random_at:
        print(f"random: {describe(sparring('evaluate', 'random', f'--game={figure.random_at}', *terms))}")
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
                unmoved = bound("AlphaZero.learning_rate=0 Run.evaluation_seconds=None").split()
                sparring("train", *figure.train.split(), f"--run_dir={players[1]}", "--steps=1", *unmoved)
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
