"""Gradient steps in one compiled loop are the steps that single calls take."""

from dataclasses import dataclass

import numpy as np
import pytest
import tensorflow as tf

from sparring.agents.minibatches import Shuffled
from sparring.agents.optimizers import GlobalNorm
from sparring.agents.ppo import PPO
from sparring.agents.returns import GAE
from sparring.agents.schedules import Schedule
from sparring.core.records import Progress
from tests.helpers import TIC_TAC_TOE, ScriptGame, actor_for, agent_and_env, self_play

pytestmark = pytest.mark.slow
COMMON = [
    "Run.tables = 7",
    "tower/MLP.widths = (8,)",
    "rate/Linear.clock = 'gradient_steps'",
    "rate/Linear.span = 99",
]
KINDS = {
    "ppo": ["Shuffled.size = 20", "Shuffled.epochs = 3", "PPO.barrier_weight = 0.1"],
    "a2c": [],
    "dqn": ["DQN.warm_up = 1", "DQN.batch_size = 9", "DQN.target_period = 20", "torso/MLP.widths = (8,)"],
}


@pytest.mark.parametrize("config", KINDS)
def test_the_loop_gives_the_weights_and_metrics_of_single_steps(config):
    with agent_and_env(config, *COMMON, *KINDS[config], game=TIC_TAC_TOE) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, 23).collect(0).rollout
    start, loop, calls = agent.state(), agent._loop, []
    agent._loop = lambda *arguments: calls.append(loop(*arguments)) or calls[-1]
    metrics, looped = agent.update(rollout, Progress()), agent.state()
    assert calls and all(calls) and (config == "a2c" or looped["gradient_steps"] > 16)

    agent.restore({key: value for key, value in start.items() if key != "replay"})
    agent._loop = None
    if config == "dqn":
        agent.replay = type(agent.replay)(agent.replay_size, agent.spec.inputs)
    assert agent.update(rollout, Progress()) == pytest.approx(metrics, rel=1e-3, abs=1e-5)
    for name, weights in agent.state()["variables"].items():
        np.testing.assert_allclose(looped["variables"][name], weights, rtol=1e-3, atol=2e-5)


@dataclass(frozen=True, kw_only=True)
class InPython(Schedule):
    def curve(self, time):
        return tf.reshape(tf.numpy_function(lambda time: np.float64(self.start), [time], tf.float64), [])


def errors_in_python(value, old_value, target, clip_range):
    return tf.reduce_mean(
        tf.square(value - tf.ensure_shape(tf.numpy_function(np.copy, [target], tf.float32), [None]))
    )


@pytest.mark.parametrize(
    "bindings", [{"learning_rate": InPython(start=0.01)}, {"value_loss": errors_in_python}]
)
def test_a_part_that_xla_cannot_take_still_trains(bindings):
    game = ScriptGame([(0, [1])] * 3)
    usual = {
        "advantages": GAE(),
        "minibatches": Shuffled(4, 1),
        "clip_gradients": GlobalNorm(),
        "learning_rate": 0.01,
    }
    agent = PPO(game.encodings[0].spec, 0, game, **usual | bindings)
    actor = self_play(game, agent.explorer.policy, length=9)
    losses = [agent.update(actor.collect(0).rollout, Progress())["value_loss"] for _ in range(10)]
    assert losses[-1] < 0.8 * losses[0]
