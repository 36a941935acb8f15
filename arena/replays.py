"""Plays games again from their seeds and moves."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from ..core.protocols import Env
from ..core.records import Arrays, Turns, View, take


class Ply(NamedTuple):
    """The R moves that are due in some games."""

    env: Env
    turns: Turns
    games: np.ndarray  # (R,) int
    number: np.ndarray  # (R,) int: of each move in its game, from 0
    rows: Arrays  # In the game's first encoding, with "game_state" if it has rules.
    scores: np.ndarray  # (R, S): so far


class Replayed(NamedTuple):
    scores: np.ndarray  # (G, S)
    ends: np.ndarray  # (G,) int: after so many moves each game was over, or -1


def replay(
    make_env: Callable[[int], Env],
    tables: int,
    seeds: np.ndarray,
    lengths: Sequence[int],
    moves_at: Callable[[Ply], np.ndarray],
) -> Replayed:
    """Asks `moves_at` for up to `lengths` moves of each game.

    Only rules give each of several tables a seed.
    """
    results = []
    for first in range(0, len(seeds), tables):
        games = np.arange(first, min(first + tables, len(seeds)))
        with closing(make_env(len(games))) as env:
            env.reset(seeds[games])
            results.append(_replay(env, games, np.array(lengths)[games], moves_at))
    return Replayed._make(map(np.concatenate, zip(*results, strict=True)))


def move_names(ply: Ply, moves: np.ndarray) -> list[object]:
    """As JSON: in the game's notation or, if it has no rules, as its actions."""
    if game := ply.env.game:
        return [game.move_name(*each) for each in zip(ply.rows["game_state"], moves.tolist(), strict=True)]
    return ply.env.spec.encoding().action.to_game(moves).tolist()


def _replay(
    env: Env, games: np.ndarray, lengths: np.ndarray, moves_at: Callable[[Ply], np.ndarray]
) -> Replayed:
    spec, view = env.spec.encoding(), View(env.spec.encoding().name, game_state=env.game is not None)
    scores, made, ends = np.zeros((len(games), env.spec.num_seats)), 0 * games, np.full(len(games), -1)
    while (is_on := (made < lengths) & (ends < 0)).any():
        turns, rows = env.turns, env.observe(view, env.turns)
        number = made[turns.table] + np.arange(len(turns.table)) - turns.table.searchsorted(turns.table)
        moves = env.to_moves(view, turns, spec.action.first_legal(spec.legal_mask(rows))).astype(
            spec.action.zeros(0).dtype
        )
        if len(due := np.flatnonzero(is_on[turns.table] & (number < lengths[turns.table]))):
            own = turns.take(due)
            moves[due] = moves_at(
                Ply(env, own, games[own.table], number[due], take(rows, due), scores[own.table])
            )
        outcome = env.step(moves)
        made += np.bincount(turns.table, minlength=len(games))
        scores += (outcome.reward if outcome.score is None else outcome.score) * is_on[:, None]
        ends = np.where(is_on & outcome.ended, made, ends)
    return Replayed(scores, ends)
