"""Looks ahead from one position, with any game's `Stepper` and a sparse value network.

Each seat maximises its own value (max^n: Luckhardt and Irani 1986), and chance takes the mean (expectimax).
Where two seats are rivals, alpha-beta prunes. A value is all that is still to come, so it does not depend on
the way to its position. `deepening.py` drives it from the root.

Each ply has a FRAME, and S numbers in each of `scores`, `values` and `results`.
"""

import functools
from typing import Any

import numpy as np
from numba import cfunc

from ..core import stepper
from ..core.compiling import njit
from ..core.pointers import SIGNATURE, call_at, fields, float32s, float64s, int32s, reader, uint64s
from ..core.sparse import evaluate, evaluator_at
from ..core.stepper import (
    BEFORE_CHANCE,
    CALM,
    CUT_SHORT,
    DREW,
    FORCING,
    MOST_OUTCOMES,
    OVER,
    SEAT,
    SHARE_SHIFT,
    port_at,
)
from ..envs.chance import scramble

MOST_PLIES = 96
NO_MOVE = -1
DISCOUNT = 1 - 1e-5  # For each ply, so that a gain comes sooner and a loss later.
STATIC = -8  # The depth at which even forcing moves are followed no further.
_SOLVED = 127  # The depth of a value that rests on no guess.
_SORTED = 48  # Later moves are taken as they come.
_WIDE_CHANCE_PLIES = 3  # What it costs to look past chance whose draws never repeat.
_FUTILE_DEPTH, _FUTILE_SHARE = 3, 0.16  # A quiet move gains less than this share of the reach for each ply.
_FORCING_RANK, _KILLER_RANK = 2, 1
_EXACT, _AT_LEAST, _AT_MOST = range(3)
_REDUCTIONS = (0.5 + np.outer(*np.log(np.arange(64).clip(1))[None].repeat(2, 0)) / 2.2).astype(np.int64)

SEARCH = fields(
    i8="port evaluator position watch"  # Addresses: of two records, and of two C functions;
    " frames moves statics scores values results lines history table drawn drawn_values"  # and of arrays.
    " seats actions most_moves table_mask prunes has_forcing has_wide_chance turn_width draws"
    " nodes next_look most_nodes guesses observed depth is_stopped is_failed"
    " question state argument seed child",  # The last that the rules were asked.
    u8="chance salt",
    f8="reach",
)
FRAME = fields(
    i8="state status depth first count chances turn_left killer other_killer length is_exact",
    u8="key",
    f8="alpha beta",
)
MOVE = fields(i4="action rank statics", b1="is_forcing is_valued is_final is_again", f8="merit noise")
ENTRY = fields(u4="check", f4="value", i4="action", i2="depth bound")
search_at, _frame_at, _move_at, _entry_at = map(reader, (SEARCH, FRAME, MOVE, ENTRY))
_FRAME_BYTES, _MOVE_BYTES, _ENTRY_BYTES = FRAME.itemsize, MOVE.itemsize, ENTRY.itemsize
compiled: Any = njit(cache=True, nogil=True, error_model="numpy")


@functools.cache
def position_in_c() -> Any:
    """The recursion goes through this function's address, since numba cannot cache a recursive one."""
    return cfunc(SIGNATURE, cache=True, error_model="numpy")(_position)


def _position(address: int, ply: int, a: int, b: int, c: int, d: int) -> int:
    """Writes the ply's values."""
    search = search_at(address)
    frame = frame_at(search, ply)
    frame.length = 0
    is_last = ply >= MOST_PLIES - 2 or frame.first + search.actions > search.most_moves
    is_quiet = frame.status & BEFORE_CHANCE or not search.has_forcing or frame.depth <= STATIC
    if frame.status & OVER:
        for seat in range(search.seats):
            by_seat(search, search.values, ply)[seat] = 0
    elif is_last or frame.status & CUT_SHORT or (frame.depth <= 0 and is_quiet):
        _guess(search, ply)
    elif frame.status & BEFORE_CHANCE:
        frame.count = 0
        follow(address, ply, NO_MOVE, frame.depth, -np.inf, np.inf)
        copy_values(search, search.values, ply, search.results, ply)
    else:
        _choose(address, ply)
    return 0


