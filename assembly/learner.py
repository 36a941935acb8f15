"""Builds a learner from a config: its game, its agent, and everyone at its tables."""

import dataclasses
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from ..arena.conformance import random_play_rate
from ..arena.match import Match, Standing, play_match
from ..core import files
from ..core.errors import SparringError, check_count
from ..core.memory import check_memory
from ..core.protocols import Agent, Env, Policy
from ..core.records import Arrays, View, Weights
from ..core.specs import EncodingSpec
from ..core.workers import usable_cores
from ..envs.registry import canonical_name, family_of, game_for, make_env, rules_checksum
from ..search.policy import SearchPolicy
from ..serving.manifest import CHECKPOINTS, Manifest
from ..serving.writer import BotWriter
from ..training.actor import FROM_POOL, Actor, LineUp
from ..training.checkpoints import Checkpoints
from ..training.fleet import Fleet
from ..training.gate import Gatekeeper
from ..training.learner import Learner
from ..training.opponents import Opponents
from ..training.pool import Snapshot, Snapshots
from ..training.run import LEARNER, MOST_WORKERS, POOL, Run
from .config import Config
from .hosting import pack
from .players import Player, action_names, fill_seats
from .warm_start import start_from

# Separate random streams: evaluating must not change what is learned.
_ACTING, _EVALUATING, _GATING, _DRAWING = range(4)
_ACTOR_BYTES = 700 << 20  # Nearly all of it TensorFlow.
_SAMPLES = 3
_SECONDS_FOR_EACH_WORKER = 0.002


def training_env(config: Config) -> Env:
    """The learner's own tables: just one, for its spec and samples, if the actors are elsewhere."""
    with closing(make_env(config.game, 1)) as env:
        _check_memory(config.run, env.spec.encoding(config.run.encoding))
    if config.run.actors:
        return make_env(config.game, 1)
    workers = _helpful_workers(config) if config.run.workers is None else config.run.workers
    return make_env(config.game, config.run.tables, workers=workers, threads=config.threads)


def assemble(
    config: Config, env: Env, run_dir: Path, seed: int, opponents: Mapping[str, Policy] = MappingProxyType({})
) -> Learner:
    """`opponents` gives more names that `Run.players` may use, in this process."""
    run, agent = config.run, config.new_agent(env, seed)
    if run.start_from and not files.numbered_folders(run_dir / CHECKPOINTS):
        start_from(run.start_from, agent, env)
    origin = {"config": config.name, "command": config.command, "seed": seed}
    manifest = Manifest(
        config.game,
        agent.spec,
        agent.policy.memory_size,
        action_names(env, agent.spec),
        config.bindings,
        {**origin, "rules_checksum": rules_checksum(config.game.name)},
        player.method.to_json() if isinstance(player := agent.evaluation_policy, SearchPolicy) else None,
    )
    checkpoints = Checkpoints(run_dir, BotWriter(agent, _samples(env, agent)), manifest, run.checkpoints_kept)
    snapshots = run.pool and Snapshots(run.pool, agent.weights(), np.random.SeedSequence([seed, _DRAWING]))
    draw, acting = snapshots.draw if snapshots else None, np.random.SeedSequence([seed, _ACTING])
    evaluate_here = evaluator(config, agent, seed)

    def evaluate(weights: Weights) -> Future[dict[str, Standing]]:
        (done := Future()).set_result(evaluate_here())
        return done

    if run.actors:
        _line_up(run, env, {LEARNER: agent.policy})  # A mistake in it should not wait for an actor to start.
        actors = Fleet(run.actors, partial(pack, config, seed), agent.weights, draw, acting)
    else:
        actors = new_actor(config, env, agent, acting, draw, opponents)
    # Against copies of itself, every bot's training score is alike, and only an evaluation tells.
    is_self_play = env.spec.num_seats > 1 and set(run.players) <= {LEARNER, POOL}
    return Learner(
        run,
        agent,
        actors,
        checkpoints,
        actors.evaluate if isinstance(actors, Fleet) else evaluate,
        "evaluation/score" if is_self_play else "game/score",
        _gatekeeper(config, env, agent, seed),
        snapshots,
    )


def new_actor(
    config: Config,
    env: Env,
    agent: Agent,
    seed: np.random.SeedSequence,
    draw: Callable[[], Snapshot | None] | None,
    known: Mapping[str, Policy] = MappingProxyType({}),
) -> Actor:
    run = config.run
    line_up = _line_up(run, env, {LEARNER: agent.policy, **known})
    if run.pool and draw:
        agents = [config.new_agent(env, 0) for _ in range(opponents_at_once(run))]
        line_up = line_up._replace(opponents=Opponents(agents, env.num_tables, draw))
    return Actor(
        env, line_up, run.rollout_length, seed, run.rollout_games, run.whole_games, run.opening_moves
    )


def opponents_at_once(run: Run) -> int:
    return min(run.pool.at_once, run.tables + 1) if run.pool else 0


def evaluator(config: Config, agent: Agent, seed: int) -> Callable[[], dict[str, Standing]]:
    """Scores the agent as it is then against each fixed opponent, always on the same deals."""
    run = config.run
    if run.evaluation_game:
        config = dataclasses.replace(config, game=game_for(config.game, canonical_name(run.evaluation_game)))
    with closing(make_env(config.game, 1)) as env:
        if agent.spec not in env.spec.encodings:
            raise SparringError(f"Run.evaluation_game: {env.spec.name} has other observations or actions.")
        names = run.evaluation_opponents if env.spec.num_seats > 1 else []
        rivals = {name: [Player.named(name).policy(env)] for name in names} or {"": []}

    def play(others: list[Policy]) -> Standing:
        players, deals = [agent.evaluation_policy, *others], np.random.SeedSequence([seed, _EVALUATING])
        line_up, games = fill_seats(len(players), env), run.evaluation_games
        return play_match(config.make_env, players, line_up, games, deals, env.spec.match_tables).standings[0]

    return lambda: {name: play(others) for name, others in rivals.items()}


def check_buildable(config: Config) -> None:
    """Raises what `assemble` would, without a run folder. The run may be meant for a larger machine."""
    with closing(make_env(config.game, 1)) as env:
        agent = config.new_agent(env, 0)
        if config.run.start_from:
            start_from(config.run.start_from, agent, env)
        _line_up(config.run, env, {LEARNER: agent.policy})
        evaluator(config, agent, 0)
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
    if run.actors:
        rollouts, where = run.actors.most_queued + 2 * run.actors.each_update, type(run.actors).__name__
        check_memory("The queue of rollouts", needed * rollouts, f"{where}.queue or Run.tables")
        if not getattr(run.actors, "address", None):
            check_memory("Starting the actors", run.actors.count * _ACTOR_BYTES, f"{where}.count")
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
    names = [name for name in dict.fromkeys([LEARNER, *by_seat]) if name != POOL]
    players = [known.get(name) or Player.named(name).policy(env) for name in names]
    seats = [FROM_POOL if name == POOL else names.index(name) for name in by_seat]
    return LineUp(players, seats, [seat in learning for seat in range(len(by_seat))], run.rotate_seats)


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


def _samples(env: Env, agent: Agent) -> Arrays:
    """A few real inputs, for an app to test its own encoder against."""
    env.reset(np.arange(env.num_tables, dtype=np.uint64))
    count = min(_SAMPLES, len(env.turns.table))
    rows = env.observe(View(agent.spec.name), env.turns.take(np.arange(count)))
    if agent.policy.memory_size:
        rows["state"] = np.zeros((count, agent.policy.memory_size), np.float32)
    return rows
