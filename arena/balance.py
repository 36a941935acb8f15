"""What games between equal players show of a game's design."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.actions import Discrete
from ..core.protocols import Env, Policy
from ..core.records import Rows, View
from .logs import legal_moves, logged_moves, require_same
from .match import Match, interval
from .replays import Ply, move_names, replay

MOST_REPLAYED = 2000  # Games, for the moves and for half time.
_LEAST_EVIDENCE = 20  # How often random play would have broken a move's record.
_RARELY = 0.05  # Of that often, for a move that counts as never or always chosen.
_FALSE_ALARMS = 0.02  # Of fair games, for the seats.
_BINS = 30


def seat_figures(match: Match) -> list[dict[str, Any]]:
    """A seat's advantage is its share of the wins less a fair share.

    The intervals hold for all seats at once.
    """
    games, seats = match.scores.shape
    is_top = match.scores == match.scores.max(axis=1, keepdims=True)
    wins, deals = is_top / is_top.sum(axis=1, keepdims=True), np.arange(games)
    tests = seats if seats > 2 else 1  # Of two seats, one's says all about the other's.
    return [
        {
            "mean": float(scores.mean()),
            "ci95": interval(scores, deals),
            "win_rate": float(own.mean()) if seats > 1 else None,
            "advantage": float(own.mean() - 1 / seats),
            "advantage_ci95": interval(own - 1 / seats, deals, 1 - 0.05 / tests),
            "is_clear": bool(np.prod(interval(own - 1 / seats, deals, 1 - _FALSE_ALARMS / tests) or 0) > 0),
        }
        for scores, own in zip(match.scores.T, wins.T, strict=True)
    ]


def spread(values: np.ndarray) -> dict[str, Any]:
    """With a histogram, in which whole numbers are never split between bins."""
    values, width = values.ravel(), np.ptp(values) / _BINS or 1
    width = np.ceil(width) if (values == values.round()).all() else width
    first = values.min() - (0.5 if width == int(width) else 0)
    counts, edges = np.histogram(values, np.arange(first, values.max() + 1.001 * width, width))
    percentiles = dict(
        zip(
            ("least", "p5", "median", "p95", "most"),
            np.percentile(values, [0, 5, 50, 95, 100]).tolist(),
            strict=True,
        )
    )
    histogram = {"edges": edges.tolist(), "counts": counts.tolist()}
    return {
        "mean": float(values.mean()),
        "deviation": float(values.std()),
        **percentiles,
        "histogram": histogram,
    }


def skill_and_luck(match: Match) -> dict[str, float]:
    """Shares of the variance of the scores, in a rotated match of a player against random play.

    Skill is what it explains to know who sits in a seat. Luck is what one seat of one deal scores whoever
    does.
    """
    seats = match.scores.shape[1]
    games = len(match.scores) // seats * seats
    scores, is_player = match.scores[:games], match.seating[:games] == 0
    rest = scores - np.where(is_player, scores[is_player].mean(), scores[~is_player].mean())
    by_deal, total = rest.reshape(-1, seats, seats), scores.var() or 1.0
    shared = (by_deal.sum(axis=1) ** 2 - (by_deal**2).sum(axis=1)).mean() / (seats * (seats - 1))
    return {
        "skill": float(1 - rest.var() / total) if scores.var() else 0.0,
        "luck": float(max(shared, 0) / total),
    }


class Review:
    """Replays a match for the moves that were chosen, and for who led at half time."""

    def __init__(self, match: Match, player: Policy, make_env: Callable[[int], Env], tables: int) -> None:
        self._moves, self._player = match.moves[:MOST_REPLAYED], player
        self._scores, self._rng = match.scores[: len(self._moves)], np.random.default_rng(0)
        self._lengths = np.array([*map(len, self._moves)])
        self._outlook, self._points = np.full((2, *self._scores.shape), np.nan)
        self._names: dict[int, object] = {}
        self._legal, self._chosen, self._by_chance = Counter[int](), Counter[int](), Counter[int]()
        seeds = match.seeds[: len(self._moves)]
        require_same(
            replay(make_env, tables, seeds, self._lengths.tolist(), self._moves_at).scores, self._scores
        )

    def moves(self) -> dict[str, list[dict[str, Any]]]:
        """Of positions with a choice. Only a move that was legal often enough can be listed."""
        found: dict[str, list[dict[str, Any]]] = {"always": [], "never": []}
        for move, legal in self._legal.most_common():
            chosen, expected = self._chosen[move], self._by_chance[move]
            for kind, breaks, usual in [
                ("always", legal - chosen, legal - expected),
                ("never", chosen, expected),
            ]:
                if usual >= _LEAST_EVIDENCE and breaks <= _RARELY * usual:
                    found[kind].append({"move": self._names[move], "legal": legal, "chosen": chosen})
        return found

    def comebacks(self) -> dict[str, Any] | None:
        """The leader has the most points at half time or, if few games have one then, the best outlook."""
        if self._scores.shape[1] == 1:
            return None
        for measure, standing in [("points", self._points), ("the player's estimate", self._outlook)]:
            ranked = np.sort(np.nan_to_num(standing, nan=-np.inf), axis=1)
            games = np.flatnonzero((ranked[:, -1] > ranked[:, -2]) & (ranked[:, -2] > -np.inf))
            if len(games) > max(1, len(standing) / 4):
                scores, leader = self._scores[games], np.nanargmax(standing[games], axis=1)
                lost = (scores[np.arange(len(games)), leader] < scores.max(axis=1)).astype(float)
                return {
                    "rate": float(lost.mean()),
                    "ci95": interval(lost, games.argsort()),
                    "games": len(games),
                    "by": measure,
                }
        return None

    def _moves_at(self, ply: Ply) -> np.ndarray:
        made, half = logged_moves(self._moves, ply), self._lengths[ply.games] // 2
        self._points[ply.games[ply.number == half]] = ply.scores[ply.number == half]
        # Each seat gives its estimate at its first turn from half time on.
        is_due = (ply.number >= half) & np.isnan(self._outlook[ply.games, ply.turns.seat])
        if ply.scores.shape[1] > 1 and len(due := np.flatnonzero(is_due)):
            turns = ply.turns.take(due)
            self._outlook[ply.games[due], turns.seat] = ply.scores[due, turns.seat] + self._values(ply, due)
        if isinstance(ply.env.spec.encoding().action, Discrete):
            self._count(ply, made)
        return made

    def _values(self, ply: Ply, due: np.ndarray) -> np.ndarray:
        player, turns = self._player, ply.turns.take(due)
        rows = Rows(ply.env.observe(View(player.view.encoding, game_state=player.view.game_state), turns))
        if player.view.game_state:
            rows.ply, rows.table, rows.seat = ply.number[due], turns.table, turns.seat
        values = None if player.memory_size else player.act(rows, self._rng).value
        return np.full(len(due), -np.inf) if values is None else values

    def _count(self, ply: Ply, made: np.ndarray) -> None:
        row, legal = legal_moves(ply)
        choices = np.bincount(row)[row]
        row, legal, choices = row[choices > 1], legal[choices > 1], choices[choices > 1]
        moves, firsts, places = np.unique(legal, return_index=True, return_inverse=True)
        for counter, weights in [
            (self._legal, None),
            (self._chosen, legal == made[row]),
            (self._by_chance, 1 / choices),
        ]:
            totals = np.bincount(places, weights, len(moves))
            counter.update(
                dict(
                    zip(
                        moves.tolist(),
                        (totals if counter is self._by_chance else totals.astype(int)).tolist(),
                        strict=True,
                    )
                )
            )
        new = [at for move, at in zip(moves.tolist(), firsts, strict=True) if move not in self._names]
        where = ply._replace(rows={name: array[row[new]] for name, array in ply.rows.items()})
        self._names |= zip(legal[new].tolist(), move_names(where, legal[new]), strict=True)
