import numpy as np
import pytest
import tensorflow as tf

from sparring.agents.sequences import cut_sequences, gather_sequences
from sparring.core.records import TERMINAL, Rollout
from sparring.networks.distributions import distribution
from tests.helpers import actor_for, agent_and_env, learn
from tests.tasks import named


def test_sequences_follow_each_seat_and_stop_at_a_games_end():
    successor = np.array([2, 3, 4, TERMINAL, 6, 7, 8, TERMINAL, TERMINAL])
    rollout = Rollout({}, np.zeros(9), successor, np.arange(9) < 8)
    assert cut_sequences(rollout, 3).tolist() == [[0, 2, 4], [6, -1, -1], [1, 3, -1], [5, 7, -1]]


@pytest.mark.parametrize("core", ["LSTM", "GRU"])
def test_unrolling_repeats_what_each_seat_saw_step_by_step(core):
    bindings = [f"ActorCritic.core = @{core}()", "Run.tables = 3", "DensePolicy.gain = 1"]
    with agent_and_env("ppo_lstm", *bindings, "ActorCritic.policy_head = @DensePolicy", game="big2") as (
        agent,
        env,
        _,
    ):
        actor = actor_for(env, agent.explorer.policy, length=50)
        actor.collect(0)
        rollout = actor.collect(0).rollout  # It starts in the middle of games, and they end in it.
    assert (
        len(rollout.valid) > 150 and (rollout.rows["legal_mask"].sum(axis=1) == 1).any()
    )  # Forced moves too.
    batch = {
        name: tf.constant(array)
        for name, array in gather_sequences(rollout.rows, cut_sequences(rollout, 5)).items()
    }
    assert 0 < np.mean(batch["state"].numpy().any(axis=1)) < 1
    prediction = agent.model(batch)
    log_probability = distribution(agent.spec.action, prediction.policy).log_prob(batch["action"])
    np.testing.assert_allclose(log_probability, batch["log_probability"], atol=1e-4)
    np.testing.assert_allclose(prediction.values[-1], batch["value"], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("core", "low", "high"), [("@LSTM()", 0.95, 1), ("@GRU()", 0.95, 1), ("None", 0.35, 0.65)]
)
def test_only_memory_carries_a_cue_for_five_steps(core, low, high):
    bindings = [
        f"ActorCritic.core = {core}",
        "Run.tables = 32",
        "PPO.sequence_length = 6",
        "PPO.learning_rate = 3e-3",
    ]
    with agent_and_env("ppo_lstm", *bindings, game=named("Cue")) as (agent, env, _):
        actor = actor_for(env, agent.explorer.policy, length=12)
        for _ in range(10):
            learn(agent, actor, 5)
            # Played after the last update, since at this rate one update can undo a solved task.
            if actor.collect(0).scores.mean() > 0.98:
                break
        fresh_scores = np.concatenate([actor.collect(update).scores for update in range(10)])
        assert low < fresh_scores.mean() <= high
