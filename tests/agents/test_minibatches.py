import numpy as np
import pytest

from sparring.agents.minibatches import Shuffled


@pytest.mark.parametrize("sampler", [Shuffled(epochs=2, count=4), Shuffled(epochs=2, size=25)])
def test_each_epoch_uses_every_row_once_with_no_tiny_remainder(sampler):
    batches = list(sampler(102, np.random.default_rng(0)))
    assert [len(batch) for batch in batches] == [26, 26, 25, 25] * 2
    first, second = np.concatenate(batches[:4]), np.concatenate(batches[4:])
    assert sorted(first) == sorted(second) == list(range(102))
    assert (first != second).any()


def test_a_short_rollout_gives_no_empty_minibatch():
    assert [len(batch) for batch in Shuffled(count=4)(2, np.random.default_rng(0))] == [1, 1]
