"""What runs in an actor's or the evaluator's process."""

import contextlib
import random
import time
from collections import deque

import numpy as np

from ..arena.match import Standing
from ..core.records import Weights
from ..core.user_code import import_module
from ..envs.registry import make_env
from ..training.actor import Experience
from ..training.evaluations import Terms
from ..training.fleet import Order
from .config import Config, bound_globally
from .seating import evaluator, new_actor, opponents_at_once


class Host:
    """Acts or evaluates with the weights that it is sent. Of the run's agent it keeps only the players."""

    def __init__(self, config: Config, seed: int) -> None:
        self._config, self._seed, self._stack = config, seed, contextlib.ExitStack()
        for module in config.imports:
            import_module(module)
        self._stack.enter_context(bound_globally(config.global_bindings))
        with contextlib.closing(make_env(config.game, 1)) as env:
            agent = config.new_agent(env, seed)
        self._explorer, self._bot, self._new_opponent = agent.explorer, agent.bot, agent.new_explorer
        self._upcoming, self._most_upcoming, self._evaluate = deque(), opponents_at_once(config.run), None

    def start_acting(self, seed: int) -> int:
        random.seed(seed)  # For a game that draws from the global streams. This process is the run's own.
        np.random.seed(seed % 2**32)
        run = self._config.run
        self._actor = new_actor(
            run,
            self._stack.enter_context(contextlib.closing(self._config.make_env(run.tables))),
            self._explorer.policy,
            self._new_opponent,
            np.random.SeedSequence(seed),
            lambda: self._upcoming.popleft() if self._upcoming else None,
        )
        return self._most_upcoming

    def collect(self, order: Order) -> tuple[Experience, int]:
        if order.weights is not None:
            self._explorer.model.load_weights(order.weights)
        self._upcoming.extend(order.opponents)
        deadline = time.monotonic() + order.seconds_left
        experience = self._actor.collect(order.version, lambda: deadline - time.monotonic())
        return experience, self._most_upcoming - len(self._upcoming)

    def evaluate(self, weights: Weights, terms: Terms) -> dict[str, Standing]:
        self._evaluate = self._evaluate or evaluator(self._config, self._bot, self._seed)
        self._bot.model.load_weights(weights)
        return self._evaluate(terms)

    def close(self) -> None:
        self._stack.close()