@compiled
def _choose(address: int, ply: int) -> None:
    search = search_at(address)
    frame, values = frame_at(search, ply), by_seat(search, search.values, ply)
    seat, depth, alpha, beta, guesses = (
        frame.status & SEAT,
        frame.depth,
        frame.alpha,
        frame.beta,
        search.guesses,
    )
    is_scout = beta - alpha < 1e-5 * search.reach

    # 1. The transposition table gives a move to try first, and may settle the position.
    hint = NO_MOVE
    if depth > 0:
        frame.key = np.uint64(ask(search, stepper.KEY, frame.state, 0, 0, 0)) or frame.key
        entry = _entry(search, frame.key)
        if entry.check == _check(search, frame.key):
            hint, value = entry.action, np.float64(entry.value)
            is_enough = entry.bound == _EXACT or (
                value >= beta if entry.bound == _AT_LEAST else value <= alpha
            )
            if (
                entry.depth >= depth
                and is_enough
                and (is_scout or search.seats == 1 or (search.prunes and frame.chances))
            ):
                search.guesses += entry.depth != _SOLVED
                _set_value(search, values, seat, value)
                return

    # 2. Standing pat: a seat that has a quiet move is about as well off as the network says.
    frame.count, is_calm = -1, frame.status & CALM != 0
    if search.has_forcing and not is_calm:
        is_calm = list_moves(search, ply, False)
    best, hope = -np.inf, np.inf
    if is_calm and (depth <= 0 or (is_scout and depth <= _FUTILE_DEPTH)):
        _guess(search, ply)
        # 3. Futility pruning. Bounded values are squashed, so margins shrink toward their ends.
        share = min(1.0, abs(values[seat]) / search.reach) * evaluator_at(search.evaluator).is_bounded
        margin = _FUTILE_SHARE * search.reach * max(depth, 0) * (1.05 - share**2)
        if values[seat] - margin >= beta:
            return
        hope, best = values[seat] + margin, values[seat] if depth <= 0 else best
    only_forcing = is_calm and depth <= 0
    if frame.count < 0:
        list_moves(search, ply, only_forcing)

    # 4. The moves, the likeliest first.
    chosen, is_ranked = NO_MOVE, False
    values_all = depth > 0 and (beta == np.inf or depth >= 2 + 2 * search.has_forcing)
    for index in range(frame.count):
        if not is_ranked and not (index == 0 and _bring_first(search, frame, hint)):
            rank_moves(address, ply, index, values_all)
            is_ranked = True
        move, floor = pick(search, frame, index if is_ranked else -1), max(alpha, best)
        if only_forcing and not (move.is_forcing and (move.merit > floor or move.is_again)):
            continue  # The other seat could stand pat on that.
        is_late = index > 3 + 3 * depth**2
        if hope < np.inf and index and not move.is_forcing and (hope <= floor or is_late):
            if best < min(hope, floor):
                best = min(hope, floor)
                _set_value(search, values, seat, best)
            continue
        # A line of forced replies costs no depth.
        extra = search.has_forcing and not is_calm and depth > 0 and ply < 2 * search.depth
        value = try_move(address, ply, move, index, depth + extra, floor, beta)
        if search.is_stopped:
            return
        if value > best:
            best, chosen = value, move.action
            copy_values(search, search.values, ply, search.results, ply)
            if value > alpha:
                extend_line(search, ply, chosen)
        if best >= beta:
            if not move.is_forcing:  # 5. Killer moves and the history heuristic.
                if chosen != frame.killer:
                    frame.killer, frame.other_killer = chosen, frame.killer
                float32s(search.history)[seat * search.actions + chosen] += depth**2
            break
    if best == -np.inf:
        _guess(search, ply)
    elif depth > 0:
        entry = _entry(search, frame.key)
        entry.check, entry.value = _check(search, frame.key), best
        entry.action, entry.depth = (
            chosen if best > alpha else hint,
            depth if search.guesses > guesses else _SOLVED,
        )
        entry.bound = _AT_LEAST if best >= beta else _AT_MOST if best <= alpha else _EXACT


@compiled
def try_move(address: int, ply: int, move: Any, index: int, depth: int, alpha: float, beta: float) -> float:
    """The move's value for its seat, and every seat's in the ply's results. Below `alpha`, it is rough."""
    search = search_at(address)
    frame, left = frame_at(search, ply), depth - 1
    if move.is_again and frame.turn_left and index < search.turn_width:
        left = depth  # It looks to the end of its own turn.
    if index and depth > 0:
        # 6. Late-move reductions, and a null window (principal variation search).
        is_late = index > 1 and not move.is_forcing
        reduced = max(0, left - _REDUCTIONS[min(depth, 63), min(index, 63)] * is_late)
        value = _value(address, ply, move, reduced, alpha, alpha + 1e-6 * search.reach)
        if value <= alpha or search.is_stopped or (reduced == left and (frame.is_exact or value >= beta)):
            return value
    return _value(address, ply, move, left, alpha, beta)


