"""A player as a chess engine."""

import dataclasses
from collections.abc import Iterable
from contextlib import closing
from typing import TextIO

from ..assembly.players import Name, Player, choose_game
from ..core.errors import check_count
from ..envs.registry import make_env
from ..search.budget import Budget


def uci(player: Name, commands: Iterable[str], answers: TextIO, *, seed: int | None = None) -> None:
    """Speaks the Universal Chess Interface until "quit". A bot plays its best move, with search if it can."""
    from ..serving.uci import MOST_NODES, Engine

    if seed is not None:
        check_count("seed", seed, low=0)
    named = Player.named(player)
    searching = dataclasses.replace(named, budget=Budget(simulations=MOST_NODES * named.searches))
    with closing(make_env(choose_game("chess", None, [named]), 1)) as env:
        named.check_fit(env)
        Engine(named.name, lambda go_on: searching.policy(env, True, go_on), answers, seed).run(commands)
