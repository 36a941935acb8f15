"""Chooses the search that suits a game and a model."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..core.protocols import Encoding, Game, Model, Policy, ValueModel
from ..core.records import Rows
from .budget import Budget
from .deepening import Limits
from .lookahead_policy import LookaheadPolicy
from .methods import MOST_SIMULATIONS, PUCT, Method, method_from_json
from .models import AllSeats, RandomPlayouts
from .policy import SearchPolicy
from .search import searchable
from .worlds import WorldSearch

_UNTRAINED_EXPLORATION = 2.5
_WARM_UP = Budget(simulations=32)


def searching_player(
    game: Game | None,
    model: Model | None,
    budget: Budget,
    greedy: bool,
    stored: Mapping[str, Any] | None = None,
    go_on: Callable[[int], bool] | None = None,
) -> Policy:
    """With no `model`, it plays out at random. `stored` has the settings that AlphaZero gave a bot.

    It has searched once before it is returned, so that no move waits for the compiler.
    """
    game, encoding = searchable(game, model.spec.name if model else None, hidden=True)
    if model and not stored:
        model = AllSeats(model, game, encoding)
    if game.hidden_information or (model and model.memory_size):
        _warm_up(WorldSearch(game, encoding, model, _WARM_UP, greedy), game, encoding)
        return WorldSearch(game, encoding, model, budget, greedy)
    method: Method = method_from_json(stored) if stored else PUCT()
    if budget.seconds and not isinstance(method, PUCT):  # Gumbel's must know its simulations beforehand.
        method = PUCT(
            exploration=method.exploration, unvisited_drop=method.unvisited_drop, prove=method.prove
        )
    if greedy:
        method = dataclasses.replace(method, temperatures=((0, 0.0),))
    if not model:
        model = RandomPlayouts(game, encoding)
        method = PUCT(exploration=_UNTRAINED_EXPLORATION, unvisited_drop=0, reuse=False)

    def player(budget: Budget, go_on: Callable[[int], bool] | None) -> SearchPolicy:
        own = dataclasses.replace(method, simulations=budget.simulations or MOST_SIMULATIONS)
        return SearchPolicy(game, model, own, go_on=go_on, seconds=budget.seconds, explains=True)

    _warm_up(player(_WARM_UP, None), game, encoding)
    return player(budget, go_on)


def looking_player(
    game: Game | None, model: ValueModel, budget: Budget, go_on: Callable[[int], bool] | None = None
) -> Policy:
    """For a model that only values positions. It, too, has searched once."""
    game, encoding = searchable(game, model.spec.name)
    warm_up_lookahead(game, encoding, model)
    return LookaheadPolicy(game, encoding, model, Limits(), budget, go_on=go_on)


def warm_up_lookahead(game: Game, encoding: Encoding, model: ValueModel) -> None:
    _warm_up(LookaheadPolicy(game, encoding, model, Limits(moves=4, draws=1, turn_width=0)), game, encoding)


def _warm_up(player: Policy, game: Game, encoding: Encoding) -> None:
    """Makes a few moves, so that all its code is compiled."""
    seeds = np.arange(4, dtype=np.uint64)
    states, rng = game.start(seeds), np.random.default_rng(0)
    for _ in range(2):  # The first move may be forced.
        seats, numbers = game.mover(states), np.arange(len(states))
        rows = Rows(
            encoding.observe(states, seats), game_state=states, seat=seats, table=numbers, ply=0 * numbers
        )
        rows.line = rng.bit_generator.random_raw(len(states))
        rows.memory = np.zeros((len(states), player.memory_size), np.float32)
        outcome = game.play(states, encoding.to_moves(states, player.act(rows, rng).action))
        if (outcome.terminated | outcome.truncated).any():
            return
