"""Advantage estimates over linked transitions.

Each takes (R,) arrays in order of time, as `Rollout` describes them, and gives 0 for a row that is not valid.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from ..core.bounds import Count, Like, Share
from ..core.compiling import njit
from ..core.records import TERMINAL

# (reward, value, successor, valid, discount) -> advantages. One that sets `uses_ratios` also gets each
# action's log(pi / mu), and values that were recomputed with the current weights.
Advantages = Annotated[Callable[..., np.ndarray], Like("@GAE()")]


@dataclass(frozen=True)
class GAE:
    """A_t = r_t + gamma V_t+1 - V_t + gamma lambda A_t+1 (Schulman et al. 2016, arXiv 1506.02438)."""

    lam: Share = 0.95  # 0 is the one-step TD error, and 1 the Monte Carlo return.

    def __call__(
        self, reward: np.ndarray, value: np.ndarray, successor: np.ndarray, valid: np.ndarray, discount: float
    ) -> np.ndarray:
        return _lambda_advantages(
            reward, value, successor, valid, np.ones_like(value), float(discount), float(self.lam)
        )


@dataclass(frozen=True)
class VTrace:
    """A_t = rho_t (r_t + gamma V_t+1 - V_t + gamma lambda A_t+1) (Espeholt et al. 2018, arXiv 1802.01561).

    rho = min(1, pi(a) / mu(a)) corrects for actors that played by older weights mu. On policy it is GAE.
    """

    lam: Share = 0.95  # As for GAE.
    uses_ratios: ClassVar[bool] = True

    def __call__(
        self,
        reward: np.ndarray,
        value: np.ndarray,
        successor: np.ndarray,
        valid: np.ndarray,
        discount: float,
        log_ratio: np.ndarray | float = 0.0,
    ) -> np.ndarray:
        rho = np.ones_like(value) * np.exp(np.minimum(log_ratio, 0), dtype=value.dtype)
        return _lambda_advantages(reward, value, successor, valid, rho, float(discount), float(self.lam))


@dataclass(frozen=True)
class NStep:
    """A_t = r_t + ... + gamma^(n-1) r_t+n-1 + gamma^n V_t+n - V_t (Mnih et al. 2016, arXiv 1602.01783).

    The sum stops sooner where the game or the rollout ends; with `n` None, only there.
    """

    n: Count | None = None  # The most rewards that are summed.

    def __call__(
        self, reward: np.ndarray, value: np.ndarray, successor: np.ndarray, valid: np.ndarray, discount: float
    ) -> np.ndarray:
        return _n_step(reward, value, successor, valid, float(discount), self.n or len(reward))


def reward_ahead(
    reward: np.ndarray, value: np.ndarray, successor: np.ndarray, valid: np.ndarray, discount: float
) -> np.ndarray:
    """A_t = G_t - V_t, where G_t is 1 if this or any later step of the game pays, else 0.

    It never bootstraps, so use it with `Run.whole_games`. Nor does it at a time limit: undiscounted, stalling
    would score like eating.
    """
    return _reward_ahead(reward, value, successor, valid)


@njit(cache=True)
def _reward_ahead(
    reward: np.ndarray, value: np.ndarray, successor: np.ndarray, valid: np.ndarray
) -> np.ndarray:
    target = np.zeros_like(value)
    for t in range(len(value) - 1, -1, -1):
        if valid[t]:
            target[t] = 1.0 if reward[t] > 0 else 0.0 if successor[t] == TERMINAL else target[successor[t]]
    return (target - value) * valid


@njit(cache=True)
def _lambda_advantages(
    reward: np.ndarray,
    value: np.ndarray,
    successor: np.ndarray,
    valid: np.ndarray,
    rho: np.ndarray,
    gamma: float,
    lam: float,
) -> np.ndarray:
    advantage = np.zeros_like(value)
    for t in range(len(value) - 1, -1, -1):
        if valid[t]:
            after = successor[t]
            future = 0.0 if after == TERMINAL else value[after] + lam * advantage[after]
            advantage[t] = rho[t] * (reward[t] + gamma * future - value[t])
    return advantage


@njit(cache=True)
def _n_step(
    reward: np.ndarray, value: np.ndarray, successor: np.ndarray, valid: np.ndarray, gamma: float, n: int
) -> np.ndarray:
    advantage = np.zeros_like(value)
    for t in np.flatnonzero(valid):
        row, total, weight = t, 0.0, 1.0
        for _ in range(n):
            total += weight * reward[row]
            row, weight = successor[row], weight * gamma
            if row == TERMINAL or not valid[row]:
                break
        advantage[t] = total + (0.0 if row == TERMINAL else weight * value[row]) - value[t]
    return advantage
