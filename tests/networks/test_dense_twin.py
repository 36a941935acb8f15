"""A dense network in numba gives what it gives in Keras."""

from functools import partial

import keras
import numpy as np
import pytest

from sparring.agents.q_heads import Summed
from sparring.agents.q_model import QModel
from sparring.core import dense
from sparring.core.actions import Continuous, Discrete, MultiDiscrete
from sparring.core.specs import ArraySpec, EncodingSpec
from sparring.networks.actor_critic import ActorCritic
from sparring.networks.layers import MLP
from sparring.networks.model import KerasModel
from sparring.networks.policy_value import PolicyValue
from sparring.networks.q_network import QNetwork
from sparring.networks.recurrent import GRU

PARTS = {
    "observation_a": ArraySpec((2, 3), "float32"),
    "observation_b": ArraySpec((4,), "uint8", divisor=9.0, logarithmic=True),
    "observation_c": ArraySpec((2,), "int32", counts=(2, 3), starts=(-1, 0)),
}
CHOICE = EncodingSpec("any", 1, PARTS, Discrete(5), True, ArraySpec((3,), "uint8"))
HEADS = EncodingSpec("any", 1, PARTS, MultiDiscrete((2, 3), (0, 0), (2,)), True)
REALS = EncodingSpec("any", 1, PARTS, Continuous((0.0, None), (4.0, None), (2,)))


def actor_critic(spec, **options):
    return KerasModel(spec, ActorCritic(spec, normalize_observations=True, **options))


def random_rows(spec, rng, count=50):
    mask = rng.random((count, spec.action.mask_size)) < 0.7
    mask[:, ::2] = True
    return {
        "observation_a": rng.normal(0, 8, (count, 2, 3)).astype(np.float32),
        "observation_b": rng.integers(200, size=(count, 4), dtype=np.uint8),
        "observation_c": rng.integers((-1, 0), (1, 3), (count, 2), dtype=np.int32),
        "critic_view": rng.integers(2, size=(count, 3), dtype=np.uint8),
        "legal_mask": mask,
    }


MODELS = {
    **{each: lambda each=each: actor_critic(CHOICE, torso=MLP((9, 7), each)) for each in dense.ACTIVATIONS},
    "critic": lambda: actor_critic(CHOICE, critic=MLP((6,)), value_tower=MLP((4,)), value_bias=False),
    "heads": lambda: actor_critic(HEADS, policy_tower=MLP((6,)), value_bias=False),
    "reals": lambda: actor_critic(REALS, torso=MLP((6,), "tanh")),
    "seats": lambda: KerasModel(CHOICE, PolicyValue(CHOICE, 3, torso=MLP((6,)))),
    "zero_sum": lambda: KerasModel(CHOICE, PolicyValue(CHOICE, 2, torso=MLP((6,)), zero_sum=True)),
    "duelling": lambda: QModel(HEADS, QNetwork(HEADS, value_tower=MLP((6,))), Summed(), 1, 0.0),
}


@pytest.mark.parametrize("name", MODELS)
def test_it_equals_keras_also_after_the_weights_change(name):
    model, rng = MODELS[name](), np.random.default_rng(0)
    rows, twin = random_rows(model.spec, rng), model.twin
    assert twin
    before = model(rows)
    model.load_weights([each + np.float32(rng.uniform(-0.4, 0.4, each.shape)) for each in model.weights()])
    ours, model.twin = model(rows), None
    theirs = model(rows)
    if theirs.moves is not None:
        theirs = theirs._replace(scores=model.spec.action.all_scores(theirs), moves=None)
    assert not np.allclose(ours.scores, before.scores, atol=1e-2)
    for field, actual, expected in zip(ours._fields, ours, theirs, strict=True):
        assert (actual is None) == (expected is None), field
        if actual is not None:
            np.testing.assert_allclose(actual, expected, atol=2e-5, rtol=1e-5, err_msg=field)


class Doubled(keras.layers.Dense):
    def call(self, inputs):
        return 2 * super().call(inputs)


@pytest.mark.parametrize(
    "options",
    [
        {"torso": partial(Doubled, 4)},
        {"torso": partial(MLP, (4,), "gelu")},
        {"torso": partial(MLP, (4,), norm="layer")},
        {"core": partial(GRU, 4)},
    ],
)
def test_any_other_network_stays_in_keras(options):
    assert actor_critic(CHOICE, **{name: make() for name, make in options.items()}).twin is None


def test_the_quick_tanh_is_exact_enough_and_keeps_nan():
    inputs = np.float32([*np.linspace(-20, 20, 4001), np.nan, np.inf])[:, None]
    outputs = dense.forward(np.array([[1, 1, dense.ACTIVATIONS.index("tanh")]]), np.float32([1, 0]), inputs)
    np.testing.assert_allclose(outputs, np.tanh(inputs), atol=1e-6)
