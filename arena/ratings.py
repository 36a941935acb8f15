"""Bradley-Terry ratings with intervals, from the results of pairings."""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, ndtri

from ..core.protocols import Env, Policy
from ..core.specs import EnvSpec
from .match import play_match

ELO = 400 / np.log(10)  # Points for one unit of log-odds.
_Z = float(ndtri(0.975))


class Pairing(NamedTuple):
    first: int
    second: int
    points: np.ndarray  # (D,): for each deal, the first's share of the points in its games

    @property
    def evidence(self) -> tuple[float, float]:
        """The first's share, and how many independent games would measure it as well as these deals do.

        Half a deal won and half a deal lost are added, so that a clean sweep gives a finite rating.
        """
        shares, weights = np.append(self.points, [0, 1]), np.append(np.ones(len(self.points)), [0.5, 0.5])
        share = np.average(shares, weights=weights)
        spread = np.average((shares - share) ** 2, weights=weights)
        return float(share), float(weights.sum() * share * (1 - share) / spread)

    @property
    def ci95(self) -> list[float]:
        """Wilson's interval for the share."""
        share, games = float(self.points.mean()), self.evidence[1]
        reach = _Z * np.sqrt(share * (1 - share) / games + (_Z / games) ** 2 / 4)
        return [
            float(np.clip((share + _Z**2 / games / 2 + way) / (1 + _Z**2 / games), 0, 1))
            for way in (-reach, reach)
        ]


def meet(
    make_env: Callable[[int], Env], game: EnvSpec, both: list[Policy], games: int, seed: list[int]
) -> tuple[np.ndarray, float]:
    """Two players in alternate seats: the first's (D,) share of each deal's points, and its mean lead."""
    seats, points, leads = game.num_seats, [], []
    # With an odd number of seats, each has the spare one in half of the games.
    for part, count in enumerate([games] if seats % 2 == 0 else [games - games // 2, games // 2]):
        deals, line_up = np.random.SeedSequence([*seed, part]), (np.arange(seats) + part) % 2
        lead = play_match(make_env, both, line_up.tolist(), count, deals, game.match_tables).margins
        deal, won = np.arange(count) // seats, np.where(np.isclose(lead, 0), 0.5, lead > 0)
        points.append(np.bincount(deal, won) / np.bincount(deal))
        leads.append(lead)
    return np.concatenate(points), float(np.concatenate(leads).mean())


def fit_ratings(players: int, pairings: list[Pairing]) -> tuple[np.ndarray, np.ndarray]:
    """(P,) Elo ratings with mean 0, and the half-widths of their 95% intervals.

    P(i beats j) = sigmoid(r_i - r_j) (Bradley and Terry 1952), by maximum likelihood. Intervals come from
    the inverse of the Fisher information. Every player must be linked to every other by pairings.
    """
    signs = (
        np.eye(players)[[each.first for each in pairings]]
        - np.eye(players)[[each.second for each in pairings]]
    )
    share, games = np.array([each.evidence for each in pairings]).T

    def information(ratings: np.ndarray) -> np.ndarray:
        expected = expit(signs @ ratings)
        return signs.T * (games * expected * (1 - expected)) @ signs

    def cost(ratings: np.ndarray) -> tuple[float, np.ndarray]:
        lead = signs @ ratings
        likelihood = games @ (share * log_expit(lead) + (1 - share) * log_expit(-lead))
        return ratings.sum() ** 2 / 2 - likelihood, ratings.sum() - games * (share - expit(lead)) @ signs

    best = minimize(
        cost, np.zeros(players), jac=True, hess=lambda at: information(at) + 1, method="trust-exact"
    ).x
    variances = np.diag(np.linalg.pinv(information(best), rcond=1e-12, hermitian=True))
    return ELO * (best - best.mean()), ELO * _Z * np.sqrt(variances)


def find_cycles(players: int, pairings: list[Pairing]) -> list[tuple[int, int, int]]:
    """Each A, B and C such that A beats B, B beats C and C beats A, all beyond their intervals."""
    beats = {(each.first, each.second) for each in pairings if each.ci95[0] > 0.5}
    beats |= {(each.second, each.first) for each in pairings if each.ci95[1] < 0.5}
    return [
        (a, b, c)
        for a, b, c in permutations(range(players), 3)
        if a < min(b, c) and {(a, b), (b, c), (c, a)} <= beats
    ]
