import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.agents.returns import GAE, NStep, VTrace, reward_ahead
from sparring.core.records import TERMINAL


@pytest.mark.parametrize(
    ("values", "reward", "successor", "expected"),
    [
        ([1, 2, 3, 4, 5], 1, [1, 2, 3, TERMINAL], [3.07074, 1.15975, -0.8615, -3]),
        ([-1, -2, -5, -6, -4], 2, [1, TERMINAL, 3, 4], [4.782, 4, 4.85962, 4.04]),
    ],
)
def test_the_atari_sources_worked_examples(values, reward, successor, expected):
    rewards, links = np.full(5, reward, np.float32), np.array([*successor, TERMINAL])
    advantage = GAE(0.95)(rewards, np.float32(values), links, np.arange(5) < 4, 0.99)
    np.testing.assert_allclose(advantage, [*expected, 0], atol=2e-5)  # Its figures are cut, not rounded.


@given(st.integers(0, 10_000), st.floats(0, 1), st.floats(0, 1), st.sampled_from([1, 3, None]))
def test_interleaved_seats_match_the_defining_sums(seed, gamma, lam, n):
    rng = np.random.default_rng(seed)
    reward, value = rng.normal(size=(2, 30)).astype(np.float32)
    owner, successor, valid = rng.integers(4, size=30), np.full(30, TERMINAL), np.ones(30, bool)
    gae, n_step = np.zeros(30), np.zeros(30)
    for seat in np.unique(owner):
        rows, is_open = np.flatnonzero(owner == seat), rng.random() < 0.5
        successor[rows[:-1]], valid[rows[-1]] = rows[1:], not is_open
        rewards, values = reward[rows], [*value[rows], 0]
        end = len(rows) - is_open
        for t in range(end):
            deltas = [rewards[k] + gamma * values[k + 1] - values[k] for k in range(t, end)]
            gae[rows[t]] = sum((gamma * lam) ** k * delta for k, delta in enumerate(deltas))
            stop = min(end, t + (n or end))
            seen = sum(gamma ** (k - t) * rewards[k] for k in range(t, stop))
            n_step[rows[t]] = seen + gamma ** (stop - t) * values[stop] - values[t]
    np.testing.assert_allclose(GAE(lam)(reward, value, successor, valid, gamma), gae, atol=1e-4)
    np.testing.assert_allclose(NStep(n)(reward, value, successor, valid, gamma), n_step, atol=1e-4)


def test_reward_ahead_is_one_until_the_last_fruit_and_nothing_after_a_cut():
    reward, value = np.float32([0, 1, 0, 0, 0, 0]), np.float32([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    successor = np.array([1, 2, 3, TERMINAL, 5, TERMINAL])
    target = reward_ahead(reward, value, successor, np.arange(6) < 5, 0.5) + value
    np.testing.assert_allclose(target, [1, 1, 0, 0, 0, 0.6], atol=1e-6)


def test_v_trace_is_the_papers_sum():
    rng = np.random.default_rng(0)
    reward, value, log_ratio = rng.normal(size=(3, 7))
    rho, delta = np.minimum(1, np.exp(log_ratio)), reward[:6] + 0.9 * value[1:] - value[:6]
    expected = [
        sum(0.9 ** (t - s) * np.prod(0.8 * rho[s:t]) * rho[t] * delta[t] for t in range(s, 6))
        for s in range(7)
    ]
    links = np.arange(1, 8), np.arange(7) < 6
    np.testing.assert_allclose(VTrace(0.8)(reward, value, *links, 0.9, log_ratio), expected)
    np.testing.assert_allclose(VTrace(0.8)(reward, value, *links, 0.9), GAE(0.8)(reward, value, *links, 0.9))
