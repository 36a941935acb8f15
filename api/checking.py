"""Checks that a game keeps the rules that training relies on."""

import dataclasses
import time
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from ..arena.conformance import check_game, random_play_rate
from ..arena.match import MOST_GAMES, interval
from ..assembly.layouts import report_guesses
from ..core.errors import check_count
from ..core.protocols import Env
from ..core.specs import GameId
from ..envs.registry import GAMES, game_id, make_env, opened

_SECONDS, _QUICK_SECONDS, _QUICK_GAMES = 20, 0.5, 20


def check(
    game: object, *, game_arguments: Mapping[str, Any] | None = None, games: int = 200, seed: int = 0
) -> dict[str, Any]:
    """Plays random games from the seeds `seed`, `seed` + 1, ..., until 20 seconds after the first has ended.

    A broken rule raises `SparringError`. Otherwise returns "game", "games", "steps_per_second", "compiled",
    "length" (its "mean", "least" and "most") and "seats", where each has the "mean" and "ci95" of its score.
    Declared rules that run in Python also have "uncompiled": the "reason", their "share_of_time", and the
    "most_steps_per_second" that compiling could give.
    """
    check_count("games", games, high=MOST_GAMES)
    check_count("seed", seed, low=0, high=2**32 - 1)
    with opened(dataclasses.replace(game_id(game), arguments=dict(game_arguments or {}))) as chosen:
        make, seeds = partial(make_env, chosen), range(seed, seed + games)
        with closing(make(1)) as env:
            spec = env.spec
        report_guesses(spec.encoding())
        scores, lengths = check_game(make, seeds, _SECONDS, alone=bool(chosen.only_env))
        with closing(make(spec.match_tables)) as env:
            speed = _speed(env)
    return {
        "game": spec.name,
        "games": len(lengths),
        **speed,
        "length": {"mean": float(lengths.mean()), "least": int(lengths.min()), "most": int(lengths.max())},
        "seats": [
            {"mean": float(column.mean()), "ci95": interval(column, np.arange(len(column)))}
            for column in scores.T
        ],
    }


def _speed(env: Env) -> dict[str, Any]:
    from ..envs.declared.game import DeclaredGame  # Only `check` should wait for it to load.

    engine = env.game.engine if isinstance(env.game, DeclaredGame) else None
    if not (engine and engine.refusal):
        return {
            "steps_per_second": random_play_rate(env, 0.5),
            "compiled": bool(engine) or env.spec.name in GAMES,
        }
    start, before = time.perf_counter(), engine.seconds
    rate = random_play_rate(env, seconds=0.5)
    share = (engine.seconds - before) / (time.perf_counter() - start)
    uncompiled = {
        "reason": engine.refusal,
        "share_of_time": share,
        "most_steps_per_second": rate / (1 - share),
    }
    return {"steps_per_second": rate, "compiled": False, "uncompiled": uncompiled}


def check_quickly(game: GameId) -> None:
    check_game(
        partial(make_env, game), range(_QUICK_GAMES), _QUICK_SECONDS, quick=True, alone=bool(game.only_env)
    )
