"""The records of a look-ahead in progress, and what it asks of the rules and the network at one ply.

Each ply has a FRAME, and S numbers in each of `scores`, `values` and `results`.
"""

from typing import Any

from ..core import stepper
from ..core.compiling import njit
from ..core.pointers import call_at, fields, float64s, int32s, reader, uint64s
from ..core.sparse import evaluate, evaluator_at
from ..core.stepper import BEFORE_CHANCE, SEAT, port_at

MOST_PLIES = 96
NO_MOVE = -1
STATIC = -8  # The depth at which even forcing moves are followed no further.

SEARCH = fields(
    i8="port evaluator position watch"  # Addresses: of two records, and of two C functions;
    " frames moves statics scores values results lines history table drawn drawn_values"  # and of arrays.
    " seats actions most_moves table_mask reply_mask prunes has_forcing has_wide_chance turn_width"
    " draws nodes next_look most_nodes guesses observed depth is_stopped is_failed"
    " question state argument seed child",  # The last that the rules were asked.
    u8="chance salt",
    f8="reach",
)
FRAME = fields(
    i8="state status depth first count chances turn_left action killer other_killer length is_exact is_calm",
    u8="key",
    f8="alpha beta",
)
MOVE = fields(i4="action rank statics", b1="is_forcing is_valued is_final is_again", f8="merit noise")
search_at, _frame_at, _move_at = map(reader, (SEARCH, FRAME, MOVE))
_FRAME_BYTES, _MOVE_BYTES = FRAME.itemsize, MOVE.itemsize
compiled: Any = njit(cache=True, nogil=True, error_model="numpy")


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
def observe(search: Any, ply: int) -> int:
    """The address of what the ply's seat sees."""
    if search.observed != ply:
        frame, search.observed = frame_at(search, ply), ply
        ask(search, stepper.OBSERVE, frame.state, frame.status & SEAT, 0, 0)
    return port_at(search.port).observation


@compiled
def guess(search: Any, ply: int) -> None:
    status, values = frame_at(search, ply).status, by_seat(search, search.values, ply)
    is_before_chance = 1 if status & BEFORE_CHANCE else 0
    evaluate(evaluator_at(search.evaluator), observe(search, ply), status & SEAT, is_before_chance, values)
    search.guesses += 1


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
def swap(search: Any, first: int, second: int) -> None:
    ours, theirs = uint64s(search.moves + first * _MOVE_BYTES), uint64s(search.moves + second * _MOVE_BYTES)
    for word in range(_MOVE_BYTES // 8):
        ours[word], theirs[word] = theirs[word], ours[word]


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
