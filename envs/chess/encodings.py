"""What a network sees of a chess position, and how it numbers the moves."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from .board import BIT, BLACK, KNIGHT, KNIGHT_JUMPS, NONE, ONE, PAWN, QUEEN, QUEEN_LINES, attacks, first
from .rules import FIFTY_MOVES, MOST_MOVES, legal_moves, repetitions

FULL_PLANES, PIECE_PLANES = 16, 12
_TURNED = 56 + 64 * 56  # Mirrors both ranks of a move, so that Black plays up the board.
_PAIRS = [s + 64 * t for s in range(64) for t in range(64) if (QUEEN_LINES[s] | KNIGHT_JUMPS[s]) & BIT[t]]
_PROMOTING = [
    pair
    for pair in _PAIRS
    if pair % 64 // 8 == 6 and pair // 64 >= 56 and abs(pair // 64 - pair % 64 - 8) <= 1
]
# From the mover's side: each pair of squares that some piece could join, then the under-promotions.
FULL_MOVES = np.array(
    _PAIRS + [pair + 4096 * kind for pair in _PROMOTING for kind in range(KNIGHT, QUEEN)], np.int32
)
_FULL_ACTIONS = np.zeros(4096 * (QUEEN + 1), np.int16)
_FULL_ACTIONS[FULL_MOVES] = np.arange(len(FULL_MOVES))
_FULL_ACTIONS[4096 * QUEEN :] = _FULL_ACTIONS[:4096]
_CODES = np.array([0, 1, 3, 4, 2, 5, 6])  # The published program's number for each of our kinds.


@njit(cache=True, nogil=True)
def full(states: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(R, 8, 8, 16) planes from the seat's side of the board, and (R, 1858) masks."""
    planes = np.zeros((len(states), 64, FULL_PLANES), np.uint8)
    mask, moves = np.zeros((len(states), len(FULL_MOVES)), np.bool_), np.empty(MOST_MOVES, np.int32)
    for row in range(len(states)):
        state, turn = states[row], 56 * seats[row]
        occupied = state.sides[0] | state.sides[1]
        for side in range(2):
            is_other, pieces, attacked = side ^ seats[row], state.sides[side], NONE
            while pieces:
                square, pieces = first(pieces), pieces & (pieces - ONE)
                kind = np.int64(state.kinds[square])
                planes[row, square ^ turn, 6 * is_other + kind - 1] = 1
                attacked |= attacks(kind, side, square, occupied)
            _mark(planes, row, 12 + is_other, attacked, turn)
        _mark(planes, row, 14, state.castling | (BIT[state.en_passant] if state.en_passant else NONE), turn)
        planes[row, : min(state.clock, FIFTY_MOVES) // 2, 15] = 1
        planes[row, 55, 15] = state.clock & 1
        planes[row, 56:, 15] = repetitions(state) > 0
        for index in range(legal_moves(state, moves, MOST_MOVES)):
            mask[row, action_of(state, moves[index])] = True
    return planes.reshape(len(states), 8, 8, FULL_PLANES), mask


@njit(cache=True, nogil=True)
def pieces(states: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(R, 8, 8, 12) planes as in `full`, the (R, 1) clock, and (R, 1858) masks."""
    planes, clocks = (
        np.zeros((len(states), 64 * PIECE_PLANES), np.uint8),
        np.zeros((len(states), 1), np.uint8),
    )
    mask, moves = np.zeros((len(states), len(FULL_MOVES)), np.bool_), np.empty(MOST_MOVES, np.int32)
    for row in range(len(states)):
        clocks[row] = mark_pieces(states[row], seats[row], planes[row])
        for index in range(legal_moves(states[row], moves, MOST_MOVES)):
            mask[row, action_of(states[row], moves[index])] = True
    return planes.reshape(len(states), 8, 8, PIECE_PLANES), clocks, mask


@njit(cache=True, inline="always")
def mark_pieces(state: Any, seat: int, entries: Any) -> int:
    """Gives the fifty-move clock, in tens of plies."""
    for side in range(2):
        squares = state.sides[side]
        while squares:
            square, squares = first(squares), squares & (squares - ONE)
            entries[(square ^ 56 * seat) * PIECE_PLANES + 6 * (side ^ seat) + state.kinds[square] - 1] = 1
    return min(state.clock, FIFTY_MOVES) // 10


@njit(cache=True, inline="always")
def action_of(state: Any, move: int) -> Any:
    return _FULL_ACTIONS[move ^ _TURNED * (state.ply & 1)]


@njit(cache=True, inline="always")
def move_of(state: Any, action: int) -> int:
    return _queened(state, FULL_MOVES[action] ^ _TURNED * (state.ply & 1))


def mirrored_actions() -> np.ndarray:
    """(1858,) each action with its files reversed."""
    return _FULL_ACTIONS[FULL_MOVES ^ (7 + 64 * 7)].astype(np.int64)


@njit(cache=True)
def full_moves(states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    moves = np.empty(len(actions), np.int32)
    for row, action in enumerate(actions):
        moves[row] = move_of(states[row], action)
    return moves


def full_actions(states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    return _FULL_ACTIONS[moves ^ _TURNED * (states["ply"] & 1)].astype(np.int32)


@njit(cache=True)
def basic(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(R, 5, 8, 8) planes from a8 to h1: four bits of a signed piece code, and ones if White moves."""
    planes = np.zeros((len(states), 5, 64), np.uint8)
    mask, moves = np.zeros((len(states), 4096), np.bool_), np.empty(MOST_MOVES, np.int32)
    for row in range(len(states)):
        state = states[row]
        for square in range(64):
            code = _CODES[state.kinds[square]] * (-1 if state.sides[BLACK] & BIT[square] else 1)
            for plane in range(4):
                planes[row, plane, square ^ 56] = code >> (3 - plane) & 1
        planes[row, 4] = 1 - state.ply % 2
        for move in moves[: legal_moves(state, moves, MOST_MOVES)]:
            mask[row, 64 * (move & 63) + (move >> 6 & 63)] = True
    return planes.reshape(len(states), 5, 8, 8), mask


def basic_moves(states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """An action is 64 x source + target."""
    return _queening(states, (actions // 64 + 64 * (actions % 64)).astype(np.int32))


@njit(cache=True)
def _queening(states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    for row, move in enumerate(moves):
        moves[row] = _queened(states[row], move)
    return moves


@njit(cache=True, inline="always")
def _queened(state: Any, move: int) -> int:
    """Makes a queen of a pawn that reaches the last rank with no other wish."""
    return move + 4096 * QUEEN * (move < 4096 and state.kinds[move & 63] == PAWN and not 8 <= move >> 6 < 56)


@njit(cache=True, inline="always")
def _mark(planes: np.ndarray, row: int, plane: int, squares: np.uint64, turn: int) -> None:
    while squares:
        planes[row, first(squares) ^ turn, plane] = 1
        squares &= squares - ONE
