"""Rates players in a round-robin tournament."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import combinations
from typing import Any

from tqdm import tqdm

from ..arena.match import MOST_GAMES
from ..arena.ratings import Pairing, find_cycles, fit_ratings, meet
from ..assembly.live_runs import ATTEMPTS
from ..assembly.players import Name, Player, open_game, with_budgets
from ..core import files
from ..core.errors import SparringError, check_count
from ..envs.registry import make_env
from ..serving.manifest import CHECKPOINTS, SNAPSHOTS

MOST_PLAYERS = 32


def rate(
    *players: Name,
    game: object = None,
    game_arguments: Mapping[str, Any] | None = None,
    games: int = 200,
    seed: int = 0,
    greedy: bool = False,
    seconds: float = 0.0,
    simulations: int = 0,
    level: int | None = None,
    allow_changes: bool = False,
    snapshots: bool = False,
    show_progress: bool = False,
) -> dict[str, Any]:
    """Every two players play `games` games, in alternate seats. Whichever scores more a seat wins one.

    With `snapshots`, or if it is named alone, a run stands for all the bots that it has kept.
    Returns "game", "games", "players" (the best first, each with "name", an Elo "rating" and its "ci95"),
    "pairings" (each with "first", "second", the first's "share" of the points, its "ci95", and its mean
    "margin" in the game's units), and "cycles": any three names that beat one another in turn.
    """
    check_count("games", games, low=2, high=MOST_GAMES)
    check_count("seed", seed, low=0)
    named = _named(players, snapshots or len(players) == 1, allow_changes)
    labels = [player.name for player in named]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise SparringError(f"{twice[0]} is named twice.")
    named = with_budgets(named, seconds, simulations, level)
    with open_game(game, game_arguments, named) as game_id:
        with closing(make_env(game_id, 1)) as env:
            if env.spec.num_seats == 1:
                raise SparringError(
                    f"{env.spec.name} has one seat, so nobody meets: compare players with evaluate."
                )
            policies = [player.policy(env, greedy) for player in named]

        pairings, margins, pairs = [], [], list(combinations(range(len(named)), 2))
        for first, second in tqdm(
            pairs, unit=" pairings", delay=3, leave=False, disable=None if show_progress else True
        ):
            both, tables = [policies[first], policies[second]], partial(make_env, game_id)
            points, margin = meet(tables, env.spec, both, games, [seed, first, second])
            pairings.append(Pairing(first, second, points))
            margins.append(margin)
    ratings, reaches = (each.tolist() for each in fit_ratings(len(named), pairings))
    table = [
        {"name": name, "rating": rating, "ci95": [rating - reach, rating + reach]}
        for name, rating, reach in zip(labels, ratings, reaches, strict=True)
    ]
    return {
        "game": env.spec.name,
        "games": games,
        "players": sorted(table, key=lambda each: -each["rating"]),
        "pairings": [
            {
                "first": labels[each.first],
                "second": labels[each.second],
                "share": float(each.points.mean()),
                "ci95": each.ci95,
                "margin": margin,
            }
            for each, margin in zip(pairings, margins, strict=True)
        ],
        "cycles": [[labels[each] for each in cycle] for cycle in find_cycles(len(named), pairings)],
    }


def _named(
    players: Sequence[Name], snapshots: bool, allow_changes: bool, attempts: int = ATTEMPTS
) -> list[Player]:
    def listed() -> list[Name]:
        return [each for name in players for each in (_bots_of(name) if snapshots else [name])]

    if len(names := listed()) == 1:
        raise SparringError(f"{names[0]} is the only player: name another, such as random.")
    if not 2 <= len(names) <= MOST_PLAYERS:
        raise SparringError(f"A tournament needs from 2 to {MOST_PLAYERS} players, not {len(names)}.")
    try:
        return [Player.named(name, allow_changes) for name in names]
    except SparringError:
        if attempts == 1 or listed() == names:
            raise
    return _named(players, snapshots, allow_changes, attempts - 1)  # A run that is training retired one.


def _bots_of(name: Name) -> list[Name]:
    """A run's snapshots and checkpoints, the oldest first. Any other player is itself."""
    run = files.user_path(name)
    kept = {
        int(bot.name): bot for kind in (SNAPSHOTS, CHECKPOINTS) for bot in files.numbered_folders(run / kind)
    }
    return [kept[steps] for steps in sorted(kept)] or [name]
