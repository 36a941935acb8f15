import numpy as np
import pytest

from sparring.agents.minibatches import Consecutive, Shuffled, WithReplacement


@pytest.mark.parametrize("sampler", [Shuffled(epochs=2, count=4), Shuffled(epochs=2, size=25)])
def test_each_epoch_uses_every_row_once_with_no_tiny_remainder(sampler):
    batches = list(sampler(102, 102, np.random.default_rng(0)))
    assert [len(batch) for batch in batches] == [26, 26, 25, 25] * 2
    first, second = np.concatenate(batches[:4]), np.concatenate(batches[4:])
    assert sorted(first) == sorted(second) == list(range(102))
    assert (first != second).any()


def test_a_short_rollout_gives_no_empty_minibatch():
    assert [len(batch) for batch in Shuffled(count=4)(2, 2, np.random.default_rng(0))] == [1, 1]


def test_drawing_with_replacement_leaves_about_half_of_the_rollout_unused():
    batches = list(WithReplacement(count=3, size=256)(1024, 1024, np.random.default_rng(0)))
    assert [len(batch) for batch in batches] == [256] * 3
    assert 1 - len(set(np.concatenate(batches))) / 1024 == pytest.approx(0.47, abs=0.03)


def test_consecutive_minibatches_keep_the_order_and_the_tail():
    assert [list(batch) for batch in Consecutive(size=2)(5, 5, None)] == [[0, 1], [2, 3], [4]]


def test_sizes_count_rows_not_sequences():
    for sampler in (Shuffled(size=64), WithReplacement(count=4, size=64), Consecutive(size=64)):
        assert [len(batch) for batch in sampler(32, 256, np.random.default_rng(0))] == [8] * 4
