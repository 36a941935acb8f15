import numpy as np
import pytest

from sparring.core.records import Progress
from tests.games import named
from tests.helpers import WHIST, actor_for, agent_and_env, learn
from tests.tasks import named as task


@pytest.mark.slow
def test_the_pull_toward_uniform_is_the_log_of_the_legal_count_less_the_entropy():
    bindings = [
        "PPO.magnet = @UniformMagnet()",
        "UniformMagnet.weight = 0.7",
        "Run.tables = 16",
        "Run.workers = 0",
    ]
    one_step = ["Shuffled.epochs = 1", "DensePolicy.gain = 2", "PPO.barrier_weight = 0"]
    with agent_and_env("ppo", *bindings, *one_step, game=WHIST) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, 18).collect(0).rollout
        figures = agent.update(rollout, Progress())
    expected = np.log(rollout.rows["legal_mask"][rollout.valid].sum(axis=1)).mean() - figures["entropy"]
    assert expected > 0.05 and figures["magnet_kl"] == pytest.approx(expected, abs=1e-5)
    assert figures["loss"] == pytest.approx(
        figures["policy_loss"] + 0.5 * figures["value_loss"] + 0.7 * expected, abs=1e-5
    )


@pytest.mark.slow
def test_the_barrier_is_the_divergence_of_the_policy_from_uniform_play():
    bindings = ["PPO.magnet = None", "PPO.barrier_weight = 0.3", "PPO.averaged_share = 0", "Run.tables = 8"]
    with agent_and_env("ppo", *bindings, "DensePolicy.gain = 2", game=WHIST) as (agent, env, _):
        rollout = actor_for(env, agent.explorer.policy, 18).collect(0).rollout
        rows = {name: rollout.rows[name][rollout.valid] for name in agent.spec.inputs}
        chances = agent.serve(rows)["probabilities"].numpy()
        figures = agent.update(rollout, Progress())
    legal = [row[mask] for row, mask in zip(chances, rows["legal_mask"], strict=True)]
    expected = np.mean([-np.log(len(each) * each).mean() for each in legal])
    assert expected > 0.02 and figures["barrier"] == pytest.approx(expected, abs=1e-4)
    plain = figures["policy_loss"] + 0.5 * figures["value_loss"]
    assert figures["loss"] == pytest.approx(plain + 0.3 * expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("game", [WHIST, "gymnasium:Pendulum-v1"], ids=["discrete", "continuous"])
def test_a_moving_magnet_trails_the_network_and_is_stored(game):
    bindings = ["PPO.magnet = @MovingMagnet()", "MovingMagnet.weight = 1", "MovingMagnet.share = 0.5"]
    with agent_and_env("ppo", *bindings, "Run.tables = 4", game=game) as (agent, env, _):
        before, stored = agent.model.get_weights(), agent.state()
        agent.update(actor_for(env, agent.explorer.policy, 18).collect(6).rollout, Progress(updates=6))
    for magnet, old, new in zip(agent.magnet.variables, before, agent.model.get_weights(), strict=True):
        np.testing.assert_allclose(magnet, 0.75 * old + 0.25 * new, atol=1e-6)
    agent.restore(stored)
    np.testing.assert_equal([each.numpy() for each in agent.magnet.variables], before)


@pytest.mark.slow
def test_the_stored_bot_is_an_average_while_the_newest_weights_play():
    with agent_and_env("ppo", "PPO.averaged_share = 1", "Run.tables = 4", game=named("Nim")) as (
        agent,
        env,
        _,
    ):
        actor, history = actor_for(env, agent.explorer.policy, 18), []
        for update in range(3):
            agent.update(actor.collect(update).rollout, Progress(updates=update))
            history.append(agent.model.get_weights())
    rows = env.observe(agent.explorer.policy.view, env.turns)
    served, played = (
        agent.serve(rows)["probabilities"],
        agent.explorer.policy.act(rows, np.random.default_rng(0)),
    )
    agent.model.set_weights([np.mean(each, axis=0) for each in zip(*history, strict=True)])
    agent.explorer.model.mark_changed()
    averaged = agent.explorer.policy.act(rows, np.random.default_rng(0))
    assert not np.allclose(played.value, averaged.value, atol=1e-4)
    chances = served.numpy()[np.arange(4), averaged.action]
    np.testing.assert_allclose(np.log(chances), averaged.log_probability, atol=1e-4)


def test_the_general_config_takes_a_magnet_and_a_critic_only_where_cards_are_hidden(caplog):
    for game, hidden in [(WHIST, True), (named("Nim"), False), (task("Count"), False)]:
        with agent_and_env("ppo", "Run.tables = 2", game=game) as (agent, _, _):
            assert (agent.magnet is not None, agent.model.wants_critic_view) == (hidden, hidden)
    assert "nothing in this run uses" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("weight", "low", "high"), [(1, 0, 0.1), (0, 0.15, 1)], ids=["magnet", "control"])
def test_self_play_settles_at_a_mixed_equilibrium(weight, low, high):
    bindings = [f"MovingMagnet.weight = {weight}", "PPO.barrier_weight = 0"]
    small = ["PPO.learning_rate = 3e-3", "tower/MLP.widths = (16,)", "Run.tables = 512", "Run.workers = 0"]
    small += ["PPO.averaged_share = 0", "Shuffled.epochs = 2", "PPO.optimizer = @adam", "adam.beta_1 = 0.5"]
    plain = "ActorCritic.normalize_observations = False"
    inputs = {"observation": np.ones((1, 1), np.float32), "legal_mask": np.ones((1, 3), bool)}
    with agent_and_env("ppo", *bindings, *small, plain, game=named("RockPaperScissors")) as (agent, env, _):
        actor, misses = actor_for(env, agent.explorer.policy, 2), []
        for _ in range(10):
            learn(agent, actor, 25)
            misses.append(np.abs(agent.serve(inputs)["probabilities"][0] - [0.25, 0.5, 0.25]).max())
    assert low <= max(misses[5:]) <= high
