"""Tells a designer whether a game is fair, and what its play is like."""

import dataclasses
import time
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from ..arena.balance import Review, seat_figures, skill_and_luck, spread
from ..arena.fingerprint import difference
from ..arena.match import MOST_GAMES, Match, play_match
from ..arena.players import RandomPlayer
from ..assembly.players import MCTS, Name, Player, fill_seats, open_game, with_budgets
from ..core import files
from ..core.errors import SparringError, check_count, import_extra
from ..core.protocols import Env, Policy
from ..core.specs import GameId
from ..envs.registry import make_env

_USUAL_GAMES, _USUAL_SECONDS, _TRIAL_GAMES = 10_000, 60, 64
_MOST_SIDE_GAMES, _LEAST_GAMES = 1000, 8  # Of a match against another player, and of any.
_RIVAL, _RIVAL_GAMES = f"{MCTS}@simulations=50", 100


def balance(
    player: Name,
    *,
    game: object = None,
    game_arguments: Mapping[str, Any] | None = None,
    versus: Mapping[str, Any] | None = None,
    games: int | None = None,
    seed: int = 0,
    greedy: bool = False,
    seconds: float = 0.0,
    simulations: int = 0,
    level: int | None = None,
    allow_changes: bool = False,
    report_dir: Name | None = None,
    show_progress: bool = False,
) -> dict[str, Any]:
    """`player` takes every seat in `games` games: by default 10,000, or as many as take about a minute.

    `versus` changes some of the game's arguments, for a second study beside the first. With `report_dir`, a
    page of plots is written there. docs/balance.md describes the result.
    """
    check_count("games", _LEAST_GAMES if games is None else games, low=_LEAST_GAMES, high=MOST_GAMES)
    check_count("seed", seed, low=0)
    if report_dir is not None:
        import_extra("matplotlib", "report")
    (named,) = with_budgets([Player.named(player, allow_changes)], seconds, simulations, level)
    with open_game(game, game_arguments, [named]) as first:
        settings = [first]
        if versus:
            settings.append(dataclasses.replace(first, arguments={**first.arguments, **versus}))
        # Both are set up before either is played, so that a refusal comes first.
        studies = [_Study(named, each, greedy, seed, show_progress) for each in settings]
        result, *others = (each.result(games) for each in studies)
    if others:
        result |= {"versus": others[0], "differences": _differences(result, others[0])}
    if report_dir is not None:
        from ..training.report.balance import write_balance

        result["page"] = str(write_balance(result, files.user_path(report_dir)))
    return result


