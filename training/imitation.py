"""The first part of a run with `Run.imitate`: a teacher makes the moves, and the agent learns to copy
them."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arena.logs import Logged
from ..core.actions import Discrete
from ..core.errors import SparringError
from ..core.masks import list_legal
from ..core.protocols import Env, Policy, encoding_of
from ..core.records import POSITION, Decision, Outcome, Rows
from ..envs.game_env import GameEnv
from ..envs.objects import Borrowed
from .actor import Actor

# Gives each row's move, and whether it has one. The rows are in the learner's encoding.
Teacher = Callable[[Rows, np.random.Generator], tuple[np.ndarray, np.ndarray]]


class Lesson(NamedTuple):
    actor: Actor
    most_steps: float  # A small log must not be learned by heart.
    close: Callable[[], None]


class Taught:
    """The explorer, which makes the teacher's moves. A search of its own considers only those."""

    def __init__(self, explorer: Policy, teacher: Teacher, env: Env) -> None:
        self.view = explorer.view._replace(game_state=True)
        self.memory_size, self.skips_forced_moves = explorer.memory_size, explorer.skips_forced_moves
        self._explorer, self._teacher, self._spec = explorer, teacher, env.spec.encoding(self.view.encoding)
        self._encoding = encoding_of(env.game, self.view.encoding) if env.game else None

    def act(self, rows: Rows, rng: np.random.Generator) -> Decision:
        actions, is_taught = self._teacher(rows, rng)
        shown = Rows(rows)
        if isinstance(self._spec.action, Discrete):
            mask = self._spec.legal_mask(rows)
            row, action = list_legal(mask, np.arange(len(mask))).T
            moves = self._encoding.to_moves(rows.game_state[row], action.copy()) if self._encoding else action
            is_same, allowed = (moves == actions[row]) & is_taught[row], np.zeros_like(mask)
            allowed[row[is_same], action[is_same]] = True
            actions, is_taught = allowed.argmax(axis=1), np.asarray(allowed.any(axis=1))
            shown.allowed_mask = np.where(is_taught[:, None], allowed, mask)
        decision = self._explorer.act(shown, rng)
        is_taught = is_taught.reshape(-1, *[1] * (actions.ndim - 1))
        return decision._replace(
            action=np.where(is_taught, actions, decision.action).astype(decision.action.dtype)
        )


def player_as_teacher(player: Policy, env: Env, learners_encoding: str) -> Teacher:
    if player.memory_size:
        raise SparringError(
            "A recurrent bot cannot be imitated as it plays: log its games, and imitate the log."
        )
    encoding = encoding_of(env.game, player.view.encoding) if env.game else None
    if not encoding and player.view.encoding != learners_encoding:
        raise SparringError(f"The player to imitate must see {env.spec.name} as the learner does.")

    def teach(rows: Rows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if encoding and player.view.encoding != learners_encoding:
            rows = Rows(
                encoding.observe(rows.game_state, rows.seat) | {name: rows[name] for name in POSITION}
            )
        actions = player.act(rows, rng).action
        moves = encoding.to_moves(rows.game_state, actions) if encoding else actions
        return moves, np.ones(len(actions), bool)

    return teach


class LoggedGames(Borrowed):
    """An env that deals a log's games in turn, and `teach`, which knows their moves.

    Rules deal each table its own seed. Any other env must have one table.
    """

    def __init__(self, env: Env, log: Logged, rng: np.random.Generator) -> None:
        super().__init__(env)
        self._log, self._order = log, itertools.cycle(rng.permutation(len(log.seeds)).tolist())
        self._games = np.zeros(env.num_tables, int)
        if isinstance(env, GameEnv):
            env.next_seeds = self._deal

    def reset(self, seeds: np.ndarray) -> None:
        self._env.reset(self._deal(np.arange(len(seeds))))

    def step(self, moves: np.ndarray) -> Outcome:
        outcome = self._env.step(moves)
        if not isinstance(self._env, GameEnv) and outcome.ended[0]:
            self.reset(np.zeros(1))  # That forgets what a game that was cut short showed last.
            return outcome._replace(terminated=outcome.ended, truncated=~outcome.ended, goes_on=None)
        return outcome

    def teach(self, rows: Rows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Past the end of an unfinished game, the explorer makes its own moves."""
        turns, moves = self._env.turns, self._env.spec.encoding().action.zeros(len(rows.table))
        is_taught = np.zeros(len(moves), bool)
        for row, (table, seat, ply) in enumerate(zip(rows.table, rows.seat, rows.ply.tolist(), strict=True)):
            if not self._env.game:  # Seats that move at once are logged in order.
                ply += turns.seat.tolist().index(seat) if seat in turns.seat else 0
            if ply < len(logged := self._log.moves[self._games[table]]):
                moves[row], is_taught[row] = logged[ply], True
        return moves, is_taught

    def _deal(self, tables: np.ndarray) -> np.ndarray:
        self._games[tables] = [next(self._order) for _ in tables]
        return self._log.seeds[self._games[tables]]