@compiled
def _value(address: int, ply: int, move: Any, depth: int, alpha: float, beta: float) -> float:
    search = search_at(address)
    frame = frame_at(search, ply)
    if move.is_valued and (move.is_final or depth <= (STATIC if search.has_forcing else 0)):
        copy_values(search, search.results, ply, search.statics, move.statics)
        search.guesses += not move.is_final
        frame.is_exact, frame_at(search, ply + 1).length = True, 0
    else:
        follow(address, ply, move.action, depth, alpha, beta)
    return by_seat(search, search.results, ply)[frame.status & SEAT]


@compiled
def follow(address: int, ply: int, action: int, depth: int, alpha: float, beta: float) -> None:
    """Writes the ply's results: what an action, or else the step of chance that is next, is worth."""
    search = search_at(address)
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    results, seat = by_seat(search, search.results, ply), frame.status & SEAT
    if action != NO_MOVE:
        status = step(search, ply, stepper.PLAY, action, 0)
        if not status & (DREW | stepper.MAY_HAVE_DRAWN):
            if status & BEFORE_CHANCE and search.has_wide_chance and depth > 0:
                depth = max(0, depth - _WIDE_CHANCE_PLIES)
            is_again = status & (SEAT | BEFORE_CHANCE) == seat and search.seats > 1
            child.turn_left, child.chances = max(0, frame.turn_left - 1) * is_again, frame.chances
            child.alpha, child.beta = -np.inf, np.inf
            if search.prunes and not status & BEFORE_CHANCE:
                gain = gain_of(search, ply, seat)
                low, high = (alpha - gain) / DISCOUNT, (beta - gain) / DISCOUNT
                child.alpha, child.beta = (low, high) if is_again else (-high, -low)
            frame.is_exact = not search.prunes or status & (BEFORE_CHANCE | OVER) != 0
            frame.is_exact |= depth <= 0 and not search.has_forcing
            _descend(address, ply, scramble(frame.key ^ np.uint64(action)), depth, results)
            return
        if status & DREW and search.has_wide_chance and depth > 0:
            depth = max(0, depth - _WIDE_CHANCE_PLIES)
    _average(address, ply, action, depth)
    frame.is_exact, child.length = True, 0


@compiled
def _average(address: int, ply: int, action: int, depth: int) -> None:
    """7. Chance: all outcomes if they are known, and otherwise draws, with the same seeds for every move.

    Draws that look alike are searched once.
    """
    search = search_at(address)
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    listed = ask(search, stepper.OUTCOMES, frame.state, 0, 0, 0) if action == NO_MOVE else 0
    draws = listed or max(4, search.draws >> 2 * frame.chances)
    if search.has_wide_chance and not listed and (ply or depth > 0):
        draws = 4
    first, keys = ply * MOST_OUTCOMES, uint64s(search.drawn + 16 * ply * MOST_OUTCOMES)
    weights = float64s(search.drawn + 8 * (2 * ply + 1) * MOST_OUTCOMES)
    for draw in range(draws):
        weights[draw] = float64s(port_at(search.port).chances)[draw] if listed else 1.0
    results, total, kinds = by_seat(search, search.results, ply), 0.0, 0
    for seat in range(search.seats):
        results[seat] = 0
    stride = draws // 4 + 1 if draws % 8 == 0 else 1  # So that the first few draws are spread out too.
    for draw in range(draws):
        noise = np.int64(scramble(search.chance + np.uint64(frame.chances * 256 + draw)) >> np.uint64(1))
        share = ((draw * stride % draws << 32) + (noise >> SHARE_SHIFT)) // draws
        seed = share << SHARE_SHIFT | noise & (1 << SHARE_SHIFT) - 1 | 1
        if action == NO_MOVE:
            step(search, ply, stepper.DRAW, draw if listed else -1, seed)
        else:
            step(search, ply, stepper.PLAY, action, seed)
        key, kind = _looks(search, ply + 1), 0
        while kind < kinds and keys[kind] != key:
            kind += 1
        own = by_seat(search, search.drawn_values, first + kind)
        if kind == kinds:
            keys[kind], kinds = key, kinds + 1
            child.turn_left, child.chances, child.alpha, child.beta = 0, frame.chances + 1, -np.inf, np.inf
            _descend(address, ply, scramble(scramble(frame.key ^ key) ^ np.uint64(action)), depth, own)
        if search.is_stopped:
            return
        for seat in range(search.seats):
            results[seat] += weights[draw] * own[seat]
        total += weights[draw]
        if draw == 3 and kinds == 1 and child.status & stepper.MAY_HAVE_DRAWN:
            break  # It seems to draw nothing.
    for seat in range(search.seats):
        results[seat] /= total


