"""A fair match: seats rotate over the same deals, and every table plays a fixed number of games."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..core.protocols import Env, Policy
from .tables import Tables

MOST_GAMES = 10_000_000
MOST_GAME_STEPS = 200_000


@dataclass(frozen=True)
class Standing:
    """One player's result, for each seat that it held and each game, in the game's own units."""

    mean: float
    ci95: list[float] | None  # None when a single deal was played.
    win_rate: float | None  # How often it had the top score, ties shared. None in a game of one seat.


def play_match(
    make_env: Callable[[int], Env],
    players: Sequence[Policy],
    line_up: Sequence[int],
    games: int,
    seed: np.random.SeedSequence,
    most_tables: int,
) -> list[Standing]:
    """Plays exactly `games` games. `line_up` gives an index in `players` for each seat."""
    seats = len(line_up)
    deals = -(-games // seats)
    groups = min(deals, max(1, most_tables // seats))  # A group of tables plays each rotation of one deal.
    group, rotation = np.divmod(np.arange(groups * seats), seats)
    seating = np.array([np.roll(line_up, turn) for turn in rotation])  # (T, S)

    rng = np.random.default_rng(seed)
    with closing(make_env(len(seating))) as env:
        env.reset(rng.integers(2**64, size=groups, dtype=np.uint64)[group])
        scores = _play_quotas(Tables(env, players, seating, rng), seating.shape, games)

    game = np.arange(games)
    held = seating[game % len(seating)]  # (games, S)
    is_top = scores == scores.max(axis=1, keepdims=True)
    wins = is_top / is_top.sum(axis=1, keepdims=True)
    standings = []
    for index in range(len(players)):
        share = (held == index) / line_up.count(index)
        score = (scores * share).sum(axis=1)
        win_rate = float((wins * share).sum() / games) if seats > 1 else None
        standings.append(Standing(float(score.mean()), interval(score, game // seats), win_rate))
    return standings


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


def _play_quotas(tables: Tables, shape: tuple[int, ...], games: int) -> np.ndarray:
    """(games, S) scores. Table t plays games t, t + T, ..., so that short games are not favoured."""
    num_tables, seats = shape
    scores = np.zeros((games, seats))
    playing = np.arange(num_tables)
    while playing.min() < games:
        finished = tables.step()
        tables.refuse_games_longer_than(MOST_GAME_STEPS)
        game = playing[finished.table]
        scores[game[game < games]] = finished.score[game < games]
        playing[finished.table] += num_tables
    return scores
