"""A Gymnasium vector environment as an Env of one seat, under any of its auto-reset modes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from ...core.errors import SparringError
from ...core.protocols import Env, Game, Policy
from ...core.records import Arrays, Outcome, Totals, Turns, View, take
from ...core.specs import MASK_KEY, EnvSpec
from ..info import InfoLog
from .interface import Interface, layers, warn_of_statistics


class VectorAdapter(Env):
    """In next-step mode, a table whose game has ended sits out the step that resets it."""

    game: Game | None = None

    def __init__(self, name: str, vector: VectorEnv, match_tables: int = 64) -> None:
        self._info, self._vector, self.num_tables = InfoLog(), vector, vector.num_envs
        self.baselines: Mapping[str, Policy] = {}
        wrapped = [vector, *getattr(vector.unwrapped, "envs", [])[:1]]
        self.code = [type(layer) for each in wrapped for layer in layers(each)]
        for each in wrapped:
            warn_of_statistics(name, each)
        self._mode = AutoresetMode(vector.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._interface = Interface(
            name, vector.single_observation_space, vector.single_action_space, vector.metadata
        )
        self._action, self._steps = self._interface.action, np.zeros(self.num_tables, int)
        observation, first = vector.reset(seed=0)  # Only a game in progress shows whether it has masks.
        masked = self._interface.mask_is_observed or MASK_KEY in first
        self.spec = EnvSpec(name, 1, (self._interface.encoding(masked),), match_tables)
        self._everyone = self.turns = Turns(np.arange(self.num_tables), np.zeros(self.num_tables, np.int64))
        self._mask = np.ones((self.num_tables, self._action.mask_size), bool) if masked else None
        self._rows = self._final_rows = self._read(observation, first)

    def reset(self, seeds: np.ndarray) -> None:
        self._steps[:] = 0
        self._rows = self._read(*self._vector.reset(seed=vector_seed(seeds)))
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

    def _step(self, moves: np.ndarray) -> tuple[Outcome, dict[str, Any]]:
        self._steps += 1
        if self.turns is not self._everyone:
            moves, given = self._action.zeros(self.num_tables), moves
            moves[self.turns.table] = given
        observation, reward, terminated, truncated, info = self._vector.step(
            self._interface.batched_actions(moves)
        )
        terminated, truncated = np.asarray(terminated, bool), np.asarray(truncated, bool)
        self._rows = self._final_rows = self._read(observation, info)
        self.turns = self._everyone
        if np.count_nonzero(ended := terminated | truncated):
            self._start_next_games(ended, truncated, info)
        return Outcome(np.array(reward, np.float32).reshape(self.num_tables, 1), terminated, truncated), info

    def _start_next_games(self, ended: np.ndarray, truncated: np.ndarray, info: dict[str, Any]) -> None:
        if self._mode == AutoresetMode.SAME_STEP and truncated.any():
            self._final_rows = {name: array.copy() for name, array in self._rows.items()}
            for table in np.flatnonzero(truncated).tolist():
                self._keep_final(table, info["final_obs"][table], info.get("final_info", {}))
        self._steps[ended] = -1 if self._mode == AutoresetMode.NEXT_STEP else 0
        if self._mode == AutoresetMode.NEXT_STEP:
            self.turns = self._everyone.take(np.flatnonzero(~ended))
        elif self._mode == AutoresetMode.DISABLED:
            self._rows = self._read(*self._vector.reset(options={"reset_mask": ended}))

    def _keep_final(self, table: int, observation: Any, infos: dict[str, Any]) -> None:
        for name, row in self._interface.rows([observation], self._steps[table:][:1]).items():
            self._final_rows[name][table] = row[0]
        if self._interface.mask_is_observed:
            self._final_rows["legal_mask"][table] = self._interface.mask(observation[MASK_KEY])
        elif self._mask is not None and MASK_KEY in infos:
            self._final_rows["legal_mask"][table] = self._interface.mask(_row(infos[MASK_KEY], table))

    def _read(self, observation: Any, info: dict[str, Any]) -> Arrays:
        rows = self._interface.batched_rows(observation, self._steps)
        if self._mask is not None:
            source = observation if self._interface.mask_is_observed else info
            if MASK_KEY in source:
                masks, is_given = source[MASK_KEY], source.get(f"_{MASK_KEY}", np.ones(self.num_tables, bool))
                if getattr(masks, "shape", None) == self._mask.shape:
                    self._mask[is_given] = masks[is_given] != 0
                else:
                    for table in np.flatnonzero(is_given).tolist():
                        self._mask[table] = self._interface.mask(_row(masks, table))
            rows["legal_mask"] = self._mask.copy()
        elif MASK_KEY in info:
            raise self._interface.late_mask()
        return rows


def vector_seed(seeds: np.ndarray) -> int:
    """A vector environment takes one seed, and derives each table's."""
    return int(seeds[0] >> np.uint64(34) ^ seeds[0] & np.uint64(2**30 - 1))


def _row(batch: Any, table: int) -> Any:
    if isinstance(batch, Mapping):
        return {key: _row(each, table) for key, each in batch.items()}
    return tuple(_row(each, table) for each in batch) if isinstance(batch, tuple) else batch[table]
