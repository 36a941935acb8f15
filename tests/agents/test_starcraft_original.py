"""Holds starcraft_dqn_original to the published program's network, settings and maths."""

import dataclasses
import json

import numpy as np
import pytest
import tensorflow as tf

from sparring import api
from sparring.agents.transitions import transition_bytes
from sparring.assembly.config import configured
from sparring.core.actions import Functions
from sparring.core.records import TERMINAL, Progress, Rollout
from tests.agents.transcription import assert_same_change, clip_globally
from tests.helpers import actor_for, agent_and_env

pytestmark = pytest.mark.slow
CONFIG, GAME = "starcraft_dqn_original", "starcraft:stand_in"
SMALL = ["game.screen = 16", "game.minimap = 16", "DQN.replay_size = 100"]


def test_it_has_the_sources_shapes_and_settings():
    with agent_and_env(CONFIG, game=GAME) as (agent, _, config):
        sizes = (573, 4096, 4096, 4096, 2, 5, 10, 4, 2, 4, 500, 4, 10, 500)
        trunk = 9 * (7 * 12 + 12 * 12 + 13 * 16 + 16 * 16 + 32 * 32 + 32 * 64) + (11 + 7 + 20 + 13) * 256
        assert agent.spec.action.flat.counts == sizes
        assert agent.model.count_params() == trunk + 1024 * sum(sizes)
        assert np.std(agent.model.action_head.get_weights()[0]) == pytest.approx(1, rel=0.01)
        assert [float(agent.epsilon(games)) for games in (0, 50, 400)] == pytest.approx(
            [1 / 2, 1 / 3, 1 / 10]
        )
        assert (agent.batch_size, agent.replay_size, agent.target_period, config.run.games) == (
            16,
            50_000,
            16,
            100,
        )
        assert 20_000 * transition_bytes(agent.spec.inputs, 14) < 1.5 * 2**30
    assert (agent.warm_up, agent.replay_ratio, agent.target_rate, agent.skip_forced_moves) == (
        17,
        1,
        1,
        False,
    )
    assert (config.run.tables, config.run.rollout_length) == (1, 1)
    spreads = [np.std(each) for each in agent.model.reader.get_weights()]
    assert spreads == pytest.approx([0.1] * 10, rel=0.1)
    np.testing.assert_equal(agent.target.model.get_weights(), agent.model.get_weights())
    with configured(CONFIG, [], [], {}) as unchanged:
        assert unchanged.run.game == "starcraft:AscensiontoAiur"
    match = {"race": "terran", "bot_race": "random", "difficulty": "very_easy", "visualize": False}
    assert (match | {"move_limit": 5000, "replay_dir": "victory"}).items() <= unchanged.game.arguments.items()


def plain_heads(weights, rows, sizes):
    def blocks(planes, *kernels):
        for kernel in kernels:
            planes = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(planes, kernel, 1, "SAME")), 2, 2, "VALID")
        return planes

    parts = []
    for picture, kernels in [("minimap", weights[:2]), ("screen", weights[2:4])]:
        parts.append(
            blocks(
                np.stack([np.float32(rows[name]) for name in rows if f"n_{picture}_" in name], 3), *kernels
            )
        )
    for name, kernel in zip(("player", "selection", "control_groups", "score"), weights[4:8], strict=True):
        parts.append(tf.reshape(tf.nn.relu(np.float32(rows[f"observation_{name}"]) @ kernel), [-1, 4, 4, 1]))
    features = tf.reshape(blocks(tf.concat(parts, 3), *weights[8:10]), [-1, 64])
    return tf.split(features @ weights[10], sizes, 1)


