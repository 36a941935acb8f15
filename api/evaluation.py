"""Scores players against each other."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, Protocol, TextIO, runtime_checkable

import numpy as np

from ..arena.exploitability import exact_exploitability
from ..arena.logs import lines_of
from ..arena.match import MOST_GAMES, Match, Standing, play_match
from ..arena.openings import MOST_OPENING_MOVES
from ..arena.video import record_game
from ..assembly.players import Name, Player, fill_seats, open_game, with_budgets
from ..core import files
from ..core.errors import SparringError, check_count
from ..core.protocols import Policy
from ..envs.registry import make_env
from ..serving.anonymity import short_name


@runtime_checkable
class _HasPgn(Protocol):
    def pgn(self, moves: Any, players: Sequence[str], number: int) -> str: ...


def evaluate(
    *players: Name,
    game: object = None,
    game_arguments: Mapping[str, Any] | None = None,
    games: int = 1000,
    seed: int = 0,
    greedy: bool = False,
    seconds: float = 0.0,
    simulations: int = 0,
    level: int | None = None,
    allow_changes: bool = False,
    opening_moves: int | None = None,
    video: Name | None = None,
    pgn: Name | None = None,
    log: Name | None = None,
    exploitability: bool = False,
    steps: int | None = None,
    minutes: float | None = None,
    show_progress: bool = False,
) -> dict[str, Any]:
    """Plays `games` games, with seats rotated over the same deals. The last player fills the remaining seats.

    `game` is as for `train`. By default it is the first trained player's.
    Trained bots sample their moves unless `greedy`. With `seconds` or `simulations` a move, they search.
    Each deal starts with `opening_moves` random moves; by default, only if all would otherwise go alike.
    A `level` from 1 to 4 weakens them. `log` is a file for the games, and `pgn` one for those of chess. With
    `video` (a .mp4, .webm or .gif path), one more game is played and recorded there. Returns {"game",
    "games", "distinct_games", "opening_moves", "players"}, where each player has "name", "mean", "ci95" (in
    the game's own units), "win_rate" and "loss_rate".

    With `exploitability`, the result also has {"exploitability": {"value", "exact", "ci95"}}: the mean over
    seats of what a best response gains on the one player. Where that cannot be computed, a response is
    trained for `steps` or `minutes` (by default 2), and its gain is a lower bound.
    """
    check_count("games", games, high=MOST_GAMES)
    check_count("seed", seed, low=0)
    check_count("opening_moves", opening_moves or 0, low=0, high=MOST_OPENING_MOVES)
    if not players:
        raise SparringError("Name at least one player.")
    if exploitability and (len(players) > 1 or opening_moves):
        raise SparringError("Exploitability is that of one player, with no opening moves.")
    if not exploitability and (steps is not None or minutes is not None):
        raise SparringError("Steps and minutes are a best response's budget: they need --exploitability.")
    named = [Player.named(name, allow_changes) for name in players]
    named = with_budgets(named, seconds, simulations, level)
    if exploitability and (named[0].budget or (not named[0].manifest and named[0].can_search)):
        raise SparringError("Exploitability is that of one player, with no seconds or simulations.")
    with open_game(game, game_arguments, named) as game_id:
        with closing(make_env(game_id, 1)) as env:
            line_up = fill_seats(len(named), env)
            if pgn is not None and not isinstance(env.game, _HasPgn):
                raise SparringError(f"{env.spec.name} has no PGN form.")
            policies = [player.policy(env, greedy) for player in named]
            if exploitability and env.spec.num_seats == 1:
                raise SparringError(f"{env.spec.name} has one seat, so there is nobody to exploit a player.")
        if video is not None:  # First, so that a bad path is refused before a long match.
            with closing(make_env(game_id, 1, pictures=True)) as filmed:
                record_game(filmed, policies, line_up, np.random.SeedSequence(seed), files.user_path(video))

        def play(policies: list[Policy]) -> Match:
            tables, deals = partial(make_env, game_id), np.random.SeedSequence(seed)
            line_up = fill_seats(len(policies), env)
            terms = {
                "opening_moves": 0 if exploitability else opening_moves,
                "is_timed": any(player.budget and player.budget.seconds for player in named),
                "keep_moves": pgn is not None or log is not None,
            }
            return play_match(
                tables, policies, line_up, games, deals, env.spec.match_tables, show_progress, **terms
            )

        with ExitStack() as stack:  # The files are opened first, like the video.
            pgn_file, log_file = (
                None if each is None else stack.enter_context(_new_text(each)) for each in (pgn, log)
            )
            match, names = play(policies), [player.name for player in named]
            if pgn_file and isinstance(env.game, _HasPgn):
                for index, (moves, seats) in enumerate(zip(match.moves, match.seating, strict=True)):
                    pgn_file.write(env.game.pgn(moves, [names[each] for each in seats], index + 1))
            if log_file:
                tables = env.spec.match_tables if env.game else 1
                log_file.writelines(
                    lines_of(match, game_id, [*map(short_name, names)], partial(make_env, game_id), tables)
                )
        more = {}
        if exploitability:
            exact = exact_exploitability(env.game, policies[0], greedy and named[0].manifest is not None)
            more["exploitability"] = {"value": exact, "exact": True, "ci95": None}
            if exact is None:
                from ..assembly.best_response import train_best_response

                response = train_best_response(policies[0], game_id, seed, steps, minutes, show_progress)
                more["exploitability"] = _gain(play([response, *policies]).standings[0], match.standings[0])
    return {
        "game": env.spec.name,
        "games": games,
        "distinct_games": match.distinct_games,
        "opening_moves": match.opening_moves,
        "players": [
            {"name": player.name, **dataclasses.asdict(standing)}
            for player, standing in zip(named, match.standings, strict=True)
        ],
        **more,
    }


@contextmanager
def _new_text(name: Name) -> Iterator[TextIO]:
    with files.new_file(files.user_path(name)) as path, path.open("w", encoding="utf-8") as stream:
        yield stream


def _gain(response: Standing, self_play: Standing) -> dict[str, Any]:
    value, ci95 = response.mean - self_play.mean, None
    if response.ci95 and self_play.ci95:  # The matches share their deals, so the margins add at worst.
        margin = response.ci95[1] - response.mean + self_play.ci95[1] - self_play.mean
        ci95 = [value - margin, value + margin]
    return {"value": value, "exact": False, "ci95": ci95}
