"""The rules of chess. A move is source + 64 x target + 4096 x the kind that a pawn becomes."""

from typing import Any

import numpy as np

from ...core.compiling import njit
from ..chance import scramble
from .board import (
    BISHOP,
    BIT,
    KING,
    KING_STEPS,
    KNIGHT,
    KNIGHT_JUMPS,
    LAST_RANKS,
    LIGHT,
    NONE,
    ONE,
    PAWN,
    PAWN_CAPTURES,
    QUEEN,
    QUEEN_LINES,
    ROOK,
    WHITE,
    attacks,
    first,
)  # fmt: skip

MOST_MOVES = 512  # More than sixteen pieces of any kinds can have.
FIFTY_MOVES = 100
STATE = np.dtype(
    [
        ("pieces", np.uint64, 7),  # By kind.
        ("sides", np.uint64, 2),
        ("castling", np.uint64),  # The rooks that still may.
        ("en_passant", np.int64),  # Where such a capture is legal now, or 0.
        ("clock", np.int64),  # Plies since a capture or a pawn's move.
        ("ply", np.int64),  # Even when White is to move.
        ("kinds", np.int8, 64),
        ("seen", np.uint64, FIFTY_MOVES + 1),  # A ring of the latest positions' hashes, by ply.
    ]
)
GOES_ON, CHECKMATE, STALEMATE, DEAD, FIFTY, REPETITION = range(6)


@njit(cache=True)
def legal_moves(state: Any, moves: np.ndarray, enough: int) -> int:
    """Lists the legal moves in `moves`, and returns their number. It may stop once it has `enough`."""
    return legal_moves_to(state, moves, enough + 0, ~NONE)  # numba would compile it anew for each constant.


@njit(cache=True)
def legal_moves_to(state: Any, moves: np.ndarray, enough: int, wanted: np.uint64) -> int:
    """Only those to the `wanted` squares, and any promotion or capture en passant."""
    side, count = state.ply & 1, 0
    own, other = state.sides[side], state.sides[1 - side]
    occupied, king = own | other, first(own & state.pieces[KING])
    checked = attackers(state, king, 1 - side, occupied) != NONE
    sources = own
    while sources and count < enough:
        source, sources = first(sources), sources & (sources - ONE)
        kind = np.int64(state.kinds[source])
        targets = attacks(kind, side, source, occupied) & ~own
        if kind == PAWN:
            targets = targets & other | _pushes(side, source, occupied)
            if state.en_passant and _takes_en_passant(state, source, state.en_passant):
                moves[count] = source + 64 * state.en_passant
                count += 1
        elif kind == KING and state.castling & own and not checked:
            targets |= _castlings(state, side, king)
        targets &= wanted | LAST_RANKS if kind == PAWN else wanted
        # Only a move that could leave the king attacked is tried out.
        risky = checked or kind == KING
        if targets and not risky and QUEEN_LINES[king] & BIT[source]:
            risky = attackers(state, king, 1 - side, occupied ^ BIT[source]) != NONE
        while targets:
            target, targets = first(targets), targets & (targets - ONE)
            after = occupied ^ BIT[source] | BIT[target]
            if risky and attackers(state, target if kind == KING else king, 1 - side, after) & ~BIT[target]:
                continue
            promotes = kind == PAWN and not 8 <= target < 56
            for becomes in range(KNIGHT, QUEEN + 1) if promotes else range(0, 1):
                moves[count] = source + 64 * target + 4096 * becomes
                count += 1
    return count


@njit(cache=True)
def attackers(state: Any, square: int, side: int, occupied: np.uint64) -> np.uint64:
    """The pieces of `side` that attack a square, if just the squares in `occupied` block."""
    pieces = state.pieces
    found = PAWN_CAPTURES[1 - side, square] & pieces[PAWN] | KNIGHT_JUMPS[square] & pieces[KNIGHT]
    found |= KING_STEPS[square] & pieces[KING]
    in_line = QUEEN_LINES[square] & state.sides[side]
    for kind in (BISHOP, ROOK):
        if in_line & (pieces[kind] | pieces[QUEEN]):
            found |= attacks(kind, side, square, occupied) & (pieces[kind] | pieces[QUEEN])
    return found & state.sides[side]


@njit(cache=True)
def in_check(state: Any, side: int) -> bool:
    king = first(state.sides[side] & state.pieces[KING])
    return attackers(state, king, 1 - side, state.sides[0] | state.sides[1]) != NONE