@compiled
def _descend(address: int, ply: int, key: Any, depth: int, results: Any) -> None:
    search = search_at(address)
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    child.key, child.depth, child.first = key, depth, frame.first + frame.count
    if not search.is_stopped:
        call_at(search.position, address, ply + 1, 0, 0, 0, 0)
    for seat in range(search.seats):
        results[seat] = gain_of(search, ply, seat) + DISCOUNT * by_seat(search, search.values, ply + 1)[seat]


@compiled
def step(search: Any, ply: int, question: int, argument: int, seed: int) -> int:
    """Makes the next ply's position, and gives its status. Before chance, its seat is the one that moved."""
    frame, child = frame_at(search, ply), frame_at(search, ply + 1)
    status = ask(search, question, frame.state, argument, seed, child.state)
    child.status = status & ~SEAT | frame.status & SEAT if status & BEFORE_CHANCE else status
    copy_values(search, search.scores, ply + 1, port_at(search.port).scores, 0)
    search.nodes, search.observed = search.nodes + 1, -1
    if search.nodes >= search.next_look:
        look_up(search, False)
    return child.status


@compiled
def look_up(search: Any, has_deepened: bool) -> None:
    """Asks whoever watches how many more nodes it may search before it asks again."""
    more = call_at(search.watch, search.nodes, has_deepened, 0, 0, 0, 0) if search.watch else 1 << 60
    search.next_look = min(search.nodes + more, search.most_nodes)
    search.is_stopped |= search.next_look <= search.nodes


@compiled
def ask(search: Any, question: int, state: int, argument: int, seed: int, child: int) -> int:
    if search.is_failed:
        return 0
    answer = call_at(port_at(search.port).step, question, state, argument, seed, child, search.port)
    if answer != stepper.FAILED or question == stepper.KEY:
        return answer
    search.question, search.state, search.argument = question, state, argument
    search.seed, search.child, search.is_failed, search.is_stopped = seed, child, True, True
    return 0


@compiled
def list_moves(search: Any, ply: int, only_forcing: bool) -> bool:
    """Gives whether any is quiet."""
    frame, listed, is_calm = frame_at(search, ply), int32s(port_at(search.port).listed), False
    frame.count = min(ask(search, stepper.LEGAL, frame.state, only_forcing, 0, 0), search.actions)
    for index in range(frame.count):
        move = move_at(search, frame.first + index)
        move.action, move.is_forcing = listed[index] & ~FORCING, listed[index] & FORCING != 0
        move.statics, move.is_valued, move.is_again, move.noise = frame.first + index, False, False, 0
        is_calm |= not move.is_forcing
    return is_calm


@compiled
def rank_moves(address: int, ply: int, start: int, values_all: bool) -> None:
    """Forcing moves, killers, and then the rest: by what the network says of each, or by their history."""
    search = search_at(address)
    frame, guesses = frame_at(search, ply), search.guesses
    seat = frame.status & SEAT
    for index in range(start, frame.count):
        move = move_at(search, frame.first + index)
        is_killer = search.prunes and ply > 0 and move.action in (frame.killer, frame.other_killer)
        move.rank = (
            _FORCING_RANK if move.is_forcing and ply else _KILLER_RANK * (is_killer and frame.beta < np.inf)
        )
        move.merit = -np.inf if values_all else float32s(search.history)[seat * search.actions + move.action]
        if (values_all or move.is_forcing) and not search.is_stopped:
            before = search.guesses
            follow(address, ply, move.action, STATIC, -np.inf, np.inf)
            if not search.is_stopped:
                copy_values(search, search.statics, move.statics, search.results, ply)
                status = frame_at(search, ply + 1).status
                move.merit = by_seat(search, search.results, ply)[seat] + move.noise
                move.is_valued, move.is_final = True, search.guesses == before and not status & DREW
                move.is_again = status & ~CALM == seat and search.seats > 1
    search.guesses = guesses


