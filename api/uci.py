"""A player as a chess engine."""

import dataclasses
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TextIO

from ..assembly.players import Name, Player, choose_game, with_budgets
from ..core.errors import SparringError, check_count
from ..core.protocols import Policy
from ..envs.registry import identity, make_env, share_bots
from ..search.budget import MOST_SECONDS, Budget


def uci(
    player: Name,
    commands: Iterable[str],
    answers: TextIO,
    *,
    level: int | None = None,
    seed: int | None = None,
) -> None:
    """Speaks the Universal Chess Interface until "quit". A bot plays its best move, with search if it can."""
    from ..serving.uci import MOST_NODES, Engine

    if seed is not None:
        check_count("seed", seed, low=0)
    (named,) = with_budgets([Player.named(player)], 0, 0, level)
    stored, game = named.manifest, choose_game("chess", None, [named])
    if not stored:
        with closing(make_env(game, 1)) as env:
            named.check_fit(env)
    elif not share_bots(stored.game.name, game.name):
        raise SparringError(f"{named.name} plays {identity(stored.game.name)}, not chess.")
    looks_ahead = bool(stored and stored.values_only)
    budget = Budget(MOST_SECONDS) if looks_ahead else Budget(simulations=MOST_NODES * named.searches)

    def quick(go_on: Callable[[int], bool]) -> Policy:
        with closing(make_env(game, 1)) as env:
            return named.quick_policy(env)

    def full(go_on: Callable[[int], bool]) -> Policy:
        with closing(make_env(game, 1)) as env:
            return dataclasses.replace(named, budget=budget).policy(env, True, go_on)

    Engine(named.name, quick, full, answers, seed).run(commands)
