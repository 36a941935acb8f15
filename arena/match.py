"""A fair match: seats rotate over the same deals, and every table plays a fixed number of games."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.protocols import Env, Policy
from ..core.records import View
from ..envs.chance import extend_lines, next_seeds
from .openings import Openings
from .tables import Tables

MOST_GAMES = 10_000_000
MOST_GAME_STEPS = 1_000_000


class OutOfPatience(SparringError):
    pass


@dataclass(frozen=True)
class Standing:
    """One player's result, for each seat that it held and each game, in the game's own units."""

    mean: float
    ci95: list[float] | None  # None when a single deal was played.
    win_rate: float | None  # How often it had the top score, ties shared. None if the game has no wins.
    loss_rate: float | None  # How often another seat scored more. Likewise.


class Match(NamedTuple):
    standings: list[Standing]  # For each player.
    distinct_games: int  # Different series of moves. Players without chance may repeat one game.
    opening_moves: int
    margins: np.ndarray  # (G,): the first player's score, less the mean over the other seats
    seating: np.ndarray  # (G, S): each seat's player
    moves: list[list[Any]]  # Of each game, if they were to be kept.
    scores: np.ndarray  # (G, S)
    seeds: np.ndarray  # (G,) uint64: with these, kept moves replay


class _Games(NamedTuple):
    scores: np.ndarray  # (G, S)
    lengths: np.ndarray  # (G,)
    lines: np.ndarray  # (G,) uint64: a hash of the moves
    moves: list[list[Any]]


def play_match(
    make_env: Callable[[int], Env],
    players: Sequence[Policy],
    line_up: Sequence[int],
    games: int,
    seed: np.random.SeedSequence,
    most_tables: int,
    show_progress: bool = False,
    *,
    opening_moves: int | None = None,
    is_timed: bool = False,
    keep_moves: bool = False,
    rotates: bool = True,
    most_steps: int | None = None,
    patience: float = math.inf,
) -> Match:
    """Plays exactly `games` games. `line_up` gives an index in `players` for each seat.

    Each deal starts with `opening_moves` random moves. With None there are none, unless every deal then goes
    alike in a game with nothing hidden: that match is played again, with enough of them to vary it.
    If a search `is_timed`, its clock varies a few games, so it is enough that many go alike.
    Unless it `rotates`, every game has a deal of its own. It raises `OutOfPatience` if no game ends for
    `patience` seconds.
    """
    seats, turns = len(line_up), len(line_up) if rotates else 1
    deals = -(-games // turns)
    groups = min(deals, max(1, most_tables // turns))  # A group of tables plays each rotation of one deal.
    rng = np.random.default_rng(seed)

    def play(env: Env, opening: int) -> _Games:
        moves = [[] for _ in range(games * keep_moves)]
        played = _Games(np.zeros((games, seats)), np.zeros(games, int), np.zeros(games, np.uint64), moves)
        with tqdm(
            total=games, unit=" games", delay=3, leave=False, disable=None if show_progress else True
        ) as bar:
            for own in np.arange(len(seating)).reshape(-1, env.num_tables):
                env.reset(seeds[own])
                openings = Openings(~seeds[own], opening, opening) if opening else None
                tables = Tables(env, players, seating[own], rng, None, openings)
                _play_quotas(tables, own, len(seating), played, bar, most_steps or MOST_GAME_STEPS, patience)
        return played

    with ExitStack() as stack:
        env = stack.enter_context(closing(make_env(groups * turns)))
        if (
            keep_moves and not env.game
        ):  # Only rules give each game a seed of its own, so it plays one by one.
            stack.close()
            env, groups = stack.enter_context(closing(make_env(1))), deals
            if env.num_tables > 1:
                raise SparringError(
                    f"{env.spec.name} is a vector environment, whose games cannot be replayed."
                )
        elif env.num_tables != groups * turns:  # Its size is fixed, so it plays one rotation after another.
            groups = env.num_tables
        group, rotation = np.divmod(np.arange(groups * turns), turns)
        seating = np.array([np.roll(line_up, turn) for turn in rotation])  # (T, S)
        seeds = rng.integers(2**64, size=groups, dtype=np.uint64)[group]
        played = play(env, opening_moves or 0)
        if opening_moves is None and (opening_moves := _opening_needed(env, played, is_timed)):
            played = play(env, opening_moves)
    if not np.isfinite(played.scores).all():
        raise SparringError(f"{env.spec.name} gave a score that is not a finite number.")

    held = seating[np.arange(games) % len(seating)]
    standings = [
        _standing(played.scores, held == index, turns, env.spec.wins_above) for index in range(len(players))
    ]
    margins = np.zeros(games)
    if len(players) > 1:
        margins = played.scores.mean(axis=1, where=held == 0) - played.scores.mean(axis=1, where=held != 0)
    rounds = list(
        itertools.accumulate(range(games // len(seeds)), lambda last, _: next_seeds(last), initial=seeds)
    )
    distinct, seeds = len(np.unique(played.lines)), np.concatenate(rounds)[:games]
    return Match(standings, distinct, opening_moves, margins, held, played.moves, played.scores, seeds)


def _standing(scores: np.ndarray, held: np.ndarray, turns: int, wins_above: float | None) -> Standing:
    """Of the player that held these of the (G, S) seats. Each deal was played `turns` times."""
    games, seats = scores.shape
    is_top = scores == scores.max(axis=1, keepdims=True)
    wins, score = is_top / is_top.sum(axis=1, keepdims=True), scores.mean(axis=1, where=held)
    rates = [float(each[held].mean()) if seats > 1 else None for each in (wins, ~is_top)]
    if seats == 1 and wins_above is not None:
        rates = [float(np.mean(score > wins_above)), float(np.mean(score < wins_above))]
    return Standing(float(score.mean()), interval(score, np.arange(games) // turns), *rates)


def _opening_needed(env: Env, played: _Games, is_timed: bool) -> int:
    """0 if the deals went differently. Otherwise enough moves to tell most apart, up to a third of a game."""
    (games, seats), spec = played.scores.shape, env.spec.encoding()
    are_alike = all((each[seats:] == each[:-seats]).all() for each in (played.lines, played.scores))
    if is_timed and env.game and not env.game.has_chance():
        are_alike |= np.unique(played.lines, return_counts=True)[1].max() >= max(3, games / 10)
    may_open = isinstance(spec.action, Discrete) and not env.spec.hidden_information
    if not (1 < seats < games and may_open and are_alike):
        return 0
    env.reset(np.zeros(env.num_tables, np.uint64))
    choices = spec.action.count_legal(spec.legal_mask(env.observe(View(spec.name), env.turns)))[0]
    return max(1, min(math.ceil(math.log(2 * games, max(2, choices))), int(played.lengths.mean()) // 3))


def interval(scores: np.ndarray, deal: np.ndarray, confidence: float = 0.95) -> list[float] | None:
    """Student's interval for the mean of (N,) scores, of which those that share a `deal` are related.

    With D deals, variance = D / (D - 1) x sum over deals of (its scores' summed deviations)^2 / N^2.
    """
    from scipy.special import stdtrit  # Importing it would slow every start.

    deviations = np.bincount(deal, scores - scores.mean())
    deals = len(deviations)
    if deals < 2:
        return None
    error = np.sqrt(deals / (deals - 1) * np.sum(deviations**2)) / len(scores)
    margin = stdtrit(deals - 1, (1 + confidence) / 2) * error
    return [float(scores.mean() - margin), float(scores.mean() + margin)]


def _play_quotas(
    tables: Tables,
    firsts: np.ndarray,
    stride: int,
    played: _Games,
    bar: tqdm,
    most_steps: int,
    patience: float,
) -> None:
    """Table t plays games firsts[t], firsts[t] + stride, ..., so that short games are not favoured."""
    games, playing, lines = len(played.lengths), firsts.copy(), np.zeros(len(firsts), np.uint64)
    deadline = None  # The first step may compile.
    while playing.min() < games:
        finished = tables.step()
        if deadline is None or len(finished.table):
            deadline = time.monotonic() + patience
        elif time.monotonic() > deadline:
            raise OutOfPatience(f"no game ended in {patience:.0f} seconds")
        tables.refuse_games_longer_than(most_steps)
        movers, made = tables.last_moves
        extend_lines(lines, movers.table, made)
        if played.moves:
            for game, move in zip(playing[movers.table], made.tolist(), strict=True):
                if game < games:
                    played.moves[game].append(move)
        counted = playing[finished.table] < games
        game = playing[finished.table[counted]]
        played.scores[game], played.lengths[game] = finished.score[counted], finished.length[counted]
        played.lines[game] = lines[finished.table[counted]]
        playing[finished.table], lines[finished.table] = playing[finished.table] + stride, 0
        if len(game):
            tables.idle = playing >= games
        bar.update(len(game))
