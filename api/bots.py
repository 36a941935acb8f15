"""Loading a player to ask it for moves."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from ..assembly.players import Name, Player, choose_game, with_budgets
from ..core.errors import check_count
from ..envs.registry import has_rules, make_env
from ..search.budget import Budget
from ..serving.bot import Bot


def load_bot(
    player: Name,
    *,
    game: object = None,
    game_arguments: Mapping[str, Any] | None = None,
    greedy: bool = False,
    seconds: float = 0.0,
    simulations: int = 0,
    level: int | None = None,
    allow_changes: bool = False,
    seed: int | None = None,
) -> Bot:
    """A bot that answers `move` requests. It samples its moves unless `greedy`.

    With `seconds` or `simulations`, a trained bot searches before each move. A `level` from 1 to 4 weakens
    it.
    `allow_changes` lets a bot play a game of yours whose rules have changed since it learned.

    A model is a program: load only bots that you trust.
    """
    if seed is not None:
        check_count("seed", seed, low=0)
    return new_bot(
        Player.named(player, allow_changes),
        game,
        game_arguments,
        greedy,
        Budget(seconds, simulations),
        level,
        seed,
    )


def new_bot(
    named: Player,
    game: object,
    game_arguments: Mapping[str, Any] | None,
    greedy: bool,
    budget: Budget,
    level: int | None,
    seed: int | None,
) -> Bot:
    (named,) = with_budgets([named], *budget, level)
    stored = named.manifest
    may_do_without = (
        stored and game is None and not ((named.budget and not named.is_weakened) or stored.values_only)
    )
    if stored and may_do_without and not (has_rules(stored.game.name) and named.may_load_its_game):
        policy = named.saved_policy(greedy if named.greedy is None else named.greedy)
        return Bot(policy, stored.encoding, None, seed)
    with closing(make_env(choose_game(game, game_arguments, [named]), 1)) as env:
        policy = named.policy(env, greedy)
        return Bot(policy, env.spec.encoding(policy.view.encoding), env.game, seed)
