"""Real inputs of a player, to check a converted model on."""

import numpy as np

from ..core.protocols import Env, Policy
from ..core.records import Arrays, Decision, Rows
from .tables import Tables

_MOST_STEPS = 10_000  # In case nearly all moves are forced.


class _Watched:
    def __init__(self, policy: Policy) -> None:
        self.view, self.memory_size, self.skips_forced_moves = (
            policy.view,
            policy.memory_size,
            policy.skips_forced_moves,
        )
        self.seen: list[Arrays] = []
        self.count, self._policy = 0, policy

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        self.seen.append({name: array.copy() for name, array in rows.items()})
        decision = self._policy.act(rows, rng)
        self.count += len(decision.action)
        return decision


def positions_met(env: Env, policy: Policy, count: int, rng: np.random.Generator) -> Arrays:
    """The first `count` rows that a policy is shown as it plays every seat."""
    env.reset(rng.integers(2**64, size=env.num_tables, dtype=np.uint64))
    player = _Watched(policy)
    tables = Tables(env, [player], np.zeros((env.num_tables, env.spec.num_seats), int), rng)
    for step in range(_MOST_STEPS):
        if player.count >= count:
            break
        player.skips_forced_moves = policy.skips_forced_moves and step < _MOST_STEPS - 1
        tables.step()
    return {name: np.concatenate([rows[name] for rows in player.seen])[:count] for name in player.seen[0]}