@njit(cache=True)
def make(state: Any, move: Any) -> None:
    source, target, becomes = move & 63, move >> 6 & 63, move >> 12
    side, kind = state.ply & 1, np.int64(state.kinds[source])
    state.clock = 0 if kind == PAWN or state.kinds[target] else state.clock + 1
    _lift(state, source)
    _lift(state, target)
    place(state, target, becomes if becomes else kind, side)
    if kind == PAWN and state.en_passant and target == state.en_passant:
        _lift(state, target ^ 8)
    if kind == KING:
        state.castling &= ~state.sides[side]
        if abs(target - source) == 2:
            _lift(state, source + 3 if target > source else source - 4)
            place(state, (source + target) // 2, ROOK, side)
    state.castling &= ~(BIT[source] | BIT[target])
    state.ply += 1
    arrive(state, (source + target) // 2 if kind == PAWN and abs(target - source) == 16 else 0)


@njit(cache=True)
def place(state: Any, square: int, kind: Any, side: int) -> None:
    state.kinds[square] = kind
    state.pieces[kind] |= BIT[square]
    state.sides[side] |= BIT[square]


@njit(cache=True)
def arrive(state: Any, passed: int) -> None:
    """Completes a new position. `passed` is the square that a pawn has just stepped over, or 0."""
    side, state.en_passant = state.ply & 1, 0
    takers = PAWN_CAPTURES[1 - side, passed] & state.pieces[PAWN] & state.sides[side] if passed else NONE
    while takers:
        if _takes_en_passant(state, first(takers), passed):
            state.en_passant = passed
        takers &= takers - ONE
    key = scramble(scramble(state.castling + np.uint64(256 * state.en_passant)) ^ state.sides[side])
    for kind in range(PAWN, KING + 1):
        key = scramble(key ^ state.pieces[kind])
    state.seen[state.ply % len(state.seen)] = key


@njit(cache=True)
def repetitions(state: Any) -> int:
    """How often the position has stood before."""
    size, count = len(state.seen), 0
    for back in range(4, min(state.clock, size - 1) + 1, 2):
        count += state.seen[(state.ply - back) % size] == state.seen[state.ply % size]
    return count


@njit(cache=True)
def ending(state: Any, scratch: np.ndarray) -> int:
    """Why the game is over, or GOES_ON. A draw that could be claimed is taken at once."""
    if not legal_moves(state, scratch, 1):
        return CHECKMATE if in_check(state, state.ply & 1) else STALEMATE
    knights, bishops = state.pieces[KNIGHT], state.pieces[BISHOP]
    if not state.pieces[PAWN] | state.pieces[ROOK] | state.pieces[QUEEN]:
        lone_knight = not bishops and not knights & (knights - ONE)
        if lone_knight or not (knights or (bishops & LIGHT and bishops & ~LIGHT)):
            return DEAD
    if state.clock >= FIFTY_MOVES:
        return FIFTY
    return REPETITION if repetitions(state) >= 2 else GOES_ON


@njit(cache=True, nogil=True)
def play(states: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(R, 2) rewards, and (R,) whether each game is over."""
    reward, over = np.zeros((len(states), 2), np.float32), np.zeros(len(states), np.bool_)
    scratch = np.empty(MOST_MOVES, np.int32)
    for row in range(len(states)):
        state = states[row]
        side = state.ply & 1
        make(state, np.int64(moves[row]))
        reason = ending(state, scratch)
        over[row] = reason != GOES_ON
        if reason == CHECKMATE:
            reward[row, side], reward[row, 1 - side] = 1, -1
    return reward, over


@njit(cache=True)
def perft(state: Any, depth: int) -> int:
    """The number of lines of exactly `depth` moves, by which move generators are compared."""
    stack, moves = np.empty(depth, STATE), np.empty((depth, MOST_MOVES), np.int32)
    untried, level, lines = np.zeros(depth, np.int64), 0, 0
    stack[0] = state
    untried[0] = legal_moves(stack[0], moves[0], MOST_MOVES)
    while level >= 0:
        if level == depth - 1 or not untried[level]:
            lines, level = lines + untried[level], level - 1
        else:
            untried[level] -= 1
            stack[level + 1] = stack[level]
            make(stack[level + 1], np.int64(moves[level, untried[level]]))
            level += 1
            untried[level] = legal_moves(stack[level], moves[level], MOST_MOVES)
    return lines


@njit(cache=True)
def _lift(state: Any, square: int) -> None:
    state.pieces[state.kinds[square]] &= ~BIT[square]
    state.sides[0] &= ~BIT[square]
    state.sides[1] &= ~BIT[square]
    state.kinds[square] = 0


@njit(cache=True)
def _pushes(side: int, source: int, occupied: np.uint64) -> np.uint64:
    forward = 8 if side == WHITE else -8
    one = BIT[source + forward] & ~occupied
    if one and source >> 3 == (1 if side == WHITE else 6):
        return one | BIT[source + 2 * forward] & ~occupied
    return one


@njit(cache=True)
def _takes_en_passant(state: Any, source: int, target: int) -> bool:
    side, victim = state.ply & 1, BIT[target ^ 8]
    if not PAWN_CAPTURES[side, source] & BIT[target]:
        return False
    after = (state.sides[0] | state.sides[1]) ^ BIT[source] ^ victim | BIT[target]
    return not attackers(state, first(state.sides[side] & state.pieces[KING]), 1 - side, after) & ~victim


@njit(cache=True)
def _castlings(state: Any, side: int, king: int) -> np.uint64:
    """Where the king may go. Whether that square itself is attacked is left to the caller."""
    occupied, targets = state.sides[0] | state.sides[1], NONE
    for rook, step in ((king + 3, 1), (king - 4, -1)):
        is_clear = attacks(ROOK, side, king, occupied) & state.castling & BIT[rook]
        if is_clear and not attackers(state, king + step, 1 - side, occupied):
            targets |= BIT[king + 2 * step]
    return targets
