"""Plays `sparring uci` against Stockfish at its weakest level, with python-chess as the arbiter.

    python -m benchmarks.stockfish PLAYER [--games=N] [--nodes=N]

With --nodes, ours searches that much for each move, and Stockfish to depth 1. Otherwise both have a clock.
"""

import argparse
import os
import random
import shutil
import sys
import time
from collections import Counter

import chess
from chess.engine import Limit, SimpleEngine

SECONDS, INCREMENT = 5, 0.05


def play(engines: dict[bool, SimpleEngine], ours: bool, nodes: int | None, number: int) -> str:
    """python-chess raises on an illegal move."""
    board, clocks, rng = (
        chess.Board(),
        dict.fromkeys(chess.COLORS, float(SECONDS)),
        random.Random(number // 2),
    )
    for _ in range(2):
        board.push(rng.choice(list(board.legal_moves)))
    while not board.is_game_over() and not (board.is_repetition() or board.halfmove_clock >= 100):
        limit = Limit(
            white_clock=clocks[True], black_clock=clocks[False], white_inc=INCREMENT, black_inc=INCREMENT
        )
        if nodes:
            limit = Limit(nodes=nodes) if board.turn == ours else Limit(depth=1)
        start = time.monotonic()
        move = engines[board.turn].play(board, limit, game=number).move
        clocks[board.turn] -= time.monotonic() - start
        if clocks[board.turn] < 0 and not nodes:
            return "lost on time" if board.turn == ours else "won on time"
        clocks[board.turn] += INCREMENT
        board.push(move)
    return ("lost" if board.turn == ours else "won") if board.is_checkmate() else "drawn"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--nodes", type=int)
    options = parser.parse_args()
    program = shutil.which("stockfish", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    with (
        SimpleEngine.popen_uci(
            program or sys.exit("Install Stockfish first: apt-get install stockfish")
        ) as theirs,
        SimpleEngine.popen_uci(
            [sys.executable, "-m", "sparring.cli.uci", options.player], timeout=120
        ) as ours,
    ):
        theirs.configure({"Skill Level": 0})
        ours.ping()
        results = Counter(
            play({game % 2 == 0: ours, game % 2 == 1: theirs}, game % 2 == 0, options.nodes, game)
            for game in range(options.games)
        )
        print(f"Against {theirs.id['name']}: {dict(results)}")
