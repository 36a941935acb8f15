"""Does an AlphaZero run's value learn the game, or only remember its replay's results?

python -m benchmarks.memorizing CONFIG RUN
"""

import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from sparring.assembly.opening import open_config

NEW_SEED = 7

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with open_config(sys.argv[1], None, None, None, [], [], 1) as config:
        from sparring.assembly.learner import assemble, training_env

        with closing(training_env(config)) as env:
            learner = assemble(config, env, Path(sys.argv[2]), NEW_SEED)
            agent = learner.agent
            agent.restore(learner.checkpoints.load()[1]["agent"])
            games = {
                "its replay": agent.replay.take(agent.replay.oldest + np.arange(len(agent.replay))),
                "new games": agent._examples(learner.actor.collect(0).rollout),
            }
            for name, rows in games.items():
                values = agent.contender({each: rows[each] for each in agent.spec.observation}).seat_values
                error, of_draw = (np.mean((guess - rows["target"]) ** 2) for guess in (values.numpy(), 0))
                print(f"On {name}, the value's squared error is {error:.2f}, and a draw's {of_draw:.2f}.")
