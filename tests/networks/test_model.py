"""A network that convolves gets at least two rows, and answers only for those that were asked."""

import numpy as np
import pytest
import tensorflow as tf

from sparring.core.actions import Discrete
from sparring.core.records import take
from sparring.core.specs import ArraySpec, EncodingSpec
from sparring.networks.actor_critic import ActorCritic
from sparring.networks.model import KerasModel
from sparring.serving.loader import SavedModel

PICTURE = EncodingSpec(
    "any", 1, {"observation": ArraySpec((40, 40, 3), "float32", "channels_last")}, Discrete(5), True
)


def pictures():
    observation = np.random.default_rng(0).random((8, 40, 40, 3), np.float32)
    return {"observation": observation, "legal_mask": ~np.eye(8, 5, dtype=bool)}


@pytest.mark.parametrize(
    ("shards", "count", "sizes"), [(1, 1, [2]), (2, 1, [2]), (2, 3, [3]), (2, 5, [3, 2])]
)
def test_no_picture_is_convolved_alone(shards, count, sizes):
    rows, model = pictures(), KerasModel(PICTURE, ActorCritic(PICTURE), shards)
    whole, graph, seen = model(rows), model._graph, []
    model._graph = lambda *parts: seen.extend(len(each["observation"]) for each in parts) or graph(*parts)
    few = model(take(rows, np.arange(count)))
    assert seen == sizes
    # Scores are listed by legal move, and these rows have four each.
    np.testing.assert_array_equal(few.moves, whole.moves[:count, :4])
    np.testing.assert_allclose(few.scores, whole.scores[:count, :4], atol=1e-5)
    np.testing.assert_allclose(few.values, whole.values[:count], atol=1e-5)


def test_nor_in_a_saved_model(tmp_path):
    root, rows = tf.Module(), {"observation": pictures()["observation"]}
    root.kernel = tf.Variable(tf.ones((3, 3, 3, 1)))
    serve = tf.function(lambda observation: {"sums": tf.nn.conv2d(observation, root.kernel, 1, "VALID")})
    tf.saved_model.save(root, str(tmp_path), serve.get_concrete_function(tf.TensorSpec((None, 40, 40, 3))))
    saved = SavedModel(tmp_path)
    whole, function, seen = saved(rows), saved.function, []
    saved.function = lambda **inputs: seen.append(len(inputs["observation"])) or function(**inputs)
    np.testing.assert_allclose(saved(take(rows, np.arange(1)))["sums"], whole["sums"][:1], atol=1e-5)
    assert seen == [2]
