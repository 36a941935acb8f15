"""Scores players against each other."""

import dataclasses
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..arena.match import MOST_GAMES, play_match
from ..arena.video import record_game
from ..core.errors import SparringError, check_count
from ..envs.registry import make_env
from .players import Name, Player, choose_game, fill_seats


def evaluate(
    *players: Name,
    game: str | None = None,
    game_arguments: Mapping[str, Any] | None = None,
    games: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    video: Name | None = None,
    show_progress: bool = False,
) -> dict[str, Any]:
    """Plays `games` games, with seats rotated over the same deals. The last player fills the remaining seats.

    Trained bots sample their moves unless `greedy`. With `video` (a .mp4, .webm or .gif path), one more game
    is played and recorded there. Returns {"game", "games", "distinct_games", "players"}, where each player
    has "name", "mean", "ci95" and "win_rate", in the game's own units.
    """
    check_count("games", games, high=MOST_GAMES)
    check_count("seed", seed, low=0)
    if not players:
        raise SparringError("Name at least one player.")
    named = [Player.named(name) for name in players]
    game_id = choose_game(game, game_arguments, named)
    with closing(make_env(game_id, 1)) as env:
        line_up = fill_seats(len(named), env)
        policies = [player.policy(env, greedy) for player in named]
    if video is not None:  # First, so that a bad path is refused before a long match.
        with closing(make_env(game_id, 1, pictures=True)) as filmed:
            record_game(filmed, policies, line_up, np.random.SeedSequence(seed), Path(video).expanduser())
    tables, deals = partial(make_env, game_id), np.random.SeedSequence(seed)
    match = play_match(tables, policies, line_up, games, deals, env.spec.match_tables, show_progress)
    return {
        "game": game_id.name,
        "games": games,
        "distinct_games": match.distinct_games,
        "players": [
            {"name": player.name, **dataclasses.asdict(standing)}
            for player, standing in zip(named, match.standings, strict=True)
        ],
    }
