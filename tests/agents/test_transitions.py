import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.agents.sum_tree import SumTree
from sparring.agents.transitions import Transitions
from sparring.core.actions import Discrete, Functions, MultiDiscrete
from sparring.core.policies import EpsilonGreedy
from sparring.core.records import Output, View
from sparring.core.specs import EncodingSpec
from tests.helpers import ScriptGame, self_play


class FirstChoice:
    memory_size, gives_q_values = 0, True

    def __init__(self, spec):
        self.spec, self.view = spec, View(spec.name)

    def __call__(self, rows):
        return Output(None, best=self.spec.action.zeros(len(rows["legal_mask"])))


def explorer(spec, epsilon=1.0):
    return EpsilonGreedy(FirstChoice(spec), lambda: epsilon, False)


def filled(script, cut, capacity, length, rollouts):
    game = ScriptGame(script, cut)
    spec = game.encodings[0].spec
    actor, replay = self_play(game, explorer(spec), length=length), Transitions(capacity, spec.inputs)
    for version in range(rollouts):
        replay.add(actor.collect(version).rollout)
    return replay, spec


def stretches(replay, steps):
    drawn = replay.draw(400, steps, 0.5, np.random.default_rng(0))
    after = np.where(drawn.discount > 0, drawn.following["observation"][:, 0], -1)
    columns = (drawn.rows["observation"][:, 0], drawn.reward, drawn.discount, after)
    return set(zip(*(each.tolist() for each in columns), strict=True))


@pytest.mark.parametrize("length", [1, 3, 12])
@pytest.mark.parametrize("cut", [False, True])
def test_each_observation_is_stored_once_and_stretches_stop_at_a_games_end(cut, length):
    replay, _ = filled([(0, [1]), (0, [2]), (0, [4])], cut, 100, length, 12 // length)
    assert len(replay) == 12 + 4 * cut
    if cut:
        assert stretches(replay, 2) == {(0, 2, 0.25, 2), (1, 4, 0.25, 3), (2, 4, 0.5, 3)}
    else:
        assert stretches(replay, 2) == {(0, 2, 0.25, 2), (1, 4, 0, -1), (2, 4, 0, -1)}


def test_seats_keep_their_own_chains_round_the_ring_and_through_any_resizing():
    script = [(0, [1, 0]), (1, [2, 8]), (1, [0, 16]), (0, [4, 32])]
    expected = {(0, 3, 0.5, 3), (1, 8, 0.5, 2), (2, 48, 0, -1), (3, 4, 0, -1)}
    replay, spec = filled(script, False, 9, 3, 9)
    assert len(replay) == 9 and stretches(replay, 1) == expected
    for capacity in (8, 9, 50):
        twin = Transitions(capacity, spec.inputs)
        twin.restore(replay.state())
        assert len(twin) == min(9, capacity) and stretches(twin, 1) == expected


@given(st.lists(st.sampled_from([0, 0, 1e-9, 1, 3]), min_size=1, max_size=21).filter(any))
def test_a_tree_draws_in_proportion_and_never_a_weight_of_zero(weights):
    tree, weights = SumTree(len(weights)), np.float64(weights)
    for values in (np.ones_like(weights), weights):
        tree.set(np.arange(len(weights)), values)
    places = tree.draw(np.append(np.arange(1000) / 1000, np.nextafter(1, 0)))
    assert weights[places].all()
    np.testing.assert_allclose(
        np.bincount(places, minlength=len(weights)) / 1000, weights / weights.sum(), atol=0.003
    )


@pytest.mark.parametrize(
    ("action", "heads"),
    [
        (Discrete(6), 1),
        (MultiDiscrete((6,), (0,), (1,)), 1),
        (Functions(6, ("x",), (5,), ((0,),) * 5 + ((),)), 2),
    ],
)
def test_a_million_explorations_are_legal_and_reach_every_argument(action, heads):
    rng = np.random.default_rng(0)
    mask = rng.random((1_000_000, 6)) < 0.3
    mask[:, 0] = True
    policy = explorer(EncodingSpec("any", 1, {}, action, True), epsilon=0.6)
    chosen = policy.act({"legal_mask": mask}, rng).action.reshape(len(mask), -1)
    assert mask[np.arange(len(mask)), chosen[:, 0]].all() and set(chosen[:, 0].tolist()) == set(range(6))
    if heads == 2:
        shares = np.bincount(chosen[chosen[:, 0] < 5, 1]) / np.sum(chosen[:, 0] < 5)
        np.testing.assert_allclose(shares, [0.52, 0.12, 0.12, 0.12, 0.12], atol=0.005)
        assert not chosen[chosen[:, 0] == 5, 1].any()
