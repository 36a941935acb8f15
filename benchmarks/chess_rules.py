"""Perft against python-chess on one core, and the share of self-play's time that the rules take.

python -m benchmarks.chess_rules
"""

import cProfile
import pstats
import tempfile
import time
from contextlib import closing
from pathlib import Path

import chess

from sparring.assembly.opening import open_config
from sparring.envs.chess import notation, rules

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


def peer_perft(board: chess.Board, depth: int) -> int:
    if depth == 1:
        return board.legal_moves.count()
    lines = 0
    for move in board.legal_moves:
        board.push(move)
        lines += peer_perft(board, depth - 1)
        board.pop()
    return lines


def compare_perft(fen: str, depth: int) -> None:
    state = notation.read_fen(fen)[0]
    rules.perft(state, 1)
    start, lines, middle = time.perf_counter(), rules.perft(state, depth), time.perf_counter()
    assert peer_perft(chess.Board(fen), depth) == lines
    ours, peer = lines / (middle - start), lines / (time.perf_counter() - middle)
    print(
        f"perft {depth}, {lines:,} lines: {ours:,.0f} against {peer:,.0f} a second, {ours / peer:.0f} times"
    )


def rules_share() -> float:
    """Time in envs/chess (moves, endings, planes, masks) over all of an untrained network's self-play."""
    bindings = ["AlphaZero.shards = 1"]  # The profiler sees one thread.
    with (
        open_config("chess_alphazero", None, None, None, [], bindings) as config,
        tempfile.TemporaryDirectory() as folder,
    ):
        from sparring.assembly.learner import assemble, training_env

        with closing(training_env(config)) as env:
            actor, profile = assemble(config, env, Path(folder), 0).actor, cProfile.Profile()
            actor.collect(0)
            profile.runcall(lambda: [actor.collect(0) for _ in range(4)])
    seconds = [
        (Path(file).parent.name, entry[2]) for (file, _, _), entry in pstats.Stats(profile).stats.items()
    ]
    return sum(own for folder, own in seconds if folder == "chess") / sum(own for _, own in seconds)


if __name__ == "__main__":
    compare_perft(notation.START, 5)
    compare_perft(KIWIPETE, 4)
    print(f"The rules take {rules_share():.1%} of self-play's time.")