def test_one_update_is_a_plain_transcription_of_the_sources():
    with agent_and_env(CONFIG, *SMALL, "DQN.replay_ratio = 0.01", game=GAME) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, 70).collect(0).rollout
    spec, before, drawn = agent.spec.action, agent.model.get_weights(), []
    agent.replay.draw = lambda *terms, draw=agent.replay.draw: drawn.append(draw(*terms)) or drawn[0]
    agent.update(rollout._replace(reward=rollout.reward + 100), Progress())

    (sample,), weights, sizes = drawn, [tf.Variable(each) for each in before], list(spec.flat.counts)
    ahead = [each.numpy() for each in plain_heads(weights, sample.following, sizes)]
    ahead[0] = np.where(sample.following["legal_mask"], ahead[0], -np.inf)
    with tf.GradientTape() as tape:
        loss = 0
        for head, values in enumerate(plain_heads(weights, sample.rows, sizes)):
            wanted = values.numpy().copy()
            for row, action in enumerate(sample.rows["action"]):
                if head == 0 or head - 1 in spec.uses[action[0]]:
                    wanted[row, action[head]] = sample.reward[row] + 0.99 * ahead[head][row].max()
            loss += (10 if head == 0 else 1) * tf.reduce_mean((values - wanted) ** 2)
    for weight, gradient in zip(weights, clip_globally(tape.gradient(loss, weights), 10), strict=True):
        weight.assign_sub(1e-3 * gradient)
    moved = [index for index in range(11) if index not in (6, 7)]  # The stand-in's groups and score are 0.
    assert_same_change(
        *([each[index] for index in moved] for each in (agent.model.weights, weights, before)), 0.03
    )


def test_each_of_fourteen_heads_converges_to_known_values():
    """Function f uses argument f alone, whose choice 1 pays f / 10, and twice that at the last step."""
    faster = [
        "DQN.optimizer = @adam",
        "DQN.learning_rate = @Linear()",
        "Linear.start = 0.006",
        "DQN.batch_size = 48",
    ]
    faster += [
        "DQN.discount = 0.5",
        "DQN.replay_size = 2000",
        "DQN.replay_ratio = 0.03",
        "Linear.clock = 'updates'",
        "Linear.span = 10",
    ]
    with agent_and_env(CONFIG, *SMALL, *faster, "DensePolicy.stddev = 0.01", game=GAME) as (agent, _, config):
        action = Functions(13, tuple("abcdefghijklm"), (2,) * 13, tuple((each,) for each in range(13)))
        agent = config.run.agent(dataclasses.replace(agent.spec, action=action), 0, None)
    rng, step = np.random.default_rng(0), np.arange(1040) % 2
    rows = {name: spec.zeros(1040) for name, spec in agent.spec.inputs.items()}
    rows["legal_mask"][:], rows["observation_player"][np.arange(1040), step] = True, 30
    function, choice = np.arange(1040) // 2 % 13, np.arange(1040) // 26 % 2
    actions = action.from_game(np.column_stack([function, *[choice] * 13]))
    reward = np.float32(choice * function / 10 * (1 + step))
    links = np.where(step == 0, np.arange(1040) + 1, TERMINAL)
    for update in range(10):
        recorded = rows | {"action": actions, "key": rng.integers(2**62, size=1040)}
        agent.update(Rollout(recorded, reward, links, np.ones(1040, bool)), Progress(updates=update))

    values = agent.serve({name: tf.constant(array[:2]) for name, array in rows.items()})["q_values"].numpy()
    pay = np.arange(13) / 10
    np.testing.assert_allclose(values[1, 13:].reshape(13, 2), np.outer(2 * pay, [0, 1]), atol=0.15)
    np.testing.assert_allclose(values[0, 13:].reshape(13, 2), np.outer(pay, [1, 2]), atol=0.15)
    np.testing.assert_allclose(values[:, :13], [pay / 2 + pay[-1] / 2, pay], atol=0.15)


def test_it_trains_resumes_and_exports(tmp_path):
    for steps in (20, 24):
        result = api.train(
            CONFIG, tmp_path / "run", game=GAME, steps=steps, gin_bindings=SMALL, show_progress=False
        )
    assert (result["steps"], result["updates"]) == (24, 24)
    last = json.loads((tmp_path / "run/metrics.jsonl").read_text().splitlines()[-1])
    assert last["train/replay_size"] >= 22.5  # The mean of the last few of 21 to 24.
    assert last["time/steps_per_second"] > 0 and last["memory/resident_mib"] > 0
    assert api.evaluate(api.export(tmp_path / "run", tmp_path / "model"), games=2)["players"][0]["mean"] >= 0
