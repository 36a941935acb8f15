"""Plays a stored bot for its export: for its strength, its levels, and positions to check conversions on."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arena.match import Match, Standing, play_match
from ..arena.players import RandomPlayer
from ..arena.positions import positions_met
from ..arena.spacing import LADDER, spaced
from ..core.levels import TOP_LEVEL
from ..core.protocols import Policy
from ..core.records import Rows
from ..core.specs import GameId
from ..envs.registry import make_env
from .players import Player, fill_seats, open_game

MOST_STEPS = 30_000  # An Atari game ends within 27,000.
_USUAL_GAMES, _TABLES = 1000, 8
_LEVELS_SECONDS, _LEAST_GAMES_FOR_LEVELS = 60, 100
_SEED = 2**31  # No run or match takes this one by default.


class Strength(NamedTuple):
    games: int
    standing: Standing
    level_games: int = 0  # 0: the levels were not measured.
    sloppiness: tuple[float, ...] | None = None  # None: the usual.
    levels: Sequence[Standing] = ()  # From level 1 to the top.


class Trials:
    def __init__(self, bot: Player, game: GameId, show_progress: bool) -> None:
        self._bot, self._make, self._shows = bot, partial(make_env, game), show_progress
        with closing(self._make(1)) as self.env:
            bot.check_fit(self.env)

    def strength(self, opponent: Player, games: int | None) -> Strength:
        """The levels get as many games as take a minute in all, if those are enough to tell them apart."""
        env = self.env
        rivals, own = [opponent.policy(env)] * (env.spec.num_seats > 1), self._bot.policy(env)
        games, start = games or min(_USUAL_GAMES, max(2, env.spec.match_tables)), time.monotonic()
        found = Strength(games, self._play([own, *rivals], games).standings[0])
        matches = env.spec.num_seats * (len(LADDER) - 1) + TOP_LEVEL  # In the ladder, it takes every seat.
        fitting = _LEVELS_SECONDS * games / (matches * (time.monotonic() - start))
        if (games := int(min(games, float(f"{fitting:.1g}")))) < _LEAST_GAMES_FOR_LEVELS:
            return found
        sloppiness = spaced(lambda each: self._play([*map(self._sloppy, each)], games), env.spec.num_seats)
        assert self._bot.manifest
        weaker = [self._sloppy(each) for each in sloppiness or self._bot.manifest.sloppiness]
        levels = [self._play([each, *rivals], games).standings[0] for each in (*weaker, own)]
        return found._replace(level_games=games, sloppiness=sloppiness, levels=levels)

    def positions(self, count: int) -> tuple[Rows, list[list[Any]]]:
        """Rows with the game's own states, if it has any, and the names of the moves that led to each."""
        with closing(self._make(min(_TABLES, self.env.spec.match_tables))) as tables:
            return positions_met(tables, self._bot.policy(self.env), count, np.random.default_rng(_SEED))

    def _sloppy(self, sloppiness: float) -> Policy:
        if sloppiness == math.inf:
            return RandomPlayer(self.env.spec.encoding())
        return self._bot.sloppy_policy(self.env, sloppiness) if sloppiness else self._bot.policy(self.env)

    def _play(self, players: list[Policy], games: int) -> Match:
        seed, line_up = np.random.SeedSequence(_SEED), fill_seats(len(players), self.env)
        tables = self.env.spec.match_tables
        return play_match(
            self._make, players, line_up, games, seed, tables, self._shows, most_steps=MOST_STEPS
        )


@contextlib.contextmanager
def opened_trials(bot: Player, game: object, show_progress: bool) -> Iterator[Trials]:
    """At the bot's full strength, whatever options its name has."""
    with open_game(game, None, [bot]) as game_id:
        yield Trials(dataclasses.replace(bot, level=None), game_id, show_progress)
