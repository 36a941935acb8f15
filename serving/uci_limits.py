"""What the UCI command "go" asks for."""

import itertools
import math
from typing import NamedTuple

OVERHEAD = (
    0.05  # Seconds kept back for each move's way to the other program, unless an option says otherwise.
)
_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime")
_GO_WORDS = (*_NUMBERS, "searchmoves", "ponder", "infinite")
_DEPTH_FOR_EACH_MOVE = 20  # Of "go mate". A search that finds the mate ends sooner.


class Limits(NamedTuple):
    seconds: float = math.inf
    nodes: float = math.inf
    waits: bool = False  # For "stop" or "ponderhit", before any limit counts or a move is given.
    moves: tuple[str, ...] = ()  # To choose among; none means all.
    depth: float = math.inf


def read_limits(words: list[str], side: int, overhead: float = OVERHEAD) -> Limits:
    """The words after "go". With no limit at all, it searches until "stop"."""
    given = {}
    for name, value in itertools.pairwise(words):
        if name in _NUMBERS and value.removeprefix("-").isdecimal() and len(value) < 20:
            given[name] = max(int(value), 0)
    seconds = given.get("movetime", math.inf) / 1000 - overhead / 5
    if (clock := given.get("wb"[side] + "time")) is not None:
        share = clock / (given.get("movestogo") or 30) + 0.7 * given.get("wb"[side] + "inc", 0)
        seconds = min(seconds, min(share, clock / 2) / 1000 - overhead)
    depth = min(given.get("depth", math.inf), _DEPTH_FOR_EACH_MOVE * given.get("mate", math.inf))
    nodes = given.get("nodes", math.inf)
    listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
    moves = tuple(itertools.takewhile(lambda word: word not in _GO_WORDS, listed))
    if "infinite" in words or seconds == nodes == depth == math.inf:
        return Limits(waits=True, moves=moves)
    return Limits(seconds, nodes, "ponder" in words, moves, depth)
