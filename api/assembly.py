"""Builds a learner from a config: its game, its agent, and everyone at its tables."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from ..agents.search.policy import SearchPolicy
from ..arena.conformance import random_play_rate
from ..arena.match import Match, Standing, play_match
from ..core.errors import SparringError, check_count
from ..core.memory import check_memory
from ..core.protocols import Agent, Env, Policy
from ..core.records import Progress, Rows, View
from ..core.specs import EncodingSpec
from ..core.workers import usable_cores
from ..envs.registry import family_of, make_env
from ..serving.manifest import Manifest
from ..serving.writer import BotWriter
from ..training.actor import Actor, LineUp
from ..training.checkpoints import Checkpoints
from ..training.gate import Gatekeeper
from ..training.learner import Learner
from ..training.run import LEARNER, MOST_WORKERS, Run
from .config import Config
from .players import Player, action_names, fill_seats

# Separate random streams: evaluating must not change what is learned.
_ACTING, _EVALUATING, _GATING = range(3)
_SAMPLES = 3
_SECONDS_FOR_EACH_WORKER = 0.002


def training_env(config: Config) -> Env:
    with closing(make_env(config.game, 1)) as env:
        _check_memory(config.run, env.spec.encoding(config.run.encoding))
    workers = _helpful_workers(config) if config.run.workers is None else config.run.workers
    return make_env(config.game, config.run.tables, workers=workers, threads=config.threads)


def assemble(
    config: Config, env: Env, run_dir: Path, seed: int, opponents: Mapping[str, Policy] = MappingProxyType({})
) -> Learner:
    """`opponents` gives more names that `Run.players` may use."""
    run = config.run
    agent = run.agent(env.spec.encoding(run.encoding), seed, env.game)
    training = {"config": config.name, "seed": seed}
    manifest = Manifest(
        config.game,
        agent.spec,
        agent.policy.memory_size,
        action_names(env, agent.spec),
        config.bindings,
        training,
        player.method.to_json() if isinstance(player := agent.evaluation_policy, SearchPolicy) else None,
    )
    checkpoints = Checkpoints(run_dir, BotWriter(agent, _samples(env, agent)), manifest, run.checkpoints_kept)
    actor = Actor(
        env,
        _line_up(run, env, {LEARNER: agent.policy, **opponents}),
        run.rollout_length,
        np.random.SeedSequence([seed, _ACTING]),
        run.rollout_games,
        run.whole_games,
        run.opening_moves,
    )
    evaluate = _evaluator(config, env, agent, seed)
    return Learner(run, agent, actor, checkpoints, evaluate, _gatekeeper(config, env, agent, seed))


def check_buildable(config: Config) -> None:
    """Raises what `assemble` would, without a run folder."""
    run = config.run
    with closing(make_env(config.game, 1)) as env:
        _check_memory(run, env.spec.encoding(run.encoding))
        agent = run.agent(env.spec.encoding(run.encoding), 0, env.game)
        _line_up(run, env, {LEARNER: agent.policy})
        _evaluator(config, env, agent, 0)
        _gatekeeper(config, env, agent, 0)


def _helpful_workers(config: Config) -> int:
    """One for each core, if stepping all tables in Python takes far longer than a message to a worker."""
    family, tables = family_of(config.game.name), config.run.tables
    cores = min(config.threads or usable_cores(), tables, MOST_WORKERS)
    if cores < 2 or not (family and family.one_by_one):
        return 0
    with closing(make_env(config.game, min(tables, 64))) as env:
        seconds = tables / random_play_rate(env, seconds=0.05)
    workers = min(cores, int(seconds / _SECONDS_FOR_EACH_WORKER))
    return workers if workers > 1 else 0


def _check_memory(run: Run, spec: EncodingSpec) -> None:
    needed = run.tables * run.rollout_length * sum(each.zeros(1).nbytes for each in spec.inputs.values())
    check_memory("A rollout", needed, "Run.tables or Run.rollout_length")


def _line_up(run: Run, env: Env, known: Mapping[str, Policy]) -> LineUp:
    by_seat = [run.players[index] for index in fill_seats(len(run.players), env)]
    own = [seat for seat, name in enumerate(by_seat) if name == LEARNER]
    learning = own if run.learning_seats is None else run.learning_seats
    if not learning:
        raise SparringError(
            f"No seat learns: Run.players needs {LEARNER!r}, and Run.learning_seats one of its seats."
        )
    for seat in learning:
        check_count("Each of Run.learning_seats", seat, low=0, high=len(by_seat) - 1)
        if seat not in own:
            raise SparringError(f"Seat {seat} cannot learn: Run.players gives it to {by_seat[seat]!r}.")
    names = list(dict.fromkeys(by_seat))
    players = [known.get(name) or Player.named(name).policy(env) for name in names]
    learns = [seat in learning for seat in range(len(by_seat))]
    return LineUp(players, [names.index(name) for name in by_seat], learns, run.rotate_seats)


def _evaluator(config: Config, env: Env, agent: Agent, seed: int) -> Callable[[Progress], Standing]:
    run, players = config.run, [agent.evaluation_policy]
    if env.spec.num_seats > 1:
        players.append(Player.named(run.evaluation_opponent).policy(env))
    line_up = fill_seats(len(players), env)

    def evaluate(progress: Progress) -> Standing:
        same_deals = np.random.SeedSequence([seed, _EVALUATING])  # So that evaluations compare well.
        games, most_tables = run.evaluation_games, env.spec.match_tables
        return play_match(config.make_env, players, line_up, games, same_deals, most_tables).standings[0]

    return evaluate


def _gatekeeper(config: Config, env: Env, agent: Any, seed: int) -> Gatekeeper | None:
    if (gate := config.run.gate) is None:
        return None
    if not hasattr(agent, "contest") or env.spec.num_seats == 1:
        raise SparringError(
            "Run.gate needs a game of several seats, and an agent with a contender, as @AlphaZero is."
        )

    def play(players: list[Policy], games: int, number: int) -> Match:
        deals = np.random.SeedSequence([seed, _GATING, number])
        line_up, opening = fill_seats(2, env), gate.opening_moves
        return play_match(
            config.make_env, players, line_up, games, deals, env.spec.match_tables, opening_moves=opening
        )

    return Gatekeeper(gate, agent.contest(), play)


def _samples(env: Env, agent: Agent) -> Rows:
    """A few real inputs, for an app to test its own encoder against."""
    env.reset(np.arange(env.num_tables, dtype=np.uint64))
    count = min(_SAMPLES, len(env.turns.table))
    rows = env.observe(View(agent.spec.name), env.turns.take(np.arange(count)))
    if agent.policy.memory_size:
        rows["state"] = np.zeros((count, agent.policy.memory_size), np.float32)
    return rows
