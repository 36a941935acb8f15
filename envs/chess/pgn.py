"""Games as PGN, with moves in standard algebraic notation."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import rules
from .board import KING, PAWN
from .notation import LETTERS, SQUARES, START, legal_moves, read_fen


def write_pgn(moves: Sequence[int], players: Sequence[str], number: int) -> str:
    """A game from the usual start. One that the move limit cut has the result "*"."""
    state, words = read_fen(START)[0], []
    for ply, move in enumerate(moves):
        words += [f"{ply // 2 + 1}."] * (ply % 2 == 0) + [_describe(state, move)]
        rules.make(state, move)
        if rules.in_check(state, (ply + 1) % 2):
            words[-1] += "+" if legal_moves(state) else "#"
    reason = rules.ending(state, np.empty(rules.MOST_MOVES, np.int32))
    result = {rules.GOES_ON: "*", rules.CHECKMATE: "1-0" if len(moves) % 2 else "0-1"}.get(reason, "1/2-1/2")
    tags = {"Event": "Sparring match", "Site": "?", "Date": "????.??.??", "Round": str(number)}
    tags |= {"White": players[0], "Black": players[1], "Result": result}
    header = "".join(f'[{name} "{_escaped(value)}"]\n' for name, value in tags.items())
    return f"{header}\n{textwrap.fill(' '.join([*words, result]), 79, break_on_hyphens=False)}\n\n"


def _describe(state: Any, move: int) -> str:
    source, target, becomes = move & 63, move >> 6 & 63, move >> 12
    kind, (file, rank) = state["kinds"][source], SQUARES[source]
    if kind == KING and abs(target - source) == 2:
        return "O-O" if target > source else "O-O-O"
    if kind == PAWN:
        capture = f"{file}x" if (target - source) % 8 else ""
        return capture + SQUARES[target] + (f"={LETTERS[becomes]}" if becomes else "")
    sources = [other & 63 for other in legal_moves(state) if other >> 6 == target and other != move]
    rivals = [SQUARES[square] for square in sources if state["kinds"][square] == kind]
    which = next(hint for hint in ("", file, rank, file + rank) if not any(hint in rival for rival in rivals))
    return LETTERS[kind] + which + "x" * bool(state["kinds"][target]) + SQUARES[target]


def _escaped(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable.replace("\\", "\\\\").replace('"', '\\"')
