"""The history heuristic: how well each action has done, anywhere and as the reply to another action.

Each record is from -1 to 1, and newer results push older ones out.
"""

from typing import Any

from ..core.pointers import float32s
from ..core.stepper import SEAT
from .plies import compiled, frame_at, move_at

_STEP = 0.03  # For each ply of depth.


@compiled
def record_of_action(search: Any, ply: int, action: int) -> float:
    """From -2 to 2."""
    anywhere, as_reply = _places(search, ply, action)
    return float32s(search.history)[anywhere] + float32s(search.history)[as_reply]


@compiled
def note_cutoff(search: Any, ply: int, index: int, depth: int) -> None:
    """The move at `index` refuted the position, and those before it did not."""
    frame, step = frame_at(search, ply), min(_STEP * depth, 0.5)
    best = move_at(search, frame.first + index)
    if not best.is_forcing and best.action != frame.killer:
        frame.killer, frame.other_killer = best.action, frame.killer
    for each in range(index + 1):
        move = move_at(search, frame.first + each)
        if move.is_forcing or not best.is_forcing:
            for place in _places(search, ply, move.action):
                record = float32s(search.history + 4 * place)
                record[0] += step * ((1 if each == index else -1) - record[0])


@compiled
def _places(search: Any, ply: int, action: int) -> tuple[int, int]:
    """The first S x A places are the actions'. The replies share the rest by a hash."""
    anywhere = (frame_at(search, ply).status & SEAT) * search.actions + action
    before = frame_at(search, ply - 1).action if ply else 0
    return anywhere, search.seats * search.actions + (before * 40503 + anywhere & search.reply_mask)
