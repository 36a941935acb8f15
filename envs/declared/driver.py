"""Steps a batch of declared games: chance, moves that are made at once, rewards and legal moves.

States are (R, C) int32. A kernel answers (row, code) for the first row that fails, and (-1, 0) if none does.
"""

import numpy as np

from ...core.compiling import njit
from ..chance import seed_chance
from . import calls
from .calls import ASK, MOVES, SEATS, call
from .cells import HEADER, IS_FRESH, OVER, TURN
from .fields import CHANCE, EVERYONE, NOBODY

MOST_CHANCE_STEPS = 10_000  # In a row.
Failure = tuple[int, int]


@njit(cache=True, inline="always")
def room_for_moves(moves: int) -> int:
    """Legal moves may be listed more than once."""
    return 2 * moves + 1024


@njit(cache=True, nogil=True)
def settle(context: np.ndarray, cells: np.ndarray, after: int, listed: np.ndarray) -> int:
    """Goes on until a seat must choose. Of seats that choose at once, those up to `after` have."""
    ask, seats = context[ASK], context[SEATS]
    for _ in range(MOST_CHANCE_STEPS):
        status = EVERYONE if after >= 0 else call(ask, calls.STATUS, cells, 0, listed, context)
        if status >= 0 or status == OVER:
            cells[TURN] = status
            return 0
        if status == CHANCE:
            status = call(ask, calls.DRAW, cells, 0, listed, context)
        elif status == EVERYONE:
            for seat in range(after + 1, seats):
                cells[TURN] = seat
                count = call(ask, calls.LEGAL, cells, seat, listed, context)
                if count:
                    return min(count, 0)
            if after < 0:
                return calls.NO_MOVE
            status, after = call(ask, calls.PLAY_ALL, cells, 0, listed, context), -1
            for seat in range(seats):
                cells[HEADER + seat] = NOBODY
        if status < 0:
            return status
    return calls.ENDLESS


@njit(cache=True, nogil=True)
def start(context: np.ndarray, states: np.ndarray, seeds: np.ndarray, blank: np.ndarray) -> Failure:
    listed = np.empty(room_for_moves(context[MOVES]), np.int32)
    for row in range(len(states)):
        cells = states[row]
        for cell in range(len(cells)):
            cells[cell] = blank[cell]
        seed_chance(cells, seeds[row])
        cells[IS_FRESH] = 1
        code = call(context[ASK], calls.START, cells, 0, listed, context) or settle(
            context, cells, -1, listed
        )
        if code or cells[TURN] == OVER:
            return row, code or calls.OVER_AT_START
    return -1, 0


@njit(cache=True, nogil=True)
def play(context: np.ndarray, states: np.ndarray, moves: np.ndarray, reward: np.ndarray) -> Failure:
    """Writes (R, S) rewards. A row that fails is left as it was."""
    ask, listed = context[ASK], np.empty(room_for_moves(context[MOVES]), np.int32)
    before, after, kept = (
        np.empty(context[SEATS]),
        np.empty(context[SEATS]),
        np.empty(states.shape[1], np.int32),
    )
    for row in range(len(states)):
        cells = states[row]
        for cell in range(len(cells)):
            kept[cell] = cells[cell]
        code, is_fresh, cells[IS_FRESH] = 0, cells[IS_FRESH], 0
        if not is_fresh:
            code = call(ask, calls.SCORES, cells, 0, before, context)
        if context[calls.AT_ONCE] and call(ask, calls.STATUS, cells, 0, listed, context) == EVERYONE:
            cells[HEADER + cells[TURN]] = moves[row]
            code = code or settle(context, cells, cells[TURN] + 0, listed)
        else:
            code = code or call(ask, calls.PLAY, cells, moves[row], listed, context)
            code = code or settle(context, cells, -1, listed)
        code = code or call(ask, calls.SCORES, cells, 0, after, context)
        if code:
            for cell in range(len(cells)):
                cells[cell] = kept[cell]
            return row, code
        for seat in range(len(after)):
            reward[row, seat] = after[seat] - (0 if is_fresh else before[seat])
    return -1, 0


@njit(cache=True, nogil=True)
def list_legal(context: np.ndarray, cells: np.ndarray, listed: np.ndarray) -> int:
    """How many moves it has listed, or a code."""
    if cells[TURN] == OVER:
        return 0
    at_once = (
        context[calls.AT_ONCE] and call(context[ASK], calls.STATUS, cells, 0, listed, context) == EVERYONE
    )
    return call(context[ASK], calls.LEGAL, cells, cells[TURN] if at_once else -1, listed, context)


@njit(cache=True, nogil=True)
def mark_legal(context: np.ndarray, states: np.ndarray, mask: np.ndarray, actions: np.ndarray) -> Failure:
    """Sets entries of an empty (R, A) mask. `actions` (S, A) gives each seat's action for each move."""
    listed = np.empty(room_for_moves(context[MOVES]), np.int32)
    for row in range(len(states)):
        count = list_legal(context, states[row], listed)
        if count <= 0 and states[row, TURN] != OVER:
            return row, count or calls.NO_MOVE
        for index in range(count):
            mask[row, actions[states[row, TURN], listed[index]]] = True
    return -1, 0


@njit(cache=True, nogil=True)
def numbers(
    context: np.ndarray, states: np.ndarray, seats: np.ndarray, out: np.ndarray, question: int
) -> Failure:
    """Writes the (R, N) float32 answers to a question about (R,) seats."""
    answer = np.empty(out.shape[1])
    for row in range(len(states)):
        code = call(context[ASK], question, states[row], seats[row], answer, context)
        if code:
            return row, code
        for entry in range(len(answer)):
            out[row, entry] = answer[entry]
    return -1, 0


@njit(cache=True, nogil=True)
def move_features(
    context: np.ndarray, states: np.ndarray, mask: np.ndarray, out: np.ndarray, moves: np.ndarray
) -> Failure:
    """Writes (R, K, F) features of each row's legal actions, in order. `moves` (S, A) gives their moves."""
    answer = np.empty(out.shape[2])
    for row in range(len(states)):
        count = 0
        for action in range(mask.shape[1]):
            if mask[row, action]:
                if count == out.shape[1]:
                    return row, calls.TOO_MANY_MOVES
                move = moves[states[row, TURN], action]
                code = call(context[ASK], calls.MOVE_FEATURES, states[row], move, answer, context)
                if code:
                    return row, code
                for entry in range(len(answer)):
                    out[row, count, entry] = answer[entry]
                count += 1
    return -1, 0


@njit(cache=True, nogil=True)
def choose(context: np.ndarray, states: np.ndarray, moves: np.ndarray, player: int) -> Failure:
    """Writes the (R,) moves that a player picks. It may change its copy of a state as it likes."""
    for row in range(len(states)):
        moves[row] = call(player, calls.CHOOSE, states[row].copy(), 0, moves, context)
        if moves[row] < 0:
            return row, moves[row] + 0
    return -1, 0
