"""Runs with actors elsewhere: whether they learn as well, survive faults, and what limits their number.

    python -m benchmarks.league parity|faults|memory|costs|football_rate|self_play

parity and faults use Ray, so they start themselves anew in a network namespace with only loopback.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.isolation import NO_ISOLATION, is_isolated, isolated, two_nodes
from benchmarks.strength import EVALUATION_SEED, describe, sparring
from sparring.assembly.opening import open_config
from sparring.core.workers import Workers

POOL = [
    "Run.players = ('learner', 'pool')",
    "Run.pool = @Pool()",
    "Pool.period = 5",
    "Run.rotate_seats = True",
]
# The arguments of `train`, the tables of all actors together, the bindings, and those of `evaluate`.
CARTPOLE = ("ppo --game=gymnasium:CartPole-v1", 16, [], ["--games=100"])
DURAK = ("durak_ppo", 128, [*POOL, "Shuffled.size = 512"], ["defensive", "--games=8000"])
SCENARIO = "academy_3_vs_1_with_keeper"


@contextlib.contextmanager
def training(
    case: tuple, where: str | None, budget: str, *more: str, has_faults: bool = False
) -> Iterator[tuple[subprocess.Popen, Path]]:
    """Two actors with half of the tables each, or one in process. Prints the final score."""
    arguments, tables, bindings, evaluation = case
    placed = (
        [f"Run.actors = @{where}()", f"Run.tables = {tables // 2}"] if where else [f"Run.tables = {tables}"]
    )
    flags = [
        f"--gin_bindings={each}" for each in [*bindings, *placed, "Run.evaluation_seconds = None", *more]
    ]
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-m",
            "sparring.cli.train",
            *arguments.split(),
            f"--run_dir={folder}",
            budget,
        ]
        with subprocess.Popen([*command, *flags], stdout=sys.stderr) as learner:
            yield learner, Path(folder)
        score = describe(sparring("evaluate", folder, *evaluation, f"--seed={EVALUATION_SEED}"))
        restarts = max(line.get("actors/restarts", 0) for line in figures(Path(folder)))
        ending = f"exit {learner.returncode}, {restarts:.0f} restarts"
        print(f"{arguments}, {where or 'in process'}: {ending}, {score}", flush=True)
        if has_faults and not restarts:
            raise RuntimeError("No actor was lost, so the run shows nothing about faults.")


def figures(run_dir: Path) -> list[dict]:
    path = run_dir / "metrics.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def parity() -> None:
    with two_nodes(cpus=2) as cluster:
        for case, steps in [(CARTPOLE, 100_000), (DURAK, 2_000_000)]:
            for where in (None, "Processes", "Ray"):
                address = [f"Ray.address = {cluster.address!r}"] * (where == "Ray")
                with training(case, where, f"--steps={steps}", *address):
                    pass


def faults() -> None:
    with (
        training(CARTPOLE, "Processes", "--minutes=5", has_faults=True) as (learner, _),
        contextlib.suppress(psutil.Error),
    ):
        while time.sleep(20) or learner.poll() is None:
            children = psutil.Process(learner.pid).children()
            actors = [each for each in children if "popen_loky" in " ".join(each.cmdline())]
            for actor in sorted(actors, key=psutil.Process.create_time)[:1]:
                actor.kill()
    with (
        two_nodes(cpus=2) as cluster,
        training(CARTPOLE, "Ray", "--minutes=2", f"Ray.address = {cluster.address!r}", has_faults=True) as (
            learner,
            folder,
        ),
    ):
        while learner.poll() is None and not any(line["steps"] > 20_000 for line in figures(folder)):
            time.sleep(0.5)
        cluster.remove_node(next(iter(cluster.worker_nodes)))


def memory() -> None:
    """Ten times the epochs make the learner ten times slower."""
    with training(DURAK, "Processes", "--minutes=2.5", "Shuffled.epochs = 10") as (learner, folder):
        readings = []
        while time.sleep(10) or learner.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [psutil.Process(learner.pid), *psutil.Process(learner.pid).children()]
                readings.append(sum(each.memory_info().rss for each in family) >> 20)
        depth = max(line["actors/queue"] for line in figures(folder))
        print(f"All processes' MiB, every 10 seconds: {readings}; deepest queue: {depth:.1f}")


def self_play() -> None:
    """11 against 11 for 30 minutes, with a kill after 12."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["football_league", f"--run_dir={folder}", "--minutes=30"]
        with subprocess.Popen([sys.executable, "-m", "sparring.cli.train", *flags]) as learner:
            time.sleep(12 * 60)
            family = psutil.Process(learner.pid).children(recursive=True)
            learner.kill()
        print(f"Killed at step {figures(Path(folder))[-1]['steps']:,}.", flush=True)
        print(f"{len(psutil.wait_procs(family, 20)[1])} of its {len(family)} processes outlived it.")
        run, lines = sparring("train", *flags), figures(Path(folder))
    print(
        f"Finished at step {run['steps']:,}; the pool went through",
        [*{int(each["pool/size"]): 0 for each in lines}],
    )
    for name in sorted(
        {name for each in lines for name in each if name.startswith(("self_play", "evaluation"))}
    ):
        print(name, [round(each[name], 2) for each in lines if name in each])