@compiled
def pick(search: Any, frame: Any, index: int) -> Any:
    """Brings the best of the moves from `index` on to that place. -1 takes the first as it is."""
    if 0 <= index < _SORTED:
        best = index
        for other in range(index + 1, frame.count):
            ours, theirs = move_at(search, frame.first + best), move_at(search, frame.first + other)
            if theirs.rank > ours.rank or (theirs.rank == ours.rank and theirs.merit > ours.merit):
                best = other
        swap(search, frame.first + index, frame.first + best)
    return move_at(search, frame.first + max(index, 0))


@compiled
def _bring_first(search: Any, frame: Any, action: int) -> bool:
    for index in range(frame.count if action != NO_MOVE else 0):
        if move_at(search, frame.first + index).action == action:
            swap(search, frame.first, frame.first + index)
            return True
    return False


@compiled
def swap(search: Any, first: int, second: int) -> None:
    ours, theirs = uint64s(search.moves + first * _MOVE_BYTES), uint64s(search.moves + second * _MOVE_BYTES)
    for word in range(_MOVE_BYTES // 8):
        ours[word], theirs[word] = theirs[word], ours[word]


@compiled
def observe(search: Any, ply: int) -> int:
    """The address of what the ply's seat sees."""
    if search.observed != ply:
        frame, search.observed = frame_at(search, ply), ply
        ask(search, stepper.OBSERVE, frame.state, frame.status & SEAT, 0, 0)
    return port_at(search.port).observation


@compiled
def _guess(search: Any, ply: int) -> None:
    status, values = frame_at(search, ply).status, by_seat(search, search.values, ply)
    is_before_chance = 1 if status & BEFORE_CHANCE else 0
    evaluate(evaluator_at(search.evaluator), observe(search, ply), status & SEAT, is_before_chance, values)
    search.guesses += 1


@compiled
def _looks(search: Any, ply: int) -> Any:
    """A hash of a position's status, scores and observation."""
    status = frame_at(search, ply).status
    key, scores = np.uint64(status), uint64s(search.scores + 8 * ply * search.seats)
    for seat in range(search.seats):
        key = scramble(key ^ scores[seat])
    if not status & OVER:
        words = uint64s(observe(search, ply))
        for word in range(evaluator_at(search.evaluator).size // 8):
            if words[word]:
                key += scramble(words[word] + np.uint64(word) * np.uint64(0xD6E8FEB86659FD93))
    return key


@compiled
def gain_of(search: Any, ply: int, seat: int) -> float:
    """What the step to the next ply paid. Rivals' gains are made to sum to 0."""
    before, after = by_seat(search, search.scores, ply), by_seat(search, search.scores, ply + 1)
    gain = after[seat] - before[seat]
    return (gain - after[1 - seat] + before[1 - seat]) / 2 if search.prunes else gain


@compiled
def extend_line(search: Any, ply: int, action: int) -> None:
    own, rest = int32s(search.lines + 4 * ply * MOST_PLIES), int32s(search.lines + 4 * (ply + 1) * MOST_PLIES)
    own[0], frame_at(search, ply).length = action, frame_at(search, ply + 1).length + 1
    for index in range(frame_at(search, ply + 1).length):
        own[index + 1] = rest[index]


@compiled
def _set_value(search: Any, values: Any, seat: int, value: float) -> None:
    values[search.seats - 1 - seat], values[seat] = -value, value


@compiled
def _entry(search: Any, key: Any) -> Any:
    return _entry_at(search.table + (np.int64(scramble(key)) & search.table_mask) * _ENTRY_BYTES)


@compiled
def _check(search: Any, key: Any) -> Any:
    return np.uint32((key ^ search.salt) >> np.uint64(32)) | np.uint32(1)


@compiled
def frame_at(search: Any, ply: int) -> Any:
    return _frame_at(search.frames + ply * _FRAME_BYTES)


@compiled
def move_at(search: Any, index: int) -> Any:
    return _move_at(search.moves + index * _MOVE_BYTES)


@compiled
def by_seat(search: Any, array: int, row: int) -> Any:
    return float64s(array + 8 * row * search.seats)


@compiled
def copy_values(search: Any, target: int, row: int, source: int, source_row: int) -> None:
    for seat in range(search.seats):
        by_seat(search, target, row)[seat] = by_seat(search, source, source_row)[seat]
