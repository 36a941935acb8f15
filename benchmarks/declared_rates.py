"""The declared Hearts and Azul against their plain twins: length, random play, training, and compiling.

python -m benchmarks.declared_rates [--minutes=1]
"""

import argparse
import ast
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sparring.arena.conformance import random_play_rate
from sparring.core.compiling import cache_folder
from sparring.envs.registry import game_id, make_env

ROOT = Path(__file__).parent.parent
# What only the players use.
PLAYERS = {"Heuristic", "Rollouts", "ace_of", "rank", "tile_worth", "progress"}
LOAD = """
import sys, time
from sparring.envs.registry import game_id, make_env
import sparring.envs.python_game
start = time.perf_counter()
make_env(game_id(sys.argv[1]), 1)
print(time.perf_counter() - start)
"""
TRAIN = """
import sys, tempfile
from sparring import api
with tempfile.TemporaryDirectory() as folder:
    result = api.train("ppo", folder, game=sys.argv[1], minutes=float(sys.argv[2]), show_progress=False)
print(result["steps"] / result["seconds"])
"""


def length(path: Path) -> int:
    """Lines that hold code, without docstrings, comments and players."""
    text = path.read_text(encoding="utf-8")
    left_out = [
        node
        for node in ast.walk(ast.parse(text))
        if getattr(node, "name", None) in PLAYERS
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    skipped = {line for node in left_out for line in range(node.lineno, node.end_lineno + 1)}
    return sum(
        n not in skipped and line.strip()[:1] not in "#" for n, line in enumerate(text.splitlines(), 1)
    )


def random_rate(game: str) -> float:
    with closing(make_env(game_id(game), 1024)) as env:
        return random_play_rate(env, seconds=3)


def in_new_process(program: str, *arguments: object, **variables: str) -> float:
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return float(subprocess.run(command, env=os.environ | variables, capture_output=True, check=True).stdout)


def report(what: str, ours: float, theirs: float) -> None:
    print(f"  {what}: {ours:,.0f} against {theirs:,.0f}, {ours / theirs:.2f} times", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    minutes = parser.parse_args().minutes
    for name in "Hearts", "Azul":
        files = [ROOT / folder / f"{name.lower()}.py" for folder in ("examples", "benchmarks/twins")]
        games = [f"python:{file}:{name}" for file in files]
        print(name)
        report("lines of code", *map(length, files))
        report("random steps a second", *map(random_rate, games))
        with tempfile.TemporaryDirectory(dir=cache_folder()) as empty:
            starts = [in_new_process(LOAD, games[0], NUMBA_CACHE_DIR=f"{empty}/new") for _ in range(2)]
            for compiled in Path(empty).rglob("*.compiled"):
                compiled.unlink()
            again = in_new_process(LOAD, games[0], NUMBA_CACHE_DIR=f"{empty}/new")
        print(f"  loads in {starts[0]:.1f} s at first, {again:.1f} s for new rules, {starts[1]:.2f} s later")
        if minutes:
            report("training steps a second", *(in_new_process(TRAIN, game, minutes) for game in games))
