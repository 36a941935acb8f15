import numpy as np
import pytest

from sparring import api
from sparring.agents.losses import unscaled
from sparring.agents.minibatches import Shuffled
from sparring.agents.optimizers import GlobalNorm
from sparring.agents.ppo import PPO
from sparring.agents.returns import GAE
from sparring.agents.schedules import Linear
from sparring.core.errors import SparringError
from sparring.core.records import Progress
from tests.helpers import ScriptGame, learn, self_play, steps_for


class FirstOrLater(ScriptGame):
    """Shows only whether a move has been made, so a cut game's last observation is one that is learned."""

    def _observe(self, states, seats):
        return super()._observe(np.minimum(states, 1), seats)


def small_ppo(game, **bindings):
    defaults = {
        "advantages": GAE(),
        "minibatches": Shuffled(epochs=4, count=1),
        "clip_gradients": GlobalNorm(10),
    }
    return PPO(game.encodings[0].spec, 0, game, **defaults | bindings)


@pytest.mark.slow
@pytest.mark.parametrize(("cut", "expected"), [(True, 10), (False, 4.1)])
def test_a_time_limit_is_bootstrapped_and_a_true_end_is_not(cut, expected):
    game = FirstOrLater([(0, [1])] * 5, cut=cut)
    agent = small_ppo(game, discount=0.9, learning_rate=Linear(start=0.1), reward_divisor=4)
    learn(agent, self_play(game, agent.explorer.policy, tables=2, length=10), 150)
    first_step = {"observation": np.float32([[0]]), "legal_mask": np.ones((1, 2), bool)}
    assert float(agent.serve(first_step)["value"][0]) == pytest.approx(expected, abs=0.3)


def test_a_non_finite_update_rolls_back_weights_and_optimizer():
    game = ScriptGame([(0, [1])] * 3)
    agent = small_ppo(game, max_rollbacks_in_a_row=3)
    good = learn(agent, self_play(game, agent.explorer.policy), 2).rollout
    bad, before = good._replace(reward=np.full_like(good.reward, np.nan)), agent.state()["variables"]

    assert [agent.update(bad, Progress())["rollbacks"] for _ in range(2)] == [1, 2]
    np.testing.assert_equal(agent.state()["variables"], before)
    assert np.isfinite(
        agent.update(good, Progress())["loss"]
    )  # Adam's moments are clean, and the count restarts.
    assert [agent.update(bad, Progress())["rollbacks"] for _ in range(2)] == [3, 4]
    with pytest.raises(SparringError, match="3 updates in a row gave non-finite"):
        agent.update(bad, Progress())


def test_non_finite_probabilities_give_uniform_legal_moves_and_are_counted():
    agent = small_ppo(ScriptGame([(0, [1])]))
    rows = {"observation": np.full((2000, 1), np.nan, np.float32), "legal_mask": np.ones((2000, 2), bool)}
    rows["legal_mask"][:1000, 0] = False
    actions = agent.explorer.policy.act(rows, np.random.default_rng(0)).action
    assert (actions[:1000] == 1).all() and 0.45 < actions[1000:].mean() < 0.55
    assert agent.explorer.policy.non_finite_rows == 2000


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "low", "high"), [(2e-3, 8, 39), (0, -2, 2)], ids=["learning", "control"])
def test_self_play_learns_big2(tmp_path, rate, low, high):
    bindings = [
        "Run.tables = 256",
        "Shuffled.size = 512",
        f"rate/Linear.start = {rate}",
        "Run.evaluation_opponent = 'random'",
    ]
    result = api.train(
        "big2_ppo", tmp_path, steps=steps_for(rate, 300_000), gin_bindings=bindings, show_progress=False
    )
    assert low < result["evaluation"]["mean"] < high


@pytest.mark.slow
def test_normalised_rewards_make_their_size_irrelevant_and_values_stay_in_the_games_units():
    values = []
    for size in (1, 1000):
        game = ScriptGame([(0, [size])] * 3)
        agent = small_ppo(game, discount=1, learning_rate=Linear(start=0.1), normalize_rewards=True)
        learn(agent, self_play(game, agent.explorer.policy, length=12), 40)
        values.append(
            float(agent.serve({"observation": np.float32([[0]]), "legal_mask": [[True, True]]})["value"][0])
        )
    assert values == [pytest.approx(3, abs=0.2), pytest.approx(1000 * values[0], rel=0.01)]


@pytest.mark.slow
def test_shards_act_and_learn_as_one_batch_does():
    game = ScriptGame([(0, [1]), (0, [2])], legal=[[True, True], [False, True]])
    whole, split = (
        small_ppo(game, shards=shards, scale_advantages=unscaled, skip_forced_moves=False)
        for shards in (1, 2)
    )
    rollout = self_play(game, split.policy, tables=5).collect(0).rollout
    assert rollout.rows["action"].reshape(8, 5)[1::2].all()
    before = whole.state()["variables"]
    for agent in (whole, split):
        agent.update(rollout, Progress())
    for name, weights in whole.state()["variables"].items():
        np.testing.assert_allclose(split.state()["variables"][name], weights, atol=1e-5)
    assert (whole.state()["variables"]["1"] != before["1"]).all()  # The policy's biases.
