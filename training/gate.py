"""Lets a contender replace the best network only by beating it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arena.match import MOST_GAMES, Match
from ..arena.openings import MOST_OPENING_MOVES
from ..core.bounds import Count, between
from ..core.protocols import Contest, Policy


@dataclass(frozen=True)
class Gate:
    """After every `period` updates, the contender needs `percent` of the points from `games` games."""

    period: Count = 10  # Updates between matches.
    games: Annotated[int, between(1, MOST_GAMES)] = 100  # In each match.
    percent: Annotated[int, between(1, 100)] = 55  # Of the points, for a promotion.
    draws_count_half: bool = True  # Otherwise they count against the contender.
    # Random ones. None: as for `evaluate`.
    opening_moves: Annotated[int, between(0, MOST_OPENING_MOVES)] | None = None

    def passes(self, wins: int, draws: int) -> bool:
        """In whole numbers, since 0.55 x 100 is a little over 55 in floats."""
        return 100 * (2 * wins + draws * self.draws_count_half) >= 2 * self.percent * self.games


@dataclass
class Gatekeeper:
    gate: Gate
    contest: Contest
    play: Callable[[list[Policy], int, int], Match]  # (players, games, a number for the match's seed)
    promotions: int = 0

    def judge(self, updates: int) -> dict[str, float]:
        """Holds a match if one is due after so many updates, and gives its metrics."""
        if updates % self.gate.period:
            return {}
        margins = self.play([self.contest.contender, self.contest.best], self.gate.games, updates).margins
        wins, draws = int(np.sum(margins > 0)), int(np.sum(margins == 0))
        promoted = self.gate.passes(wins, draws)
        if promoted:
            self.contest.promote()
            self.promotions += 1
        losses = len(margins) - wins - draws
        return {
            "wins": wins,
            "draws": draws,
            "losses": losses,
            "promoted": promoted,
            "promotions": self.promotions,
        }
