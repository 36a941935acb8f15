"""FEN for positions, and UCI for moves."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.errors import SparringError
from ..requests import find_move
from . import rules
from .board import BIT, BLACK

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
LETTERS = ".PNBRQK"
SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]
_CASTLING_ROOKS = {"K": 7, "Q": 0, "k": 63, "q": 56}
_FIELDS = {
    "pieces": r"([pnbrqkPNBRQK1-8]{1,8}/){7}[pnbrqkPNBRQK1-8]{1,8}",
    "side to move": "[wbWB]",
    "castling rights": "-|[KQkq]{1,4}",
    "en passant square": "-|[a-hA-H][36]",
    "halfmove clock": "[0-9]{1,6}",
    "move number": "[0-9]{1,6}",
}


def read_fen(text: Any) -> np.ndarray:
    """An array of one state. The two counters may be left out; rights that the pieces deny are dropped."""
    fields = text.split() if isinstance(text, str) else []
    if not 4 <= len(fields) <= 6:
        raise SparringError(f'A FEN has six fields, or the first four, as in "{START}".')
    fields += ["0", "1"][len(fields) - 4 :]
    for (name, pattern), field in zip(_FIELDS.items(), fields, strict=True):
        if not re.fullmatch(pattern, field):
            raise SparringError(f"The FEN's {name} cannot be {field[:80]!r}.")
    pieces, mover, rights, passed, clock, number = fields
    states, side, letters = np.zeros(1, rules.STATE), "wb".index(mover.lower()), _read_pieces(pieces)
    for square, letter in enumerate(letters):
        if letter != ".":
            rules.place(states[0], square, LETTERS.index(letter.upper()), int(letter.islower()))
    states["ply"], states["clock"] = 2 * max(int(number) - 1, 0) + side, int(clock)
    for right, rook in _CASTLING_ROOKS.items():
        if right in rights and letters[rook // 8 * 8 + 4] + letters[rook] == ("KR", "kr")[right.islower()]:
            states["castling"] |= BIT[rook]
    if rules.in_check(states[0], 1 - side):
        raise SparringError("In this FEN, the side that has just moved is in check.")
    square = 0 if passed == "-" else SQUARES.index(passed.lower())
    has_stepped = square // 8 == (5, 2)[side] and letters[square ^ 8] + letters[square] == ("p.", "P.")[side]
    rules.arrive(states[0], square if has_stepped else 0)
    return states


def write_fen(state: Any) -> str:
    pieces = re.sub(r"\.+", lambda empty: str(len(empty[0])), "/".join(ranks(state)))
    rights = "".join(right for right, rook in _CASTLING_ROOKS.items() if state["castling"] & BIT[rook])
    passed = SQUARES[state["en_passant"]] if state["en_passant"] else "-"
    return (
        f"{pieces} {'wb'[state['ply'] % 2]} {rights or '-'} {passed} {state['clock']} {state['ply'] // 2 + 1}"
    )


def ranks(state: Any) -> list[str]:
    """The board from rank 8 down, with White in capitals and a dot for an empty square."""
    letters = "".join(
        LETTERS[kind].lower() if state["sides"][BLACK] & bit else LETTERS[kind]
        for kind, bit in zip(state["kinds"], BIT, strict=True)
    )
    return [letters[first : first + 8] for first in range(56, -1, -8)]


def legal_moves(state: Any) -> list[int]:
    moves = np.empty(rules.MOST_MOVES, np.int32)
    return moves[: rules.legal_moves(state, moves, len(moves))].tolist()


def uci(move: int) -> str:
    return SQUARES[move & 63] + SQUARES[move >> 6 & 63] + LETTERS[move >> 12].lower().strip(".")


def play_named(state: Any, names: Sequence[Any]) -> list[int]:
    """Makes the moves in place, and returns them. Play may go on past a draw that nobody claimed."""
    moves = []
    for number, name in enumerate(names, start=1):
        moves.append(find_move(name, {uci(move): move for move in legal_moves(state)}, number))
        rules.make(state, moves[-1])
    return moves


def _read_pieces(field: str) -> str:
    """A letter or a dot for each square, from a1 on."""
    rows = [re.sub("[1-8]", lambda empty: "." * int(empty[0]), row) for row in field.split("/")]
    if any(len(row) != 8 for row in rows):
        raise SparringError("Each rank of a FEN must have eight squares.")
    letters = "".join(reversed(rows))
    if letters.count("K") != 1 or letters.count("k") != 1:
        raise SparringError("A FEN must give each side one king.")
    if "p" in (rows[0] + rows[7]).lower():
        raise SparringError("A FEN cannot have a pawn on the first or last rank.")
    if max(sum(map(is_own, letters)) for is_own in (str.isupper, str.islower)) > 16:
        raise SparringError("A FEN cannot give a side more than 16 pieces.")
    return letters
