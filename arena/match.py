"""A fair match: seats rotate over the same deals, and every table plays a fixed number of games."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit
from tqdm import tqdm

from ..core.errors import SparringError
from ..core.protocols import Env, Policy
from ..envs.chance import extend_lines
from .tables import Tables

MOST_GAMES = 10_000_000
MOST_GAME_STEPS = 200_000


@dataclass(frozen=True)
class Standing:
    """One player's result, for each seat that it held and each game, in the game's own units."""

    mean: float
    ci95: list[float] | None  # None when a single deal was played.
    win_rate: float | None  # How often it had the top score, ties shared. None in a game of one seat.
    loss_rate: float | None  # How often another seat scored more. Likewise.


class Match(NamedTuple):
    standings: list[Standing]  # For each player.
    distinct_games: int  # Different series of moves. Players without chance may repeat one game.


def play_match(
    make_env: Callable[[int], Env],
    players: Sequence[Policy],
    line_up: Sequence[int],
    games: int,
    seed: np.random.SeedSequence,
    most_tables: int,
    show_progress: bool = False,
) -> Match:
    """Plays exactly `games` games. `line_up` gives an index in `players` for each seat."""
    seats = len(line_up)
    deals = -(-games // seats)
    groups = min(deals, max(1, most_tables // seats))  # A group of tables plays each rotation of one deal.
    group, rotation = np.divmod(np.arange(groups * seats), seats)
    seating = np.array([np.roll(line_up, turn) for turn in rotation])  # (T, S)

    rng = np.random.default_rng(seed)
    with closing(make_env(len(seating))) as env:
        env.reset(rng.integers(2**64, size=groups, dtype=np.uint64)[group])
        with tqdm(
            total=games, unit=" games", delay=3, leave=False, disable=None if show_progress else True
        ) as bar:
            scores, fingerprints = _play_quotas(Tables(env, players, seating, rng), seating.shape, games, bar)
    if not np.isfinite(scores).all():
        raise SparringError(f"{env.spec.name} gave a score that is not a finite number.")

    game = np.arange(games)
    held = seating[game % len(seating)]  # (games, S)
    is_top = scores == scores.max(axis=1, keepdims=True)
    wins = is_top / is_top.sum(axis=1, keepdims=True)
    standings = []
    for index in range(len(players)):
        share = (held == index) / line_up.count(index)
        score = (scores * share).sum(axis=1)
        rates = [float((each * share).sum() / games) if seats > 1 else None for each in (wins, ~is_top)]
        standings.append(Standing(float(score.mean()), interval(score, game // seats), *rates))
    return Match(standings, len(set(fingerprints.tolist())))


def interval(scores: np.ndarray, deal: np.ndarray) -> list[float] | None:
    """Student's 95% interval for the mean of (N,) scores, of which those that share a `deal` are related.

    With D deals, variance = D / (D - 1) x sum over deals of (its scores' summed deviations)^2 / N^2.
    """
    deviations = np.bincount(deal, scores - scores.mean())
    deals = len(deviations)
    if deals < 2:
        return None
    error = np.sqrt(deals / (deals - 1) * np.sum(deviations**2)) / len(scores)
    margin = stdtrit(deals - 1, 0.975) * error
    return [float(scores.mean() - margin), float(scores.mean() + margin)]


def _play_quotas(
    tables: Tables, shape: tuple[int, ...], games: int, bar: tqdm
) -> tuple[np.ndarray, np.ndarray]:
    """(games, S) scores and a (games,) hash of each game's moves.

    Table t plays games t, t + T, ..., so that short games are not favoured.
    """
    num_tables, seats = shape
    scores, fingerprints = np.zeros((games, seats)), np.zeros(games, np.uint64)
    playing, so_far = np.arange(num_tables), np.zeros(num_tables, np.uint64)
    while playing.min() < games:
        finished = tables.step()
        tables.refuse_games_longer_than(MOST_GAME_STEPS)
        movers, moves = tables.last_moves
        extend_lines(so_far, movers.table, moves)
        counted = playing[finished.table] < games
        game = playing[finished.table[counted]]
        scores[game], fingerprints[game] = finished.score[counted], so_far[finished.table[counted]]
        playing[finished.table], so_far[finished.table] = playing[finished.table] + num_tables, 0
        bar.update(len(game))
    return scores, fingerprints
