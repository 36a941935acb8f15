"""Times the learner's own collect-and-update cycle."""

import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sparring.assembly.opening import start_tensorflow_for

TWO_SHARDS = ["PPO.shards = 2", "Run.threads_per_op = 1", "Run.onednn = True"]  # As in big2_ppo.


def training_rate(config: str, bindings: Sequence[str], seconds: float) -> float:
    """Steps a second over whole cycles, after two that trace and compile."""
    start_tensorflow_for(config, [], bindings)
    from sparring.assembly.config import configured
    from sparring.assembly.learner import assemble, training_env

    with (
        configured(config, [], bindings, {}) as settings,
        closing(training_env(settings)) as env,
        tempfile.TemporaryDirectory() as run_dir,
    ):
        learner = assemble(settings, env, Path(run_dir), 0)

        def cycle() -> int:
            experience = learner.actor.collect(0)
            learner.agent.update(experience.rollout, learner.progress)
            return experience.steps

        cycle(), cycle()
        steps, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            steps += cycle()
        return steps / (time.perf_counter() - start)
