"""Plays `sparring uci` against Stockfish, with python-chess as the arbiter.

    python -m benchmarks.stockfish PLAYER [--games=N] [--elo=N] [--seconds=X | --nodes=N]

Stockfish plays at this `UCI_Elo`, or else at its weakest level. Each side has --seconds a move. With --nodes,
ours searches that much, and Stockfish to depth 1. With neither, both have 5 s and 0.05 s more for each move.
Each opening is played from both sides. It is a few random moves that Stockfish finds level.
"""

import argparse
import itertools
import os
import random
import shutil
import sys
import time
from collections import Counter

import chess
from chess.engine import Limit, SimpleEngine

SECONDS, INCREMENT = 5, 0.05
_OPENING_PLIES, _LEVEL = 4, 60  # Centipawns.


def opening(judge: SimpleEngine, number: int) -> chess.Board:
    for attempt in itertools.count():
        board, rng = chess.Board(), random.Random(f"{number} {attempt}")
        while board.ply() < _OPENING_PLIES:
            board.push(rng.choice(list(board.legal_moves)))
        score = judge.analyse(board, Limit(depth=8), game=object()).get("score")
        if score and abs(score.white().score(mate_score=10_000)) <= _LEVEL:
            return board
    raise AssertionError


def play(engines: dict[bool, SimpleEngine], ours: bool, board: chess.Board, given: argparse.Namespace) -> str:
    """python-chess raises on an illegal move."""
    clocks, game = dict.fromkeys(chess.COLORS, float(SECONDS)), object()
    while not (board.is_game_over() or board.is_repetition() or board.halfmove_clock >= 100):
        limit = Limit(
            white_clock=clocks[True], black_clock=clocks[False], white_inc=INCREMENT, black_inc=INCREMENT
        )
        if given.nodes:
            limit = Limit(nodes=given.nodes) if board.turn == ours else Limit(depth=1)
        elif given.seconds:
            limit = Limit(time=given.seconds)
        start = time.monotonic()
        move = engines[board.turn].play(board, limit, game=game).move
        clocks[board.turn] -= time.monotonic() - start
        if clocks[board.turn] < 0 and not (given.nodes or given.seconds):
            return "lost on time" if board.turn == ours else "won on time"
        clocks[board.turn] += INCREMENT
        assert move
        board.push(move)
    return ("lost" if board.turn == ours else "won") if board.is_checkmate() else "drawn"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--games", type=int, default=10)
    for name, kind in {"nodes": int, "elo": int, "seconds": float}.items():
        parser.add_argument(f"--{name}", type=kind)
    given = parser.parse_args()
    program = shutil.which("stockfish", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    command = [sys.executable, "-m", "sparring.cli.uci", given.player]
    with (
        SimpleEngine.popen_uci(program or sys.exit("Install Stockfish: apt-get install stockfish")) as theirs,
        SimpleEngine.popen_uci(command) as ours,
    ):
        boards = [opening(theirs, game // 2) for game in range(given.games)]
        theirs.configure(
            {"UCI_LimitStrength": True, "UCI_Elo": given.elo} if given.elo else {"Skill Level": 0}
        )
        ours.ping()
        if given.seconds:  # After installing, only a shallow search would play the first games.
            ours.play(chess.Board(), Limit(depth=2))
        results = Counter(
            play({game % 2 == 0: ours, game % 2 == 1: theirs}, game % 2 == 0, board, given)
            for game, board in enumerate(boards)
        )
        points = results["won"] + results["won on time"] + results["drawn"] / 2
        print(f"Against {theirs.id['name']}: {points / given.games:.1%} of the points, {dict(results)}")
