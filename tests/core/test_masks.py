import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.masks import count_legal, list_legal, nth_legal, random_legal, sample_weighted


@given(st.integers(1, 700), st.sampled_from([0.002, 0.2, 1.0]), st.integers(0, 1000))
def test_scans_agree_with_numpy(actions, density, seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((9, actions)) < density
    mask[np.arange(9), rng.integers(actions, size=9)] = True
    ranks, rows = rng.integers(mask.sum(axis=1)), rng.integers(9, size=20)
    assert (count_legal(mask) == mask.sum(axis=1)).all()
    assert list(nth_legal(mask, ranks)) == [
        np.flatnonzero(row)[rank] for row, rank in zip(mask, ranks, strict=True)
    ]
    assert np.array_equal(list_legal(mask, rows), np.argwhere(mask[rows]))


def test_a_million_draws_are_all_legal():
    rng = np.random.default_rng(0)
    mask = rng.random((1_000_000, 9)) < 0.3
    mask[~mask.any(axis=1), 4] = True
    draws = rng.random(len(mask))
    draws[:1000], draws[1000:2000] = 0, np.nextafter(1, 0)
    for actions in (random_legal(mask, draws), sample_weighted(mask * np.float32(0.1), draws)):
        assert mask[np.arange(len(mask)), actions].all()


def test_draws_follow_their_weights():
    draws = np.random.default_rng(0).random(100_000)
    weights = np.tile(np.float32([2, 0, 1, 7]), (len(draws), 1))
    assert np.allclose(
        np.bincount(sample_weighted(weights, draws)) / len(draws), [0.2, 0, 0.1, 0.7], atol=0.01
    )
    assert np.allclose(
        np.bincount(random_legal(weights > 0, draws)) / len(draws), [1 / 3, 0, 1 / 3, 1 / 3], atol=0.01
    )
