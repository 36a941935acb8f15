"""The two ways to search, as bindings."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from ..core.bounds import Like, NonNegative, Positive, Share, between
from ..core.errors import SparringError
from ..core.masks import sample_weighted
from .selection import Rule

MOST_SIMULATIONS = 1_000_000
Temperatures = Annotated[Sequence[Any], Like("((0, 1.0), (30, 0.0))")]


@dataclass(frozen=True, kw_only=True)
class Method:
    """Below the root, both choose by PUCT. Values count in units of half the game's range of scores."""

    simulations: Annotated[int, between(1, MOST_SIMULATIONS)] = 100  # For each move.
    exploration: Positive = 1.5  # The weight of the prior against the values found.
    # First-play urgency: an unvisited move is worth this much less than its position. None: it is worth 0.
    unvisited_drop: NonNegative | None = 0.2
    # Pairs of a move's number and how freely to choose from then on, as in ((0, 1.0), (30, 0.0)).
    temperatures: Temperatures = ((0, 0.0),)
    reuse: bool = True  # Keep the last search's subtree, if it holds at most two searches.
    prove: bool = True  # MCTS-Solver: back exact values up, and stop once the root has one.

    def __post_init__(self) -> None:
        name = type(self).__name__
        try:
            moves, values = np.array(self.temperatures, float).T
            fits = moves[0] == 0 and (np.diff(moves) > 0).all() and ((values >= 0) & (values < np.inf)).all()
        except (ValueError, TypeError, IndexError):
            fits = False
        if not fits:
            raise SparringError(
                f"{name}.temperatures must be like ((0, 1.0), (30, 0.0)): rising moves from 0 on."
            )

    def to_json(self) -> dict[str, Any]:
        return {"method": type(self).__name__, **asdict(self)}

    def temperature(self, plies: np.ndarray) -> np.ndarray:
        moves, values = np.array(self.temperatures, float).T
        return values[np.searchsorted(moves, plies, side="right") - 1]

    def rule(self, scale: float) -> Rule:
        drop = math.nan if self.unvisited_drop is None else float(self.unvisited_drop)
        return Rule(float(self.exploration), drop, scale, 0.0, 0.0, np.zeros((0, 0), np.int32))

    def noise(self, filled: np.ndarray, temperature: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For the (R, K) places of the roots' moves that are `filled`."""
        raise NotImplementedError

    def choose(
        self, best: np.ndarray, policy: np.ndarray, temperature: np.ndarray, draws: np.ndarray
    ) -> np.ndarray:
        return best


@dataclass(frozen=True, kw_only=True)
class PUCT(Method):
    """AlphaZero's search (Silver et al. 2018). A move is drawn by visits^(1 / temperature)."""

    noise_share: Share = 0.0  # Of the root's prior, given to Dirichlet noise.
    noise_concentration: Annotated[float, Ge(0.1)] = 10.0  # Its alpha, times the number of legal moves.

    def rule(self, scale: float) -> Rule:
        return super().rule(scale)._replace(noise_share=float(self.noise_share))

    def noise(self, filled: np.ndarray, temperature: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self.noise_share:
            return np.zeros(filled.shape)
        draws = (
            rng.gamma(self.noise_concentration / filled.sum(1, keepdims=True), size=filled.shape) + 1e-30
        ) * filled
        return draws / draws.sum(axis=1, keepdims=True)

    def choose(
        self, best: np.ndarray, policy: np.ndarray, temperature: np.ndarray, draws: np.ndarray
    ) -> np.ndarray:
        warm, actions = np.flatnonzero(temperature), best.copy()
        shares = policy[warm] / policy[warm].max(axis=1, keepdims=True)
        actions[warm] = sample_weighted(shares ** (1 / temperature[warm, None]), draws[warm])
        return actions


@dataclass(frozen=True, kw_only=True)
class Gumbel(Method):
    """Sequential halving of moves drawn without replacement (Danihelka et al. 2022, ICLR).

    It improves the policy even with few simulations. The temperature scales its noise.
    """

    temperatures: Temperatures = ((0, 1.0),)  # As for PUCT, but it explores by default.
    considered: Annotated[int, between(2, 256)] = 16  # Moves in the first round.
    value_scale: Positive = 0.5  # The paper's c_scale, for values from 0 to 1.

    def rule(self, scale: float) -> Rule:
        schedule = halving_schedule(min(self.considered, self.simulations), self.simulations)
        return super().rule(scale)._replace(value_scale=float(self.value_scale), schedule=schedule)

    def noise(self, filled: np.ndarray, temperature: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.gumbel(size=filled.shape) * temperature[:, None]


def method_from_json(stored: Mapping[str, Any], **changes: Any) -> Method:
    try:
        settings = {**stored, **changes}
        method = {"PUCT": PUCT, "Gumbel": Gumbel}[settings.pop("method")](**settings)
        dataclasses.replace(method, simulations=1).rule(1.0)  # Reads every number.
        return method
    except (KeyError, TypeError, ValueError) as error:
        raise SparringError(f"The bot's stored search settings are damaged: {error!r}.") from None


@cache
def halving_schedule(considered: int, simulations: int) -> np.ndarray:
    """[m, i]: with m moves in the first round, the visits that the move for simulation i has had so far."""
    schedule = np.tile(np.arange(simulations, dtype=np.int32), (considered + 1, 1))
    for moves in range(2, considered + 1):
        rounds, left, sweeps = math.ceil(math.log2(moves)), moves, []
        while sum(sweeps) < simulations:
            sweeps += [left] * max(1, simulations // (rounds * left))
            left = max(2, left // 2)
        schedule[moves] = np.arange(len(sweeps)).repeat(sweeps)[:simulations]
    return schedule