class Echo:
    def echo(self, message: object) -> object:
        return message

    def close(self) -> None:
        pass


def costs() -> None:
    """Processor seconds on one thread, for each step that is played."""
    for name in ("witches_ppo", "connect4_alphazero", "football_league"):
        shards = ["AlphaZero.shards = 1"] * ("alphazero" in name)
        with open_config(
            name, None, None, None, [], ["Run.actors = None", "Run.workers = 0", *shards], 1
        ) as config:
            from sparring.assembly.learner import assemble, training_env

            with contextlib.closing(training_env(config)) as env, tempfile.TemporaryDirectory() as folder:
                learner, seconds = assemble(config, env, Path(folder), 0), []
                for _ in range(4):
                    start, experience, played = (
                        time.process_time(),
                        learner.actor.collect(0),
                        time.process_time(),
                    )
                    learner.agent.update(experience.rollout, learner.progress)
                    seconds.append((played - start, time.process_time() - played))
        message = (experience, learner.agent.weights())
        with contextlib.closing(Workers([Echo])) as echo:
            start = time.process_time()
            for _ in range(10):
                echo.call("echo", [(message,)])
            moved = (time.process_time() - start) / 20  # Each call moves it twice.
        play, update, move = 1e6 * np.array([*np.mean(seconds[1:], axis=0), moved]) / experience.steps
        size = len(pickle.dumps(message)) / experience.steps
        print(f"{name}: play {play:.1f}, update {update:.1f}, transfer {move:.2f} µs; {size:,.0f} bytes")
        print(f"  A learner on one core keeps up with {play / (update + move):.1f} actors.", flush=True)


class BareEngine(Echo):
    def rate(self, seconds: float) -> float:
        from gfootball.env import create_environment

        env, rng, steps = create_environment(SCENARIO, representation="raw"), np.random.default_rng(0), 0
        env.reset()
        start = time.perf_counter()
        while time.perf_counter() - start < seconds:
            if env.step(int(rng.integers(19)))[2]:
                env.reset()
            steps += 1
        return steps / (time.perf_counter() - start)


def football_rate() -> None:
    with contextlib.closing(Workers([BareEngine] * 2)) as engines:
        bare = sum(engines.call("rate", [(15,)] * 2))
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"--game=football:{SCENARIO}", "--gin_bindings=Run.evaluation_seconds = None"]
        sparring("train", "football_league", f"--run_dir={folder}", "--minutes=1", *flags)
        _, first, *_, last = figures(Path(folder))  # The first lines hold the start-up.
    ours = (last["steps"] - first["steps"]) / (last["time/seconds"] - first["time/seconds"])
    print(f"Training: {ours:.0f} steps/s; two bare engines, random play: {bare:.0f}; {ours / bare:.0%}")


if __name__ == "__main__":
    from benchmarks import league  # Workers cannot find what is defined in a script.

    if len(sys.argv) != 2 or sys.argv[1] not in (
        "parity",
        "faults",
        "memory",
        "costs",
        "football_rate",
        "self_play",
    ):
        sys.exit(__doc__)
    if sys.argv[1] in ("parity", "faults") and not is_isolated():
        command = isolated([sys.executable, "-m", "benchmarks.league", sys.argv[1]]) or sys.exit(NO_ISOLATION)
        os.execvp(command[0], command)
    getattr(league, sys.argv[1])()
