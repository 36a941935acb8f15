"""Builds a learner from a config: its game, its agent, its actors and its checkpoints."""

import dataclasses
import math
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from pathlib import Path
from types import MappingProxyType

import numpy as np

from ..arena.conformance import random_play_rate
from ..arena.fingerprint import fingerprint_of
from ..arena.match import Standing
from ..core import files
from ..core.memory import check_memory
from ..core.protocols import Env, Policy, ValueModel
from ..core.records import Arrays, View, Weights
from ..core.specs import EncodingSpec
from ..core.workers import usable_cores
from ..envs.registry import family_of, make_env
from ..serving.manifest import CHECKPOINTS, Manifest, find_bot, read_manifest
from ..serving.writer import BotWriter
from ..training.actor import Actor
from ..training.checkpoints import Checkpoints
from ..training.evaluations import Terms
from ..training.fleet import Fleet
from ..training.learner import Learner
from ..training.pool import Snapshots
from ..training.run import LEARNER, MOST_WORKERS, POOL, Run
from ..training.run_folder import checksums_of
from .config import Config
from .fit import action_names
from .layouts import chosen_layouts, report_guesses
from .lessons import new_lesson
from .packing import pack
from .players import Player
from .seating import ACTING, DRAWING, TEACHING, evaluator, gatekeeper, new_actor, new_line_up
from .warm_start import labels_of, start_from

_ACTOR_BYTES = 700 << 20  # Nearly all of it TensorFlow.
# Besides its rollout, an update holds floats for each entry of an observation: several for each row of a
# minibatch, and a dense layer's weights with their gradients, moments and spare copies.
_USUAL_BATCH, _FLOATS_FOR_EACH_ROW, _FLOATS_OF_WEIGHTS = 1024, 4, 2000
_SAMPLES = 3
_SECONDS_FOR_EACH_WORKER = 0.002


def training_env(config: Config) -> Env:
    """The learner's own tables: just one, for its spec and samples, if the actors are elsewhere."""
    with closing(make_env(config.game, 1)) as env:
        _check_memory(config.run, env.spec.encoding(config.run.encoding))
    if config.run.actors or config.game.only_env:
        return make_env(config.game, 1)
    workers = _helpful_workers(config) if config.run.workers is None else config.run.workers
    return make_env(config.game, config.run.tables, workers=workers, threads=config.threads or usable_cores())


def assemble(
    config: Config, env: Env, run_dir: Path, seed: int, opponents: Mapping[str, Policy] = MappingProxyType({})
) -> Learner:
    """`opponents` gives more names that `Run.players` may use, in this process."""
    is_new = not files.numbered_folders(run_dir / CHECKPOINTS)
    config = _with_layouts(config, env, None if is_new else run_dir)
    report_guesses(config.encoding(env))
    run, agent = config.run, config.new_agent(env, seed)
    explorer, bot = agent.explorer, agent.bot
    if run.start_from and is_new:
        start_from(run.start_from, agent, env)
    origin = {"config": config.name, "command": config.command, "seed": seed}
    manifest = Manifest(
        config.game,
        agent.spec,
        bot.model.memory_size,
        action_names(env, agent.spec),
        config.bindings,
        origin | checksums_of(config.game, env),
        agent.search_settings(),
        fingerprint=fingerprint_of(env.game, agent.spec.name),
        labels=labels_of(agent.spec),
        values_only=isinstance(bot.model, ValueModel),
    )
    checkpoints = Checkpoints(
        run_dir, BotWriter(bot.model, _samples(env, manifest)), manifest, run.checkpoints_kept, env.game
    )
    snapshots = run.pool and Snapshots(
        run.pool, explorer.model.weights(), np.random.SeedSequence([seed, DRAWING])
    )
    draw, acting = snapshots.draw if snapshots else None, np.random.SeedSequence([seed, ACTING])
    evaluate_here = evaluator(config, bot, seed)

    def evaluate(weights: Weights, terms: Terms) -> Future[dict[str, Standing]]:
        (done := Future()).set_result(evaluate_here(terms))
        if config.game.only_env and isinstance(actors, Actor):
            actors.restart()
        return done

    if run.actors:
        # A mistake in the line-up should not wait for an actor to start.
        new_line_up(run, env, {LEARNER: explorer.policy})
        actors = Fleet(run.actors, partial(pack, config, seed), explorer.model.weights, draw, acting)
    else:
        actors = new_actor(run, env, explorer.policy, agent.new_explorer, acting, draw, opponents)
    lesson = (
        partial(new_lesson, config, agent, np.random.SeedSequence([seed, TEACHING])) if run.imitate else None
    )
    if lesson and is_new:  # A bad log is refused before the run's folder is written.
        lesson = [lesson()].pop
    # Against copies of itself, every bot's training score is alike, and only an evaluation tells.
    is_self_play = env.spec.num_seats > 1 and set(run.players) <= {LEARNER, POOL}
    return Learner(
        run,
        agent,
        actors,
        checkpoints,
        actors.evaluate if isinstance(actors, Fleet) else evaluate,
        "evaluation/score" if is_self_play else "game/score",
        run.gate and gatekeeper(config, env, run.gate, agent.contest(), seed),
        snapshots,
        new_lesson=lesson,
    )


def check_buildable(config: Config) -> None:
    """Raises what `assemble` would, without a run folder. The run may be meant for a larger machine."""
    with closing(make_env(config.game, 1)) as env:
        agent = _with_layouts(config, env, None).new_agent(env, 0)
        if config.run.start_from:
            start_from(config.run.start_from, agent, env)
        new_line_up(config.run, env, {LEARNER: agent.explorer.policy})
        evaluator(config, agent.bot, 0)
        if config.run.gate:
            gatekeeper(config, env, config.run.gate, agent.contest(), 0)


def _with_layouts(config: Config, env: Env, resumed: Path | None) -> Config:
    run, spec, stored = config.run, config.encoding(env), None
    if any(part.has_channels for part in spec.observation.values()):
        if resumed:
            stored = read_manifest(find_bot(resumed))[0].encoding
        elif run.start_from and (manifest := Player.trained(run.start_from).manifest):
            stored = manifest.encoding
    return dataclasses.replace(config, layouts=chosen_layouts(spec, run.channels_first, stored))


def _helpful_workers(config: Config) -> int:
    """One for each core, if stepping all tables in Python takes far longer than a message to a worker."""
    family, tables = family_of(config.game.name), config.run.tables
    cores = min(config.threads or usable_cores(), tables, MOST_WORKERS)
    if cores < 2 or not (family and family.one_by_one):
        return 0
    with closing(make_env(config.game, min(tables, 64))) as env:
        if env.game and env.game.releases_lock:
            return 0  # Threads share its tables.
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
    each_entry = _FLOATS_FOR_EACH_ROW * min(run.tables * run.rollout_length, _USUAL_BATCH)
    floats = sum(
        math.prod(part.shape) * (each_entry + _FLOATS_OF_WEIGHTS * (part.layout == "flat"))
        for part in spec.observation.values()
    )
    advice = "Run.tables or Run.rollout_length, or the size of the observation"
    check_memory("Learning from a rollout", needed + 4 * floats, advice)


def _samples(env: Env, manifest: Manifest) -> Arrays:
    """A few real inputs, for an app to test its own encoder against."""
    env.reset(np.arange(env.num_tables, dtype=np.uint64))
    turns = env.turns.take(np.arange(min(_SAMPLES, len(env.turns.table))))
    return manifest.inputs_of(env.observe(View(manifest.encoding.name), turns) | {"seat": turns.seat})