class _Study:
    def __init__(self, player: Player, game: GameId, greedy: bool, seed: int, show_progress: bool) -> None:
        self._player, self._game, self._seed, self._shows = player, game, seed, show_progress
        with closing(make_env(game, 1)) as self._env:
            self._policy, self._cautions = (
                player.policy(self._env, greedy),
                _other_rules(player, game, self._env),
            )
        self._seats = self._env.spec.num_seats

    def result(self, games: int | None) -> dict[str, Any]:
        match, env = self._play([self._policy], games, 1) if games else self._timed_match(), self._env
        games = len(match.scores)
        tables = env.spec.match_tables if env.game else 1
        review = Review(match, self._policy, partial(make_env, self._game), tables)
        is_level = (match.scores == match.scores[:, :1]).all(axis=1)
        figures = {
            "game": env.spec.name,
            "arguments": dict(self._game.arguments),
            "player": self._player.name,
            "games": games,
            "distinct_games": match.distinct_games,
            "opening_moves": match.opening_moves,
            "seats": seat_figures(match),
            "draws": float(is_level.mean()) if self._seats > 1 else None,
            "length": spread(np.array([*map(len, match.moves)])),
            "scores": spread(match.scores),
            "comebacks": review.comebacks(),
            "moves": review.moves(),
            "against_random": self._against_random(match),
        }
        if not self._cautions:
            self._try_rival(games)
        if match.distinct_games < games / 2:
            self._cautions.append(
                f"Only {match.distinct_games:,} of the games differ in their moves. Unless the game is that "
                "small, the player's habits count for more than the intervals allow."
            )
        return figures | {"findings": _findings(figures), "cautions": self._cautions}

    def _timed_match(self) -> Match:
        start, trial = time.monotonic(), self._play([self._policy], _TRIAL_GAMES, 1)
        fitting = _USUAL_SECONDS * _TRIAL_GAMES / (time.monotonic() - start)
        games = int(min(_USUAL_GAMES, float(f"{fitting:.1g}")))
        return self._play([self._policy], games, 1) if games > 1.5 * _TRIAL_GAMES else trial

    def _play(self, players: list[Policy], games: int, stream: int) -> Match:
        seed, is_alone = np.random.SeedSequence([self._seed, stream]), len(players) == 1
        make, line_up = partial(make_env, self._game), fill_seats(len(players), self._env)
        return play_match(
            make,
            players,
            line_up,
            games,
            seed,
            self._env.spec.match_tables,
            self._shows,
            keep_moves=is_alone,
            rotates=not is_alone,
        )

    def _against_random(self, own: Match) -> dict[str, Any]:
        games = max(_LEAST_GAMES * self._seats, min(_MOST_SIDE_GAMES, len(own.scores) // 2))
        random = RandomPlayer(self._env.spec.encoding())
        match = self._play([self._policy, random][self._seats == 1 :], games, 2)
        ours, theirs = (own if self._seats == 1 else match).standings[0], match.standings[-1]
        if not (ours.ci95 and theirs.ci95 and ours.ci95[0] > theirs.ci95[1]):
            self._cautions.append(
                f"{self._player.name} does not clearly beat random play. Either it is too weak for these "
                "findings to be trusted, or the game is nearly all luck."
            )
        shares = skill_and_luck(match) if self._seats > 1 else {"skill": None, "luck": None}
        return {
            "games": games,
            "mean": ours.mean,
            "random_mean": theirs.mean,
            "win_rate": ours.win_rate,
            **shares,
        }

    def _try_rival(self, games: int) -> None:
        """Nearly anything beats random play."""
        if self._seats == 1 or (self._player.can_search and not self._player.manifest):
            return
        try:
            rival = Player.named(_RIVAL).policy(self._env)
        except SparringError:  # The game cannot be searched.
            return
        ours, theirs = self._play([self._policy, rival], min(games, _RIVAL_GAMES), 3).standings
        if ours.ci95 and ours.ci95[1] < theirs.mean:
            self._cautions.append(
                f"{self._player.name} loses to {_RIVAL}, which has no training. It is too weak for these "
                f"findings to be trusted: train it for longer, or use {MCTS}."
            )


def _other_rules(player: Player, game: GameId, env: Env) -> list[str]:
    if not (stored := player.manifest):
        return []
    if dict(stored.game.arguments) != dict(game.arguments):
        reason = f"with the arguments {dict(stored.game.arguments)}"
    elif (
        stored.fingerprint
        and env.game
        and (change := difference(stored.fingerprint, env.game, stored.encoding.name))
    ):
        reason = f"since {change}"
    else:
        return []
    return [
        f"{player.name} was trained on other rules, {reason}. It may play these badly: train it anew, or use "
        f"{MCTS}."
    ]


def _findings(figures: Mapping[str, Any]) -> list[str]:
    found, seats = [], figures["seats"]
    for number, seat in enumerate(seats if len(seats) > 1 else []):
        is_ahead = seat["advantage"] > 0
        if seat["is_clear"] and (is_ahead or len(seats) > 2):
            found.append(
                f"Seat {number} has {'an advantage' if is_ahead else 'a disadvantage'}: it takes "
                f"{seat['win_rate']:.1%} of the wins, where {1 / len(seats):.1%} would be fair."
            )
    for kind, moves in figures["moves"].items():
        if moves:
            more = f", and {len(moves) - 8:,} more" * (len(moves) > 8)
            listed = ", ".join(
                f"{each['move']} ({each['chosen']:,} of {each['legal']:,})" for each in moves[:8]
            )
            found.append(f"Nearly {kind} chosen when legal: {listed}{more}.")
    return found


def _differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    """Those that chance would seldom give."""
    found = []
    for number, (one, other) in enumerate(zip(first["seats"], second["seats"], strict=False)):
        reach = np.hypot(*(each["advantage_ci95"][1] - each["advantage"] for each in (one, other)))
        if abs(other["advantage"] - one["advantage"]) > reach:
            found.append(
                f"Seat {number}'s advantage goes from {100 * one['advantage']:+.1f} to "
                f"{100 * other['advantage']:+.1f} points in 100."
            )
    if first["draws"] is not None and second["draws"] is not None:
        error = np.sqrt(sum(each["draws"] * (1 - each["draws"]) / each["games"] for each in (first, second)))
        if abs(second["draws"] - first["draws"]) > 2.5 * error + 1e-9:
            found.append(f"Draws go from {first['draws']:.1%} to {second['draws']:.1%}.")
    for name, what in [("length", "The mean length"), ("scores", "The mean score")]:
        error = np.hypot(*(each[name]["deviation"] / np.sqrt(each["games"]) for each in (first, second)))
        if abs(second[name]["mean"] - first[name]["mean"]) > 2.5 * error + 1e-9:
            found.append(f"{what} goes from {first[name]['mean']:,.1f} to {second[name]['mean']:,.1f}.")
    return found
