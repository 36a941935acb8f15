"""Builds what a run imitates."""

import contextlib
import logging
import math
from functools import partial

import numpy as np

from ..arena.logs import read_log
from ..core import files
from ..core.errors import SparringError
from ..core.protocols import Agent
from ..envs.registry import make_env
from ..training.actor import Actor, LineUp
from ..training.imitation import Lesson, LoggedGames, Taught, player_as_teacher
from .config import Config
from .players import Player

_PASSES = 8  # Over a log, at most.
_MOST_TABLES = 256  # With a smaller rollout than self-play's, a short lesson has more updates.


def new_lesson(config: Config, agent: Agent, seed: np.random.SeedSequence) -> Lesson:
    run, name = config.run, config.run.imitate or ""
    if not hasattr(agent, "imitate"):
        raise SparringError(f"{type(agent).__name__} cannot imitate: it needs imitate(rollout, progress).")
    with contextlib.ExitStack() as stack:
        tables, most_steps = min(run.tables, _MOST_TABLES), math.inf
        env = stack.enter_context(contextlib.closing(make_env(config.game, 1)))
        is_log = (path := files.user_path(name)).is_file() or path.suffix.lower() in (
            ".jsonl",
            ".json",
            ".log",
        )
        if env.game or not is_log:
            env = stack.enter_context(contextlib.closing(make_env(config.game, tables)))
        if is_log:
            log = read_log(
                path, config.game, partial(make_env, config.game), env.spec.match_tables if env.game else 1
            )
            most_steps = _PASSES * sum(map(len, log.moves))
            logging.getLogger("sparring").info("Read %s games from %s.", f"{len(log.moves):,}", path)
            teacher = (env := LoggedGames(env, log, np.random.default_rng(seed))).teach
        else:
            player = Player.named(name, allow_changes=True).policy(env)
            teacher = player_as_teacher(player, env, agent.spec.name)
        seats, steps = env.spec.num_seats, min(tables * run.rollout_length, max(most_steps / _PASSES, 1))
        line_up = LineUp([Taught(agent.explorer.policy, teacher, env)], [0] * seats, [True] * seats)  # type: ignore[arg-type]
        length, opening = math.ceil(steps / env.num_tables), 0 if is_log else run.opening_moves
        actor = Actor(env, line_up, length, seed, 0, run.whole_games, opening)  # type: ignore[arg-type]
        return Lesson(actor, most_steps, stack.pop_all().close)
