"""Requests that list a game's moves so far."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.errors import SparringError
from ..core.protocols import Game

MOST_MOVES = 10_000  # In one request.
_MOST_SHOWN = 40


def read_moves(request: Mapping[str, Any]) -> list[Any]:
    moves = request.get("moves")
    if not isinstance(moves, list):
        raise SparringError('A request needs the list "moves", or an "observation".')
    if len(moves) > MOST_MOVES:
        raise SparringError(f"A request may hold at most {MOST_MOVES:,} moves, not {len(moves):,}.")
    return moves


def find_move(given: Any, legal: Mapping[str, int], number: int) -> int:
    """The move that is so named. Spaces and letter case are ignored, unless only they tell moves apart."""
    if not legal:
        raise SparringError(f"The game is over before move {number}.")
    text = str(given) if isinstance(given, str | int | float) else ""
    if text in legal:
        return legal[text]
    alike = [move for name, move in legal.items() if loosely(name) == loosely(text)]
    if len(alike) != 1:
        names = ", ".join([*legal][:_MOST_SHOWN]) + ", ..." * (len(legal) > _MOST_SHOWN)
        raise SparringError(f"Move {number} ({text[:40]}) is not legal. These are: {names}.")
    return alike[0]


def play_request(game: Game, states: np.ndarray, request: Mapping[str, Any]) -> np.ndarray:
    """Plays a request's moves on an array of one state. They must not end the game."""
    encoding = game.encodings[0]
    for number, given in enumerate(read_moves(request), start=1):
        actions = np.flatnonzero(encoding.observe(states, game.mover(states))["legal_mask"][0])
        moves = encoding.to_moves(states.repeat(len(actions)), actions.astype(np.int32))
        move = find_move(given, {game.move_name(states[0], move): move for move in moves}, number)
        if game.play(states, np.array([move], np.int32)).terminated[0]:
            raise SparringError(f"The game is over after move {number}.")
    return states


def loosely(name: str) -> str:
    """Without spaces and letter case."""
    return "".join(name.split()).casefold()
