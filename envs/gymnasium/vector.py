"""A Gymnasium vector environment as an Env of one seat, under any of its auto-reset modes."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from ...core.errors import SparringError
from ...core.protocols import Env, Game, Policy
from ...core.records import Arrays, Outcome, Totals, Turns, View, take
from ...core.specs import MASK_KEY, EncodingSpec, EnvSpec
from ..info import InfoLog
from .spaces import action_spec, flat_mask, has_mask_key, observation_specs


class VectorAdapter(Env):
    """In next-step mode, a table whose game has ended sits out the step that resets it."""

    game: Game | None = None

    def __init__(
        self, name: str, vector: VectorEnv, match_tables: int = 64, info: InfoLog | None = None
    ) -> None:
        """`info` is a log that the vector's tables write to themselves."""
        self._info = info or InfoLog()
        self.baselines: Mapping[str, Policy] = {}
        self.num_tables = vector.num_envs
        self._vector = vector
        self._mode = AutoresetMode(vector.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._parts = observation_specs(
            vector.single_observation_space, vector.metadata.get("channels_first")
        )
        self._action = action_spec(vector.single_action_space)
        self._action_dtype = vector.single_action_space.dtype
        self._mask_is_observed = has_mask_key(vector.single_observation_space)
        observation, first = vector.reset(seed=0)  # Only a game in progress shows whether it has masks.
        masked = self._mask_is_observed or MASK_KEY in first
        self.spec = EnvSpec(
            name, 1, (EncodingSpec("default", 1, self._parts, self._action, masked),), match_tables
        )
        self._everyone = self.turns = Turns(np.arange(self.num_tables), np.zeros(self.num_tables, np.int64))
        self._mask = np.ones((self.num_tables, self._action.mask_size), bool) if masked else None
        self._rows = self._final_rows = self._read(observation, first)

    def reset(self, seeds: np.ndarray) -> None:
        self._rows = self._read(*self._vector.reset(seed=self._seed(seeds)))
        self.turns = self._everyone

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        return take(self._final_rows if final else self._rows, turns.table)

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        outcome, info = self._step(moves)
        if info:
            self._info.add_batch(info)
        return outcome

    def take_info(self) -> Totals:
        return self._info.take()

    def render(self) -> str | np.ndarray:
        frames: Any = self._vector.render() if self._vector.render_mode else None
        if frames is None:
            raise SparringError(f'{self.spec.name} has neither an "rgb_array" nor an "ansi" render mode.')
        return frames[0]

    def close(self) -> None:
        self._vector.close()

    def _seed(self, seeds: np.ndarray) -> Any:
        """A vector environment takes one seed, and derives each table's."""
        return int(seeds[0] >> np.uint64(34) ^ seeds[0] & np.uint64(2**30 - 1))

    def _step(self, moves: np.ndarray) -> tuple[Outcome, dict[str, Any]]:
        if self.turns is not self._everyone:
            moves, given = self._action.zeros(self.num_tables), moves
            moves[self.turns.table] = given
        actions = self._action.to_game(moves).astype(self._action_dtype)
        observation, reward, terminated, truncated, info = self._vector.step(actions)
        self._rows = self._final_rows = self._read(observation, info)
        self.turns = self._everyone
        if np.count_nonzero(ended := terminated | truncated):
            self._start_next_games(ended, truncated, info)
        return Outcome(reward.astype(np.float32)[:, None], terminated, truncated), info

    def _start_next_games(self, ended: np.ndarray, truncated: np.ndarray, info: dict[str, Any]) -> None:
        if self._mode == AutoresetMode.NEXT_STEP:
            self.turns = self._everyone.take(np.flatnonzero(~ended))
        elif self._mode == AutoresetMode.DISABLED:
            self._rows = self._read(*self._vector.reset(options={"reset_mask": ended}))
        elif truncated.any():
            self._final_rows = {name: array.copy() for name, array in self._rows.items()}
            for table in np.flatnonzero(truncated):
                for name, spec in self._parts.items():
                    self._final_rows[name][table] = reduce(
                        operator.getitem, spec.path, info["final_obs"][table]
                    )
                if self._mask_is_observed:
                    self._final_rows["legal_mask"][table] = np.hstack(info["final_obs"][table][MASK_KEY])
                elif self._mask is not None and MASK_KEY in info.get("final_info", {}):
                    self._final_rows["legal_mask"][table] = np.hstack(info["final_info"][MASK_KEY][table])

    def _read(self, observation: Any, info: dict[str, Any]) -> Arrays:
        rows = {
            name: np.array(reduce(operator.getitem, spec.path, observation), spec.dtype)
            for name, spec in self._parts.items()
        }
        if self._mask is not None:
            source = observation if self._mask_is_observed else info
            if MASK_KEY in source:
                given = np.flatnonzero(source.get(f"_{MASK_KEY}", np.ones(self.num_tables, bool)))
                masks, name = source[MASK_KEY], self.spec.name
                if getattr(masks, "dtype", None) == np.object_:  # Gymnasium batches tuples and lists so.
                    masks = np.array([np.hstack(each) for each in masks[given]])
                    self._mask[given] = flat_mask(masks, len(given), self._action, name)
                else:
                    self._mask[given] = flat_mask(masks, self.num_tables, self._action, name)[given]
            rows["legal_mask"] = self._mask.copy()
        elif MASK_KEY in info:
            raise SparringError(
                f'{self.spec.name} gives info["{MASK_KEY}"] from step, so reset must give it too.'
            )
        return rows
