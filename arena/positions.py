"""Real inputs of a player, to check a converted model on."""

from typing import Any

import numpy as np

from ..core.protocols import Env, Policy
from ..core.records import Decision, Rows, View, copied, take
from .tables import Tables

_MOST_STEPS = 10_000  # In case nearly all moves are forced.


class _Watched:
    def __init__(self, policy: Policy, played: list[list[Any]]) -> None:
        self.view, self.memory_size = policy.view._replace(game_state=True), policy.memory_size
        self.skips_forced_moves = policy.skips_forced_moves
        self.seen: list[Rows] = []
        self.moves: list[list[Any]] = []
        self._policy, self._played = policy, played

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        self.seen.append(Rows({name: copied(array) for name, array in rows.items()}))
        self.moves += [list(self._played[table]) for table in rows.table]
        return self._policy.act(rows, rng)


def positions_met(
    env: Env, policy: Policy, count: int, rng: np.random.Generator
) -> tuple[Rows, list[list[Any]]]:
    """The first `count` rows that a policy is shown as it plays every seat, and the moves before each."""
    env.reset(rng.integers(2**64, size=env.num_tables, dtype=np.uint64))
    played: list[list[Any]] = [[] for _ in range(env.num_tables)]
    player, spec = _Watched(policy, played), env.spec.encoding()
    tables = Tables(env, [player], np.zeros((env.num_tables, env.spec.num_seats), int), rng)
    for step in range(_MOST_STEPS):
        if len(player.moves) >= count:
            break
        player.skips_forced_moves = policy.skips_forced_moves and step < _MOST_STEPS - 1
        states = (
            copied(env.observe(View(spec.name, game_state=True), env.turns)["game_state"]) if env.game else []
        )
        finished, (turns, moves) = tables.step(), tables.last_moves
        names = (
            map(env.game.move_name, states, moves.tolist())
            if env.game
            else spec.action.to_game(moves).tolist()
        )
        for table, name in zip(turns.table, names, strict=True):
            played[table].append(name)
        for table in finished.table:
            played[table] = []
    rows = Rows({name: np.concatenate([each[name] for each in player.seen]) for name in player.seen[0]})
    return take(rows, np.arange(min(count, len(player.moves)))), player.moves[:count]
