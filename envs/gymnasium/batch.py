"""Plain Gymnasium environments, one for each table, as an Env of one seat."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from ...core.errors import SparringError
from ...core.protocols import Env, Game, Policy
from ...core.records import Arrays, Outcome, Totals, Turns, View, take
from ...core.specs import MASK_KEY, EnvSpec
from ..info import InfoLog
from .interface import Interface, layers, own_mask, warn_of_statistics
from .vector import vector_seed


class TaskBatch(Env):
    """Gymnasium's own batch would stack the outputs before we could say what is wrong with one."""

    game: Game | None = None

    def __init__(self, name: str, envs: Sequence[gymnasium.Env]) -> None:
        self._envs, self.num_tables, first = envs, len(envs), envs[0]
        self.baselines: Mapping[str, Policy] = {}
        self.code = [type(layer) for layer in layers(first)]
        for space in ("observation_space", "action_space"):
            if not isinstance(getattr(first, space, None), gymnasium.Space):
                raise SparringError(f"{name} needs an {space} from gymnasium.spaces.")
        self._info = InfoLog()
        self._interface = Interface(name, first.observation_space, first.action_space, first.metadata)
        self._steps = [0] * len(envs)
        self.turns = Turns(np.arange(len(envs)), np.zeros(len(envs), np.int64))
        warn_of_statistics(name, first)
        starts = [env.reset(seed=table) for table, env in enumerate(envs)]  # Only a game shows its masks.
        self._own_masks = [own_mask(env) for env in envs]
        masked = self._given_mask(0, *starts[0]) is not None
        self.spec = EnvSpec(name, 1, (self._interface.encoding(masked),), match_tables=64)
        self._mask = np.ones((len(envs), self._interface.action.mask_size), bool) if masked else None
        self._start(starts)
        self._final_rows = {name: array.copy() for name, array in self._rows.items()}

    def reset(self, seeds: np.ndarray) -> None:
        self._start([env.reset(seed=vector_seed(seeds) + table) for table, env in enumerate(self._envs)])

    def observe(self, view: View, turns: Turns, *, final: bool = False) -> Arrays:
        return take(self._final_rows if final else self._rows, turns.table)

    def to_moves(self, view: View, turns: Turns, actions: np.ndarray) -> np.ndarray:
        return actions

    def step(self, moves: np.ndarray) -> Outcome:
        steps, number, observations, rewards = self._steps, self._interface.number, [], []
        over, cut = np.zeros((2, self.num_tables), bool)
        for table, (env, action) in enumerate(zip(self._envs, self._interface.actions(moves), strict=True)):
            observation, reward, terminated, truncated, info = env.step(action)
            steps[table] += 1
            rewards.append(number("the reward", reward, steps[table]))
            if info:
                self._info.add(info)
            if terminated is not False or truncated is not False:
                over[table] = number("terminated", terminated, steps[table])
                cut[table] = number("truncated", truncated, steps[table])
                if cut[table] and not over[table]:  # What a finished game shows is never used.
                    self._keep_final(table, observation, info)
                elif self._mask is None:
                    self._note_mask(table, observation, info)
                if over[table] or cut[table]:
                    (observation, info), steps[table] = env.reset(), 0
            self._note_mask(table, observation, info)
            observations.append(observation)
        self._show(observations)
        return Outcome(np.array(rewards, np.float32)[:, None], over, cut)

    def take_info(self) -> Totals:
        return self._info.take()

    def render(self) -> str | np.ndarray:
        frame: Any = self._envs[0].render() if self._envs[0].render_mode else None
        if frame is None:
            raise SparringError(f'{self.spec.name} has neither an "rgb_array" nor an "ansi" render mode.')
        return frame

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _start(self, starts: list[tuple[Any, Any]]) -> None:
        self._steps[:] = [0] * self.num_tables
        for table, (observation, info) in enumerate(starts):
            self._note_mask(table, observation, info)
        self._show([observation for observation, _ in starts])

    def _show(self, observations: list[Any]) -> None:
        self._rows = self._interface.rows(observations, self._steps)
        if self._mask is not None:
            self._rows["legal_mask"] = self._mask.copy()

    def _keep_final(self, table: int, observation: Any, info: Any) -> None:
        for name, row in self._interface.rows([observation], [self._steps[table]]).items():
            self._final_rows[name][table] = row[0]
        self._note_mask(table, observation, info)
        if self._mask is not None:
            self._final_rows["legal_mask"][table] = self._mask[table]

    def _note_mask(self, table: int, observation: Any, info: Any) -> None:
        """A mask holds until the next is given, or the episode ends."""
        given = self._given_mask(table, observation, info)
        if self._mask is None:
            if given is not None:
                raise self._interface.late_mask()
        elif given is not None or not self._steps[table]:
            self._mask[table] = True if given is None else self._interface.mask(given)

    def _given_mask(self, table: int, observation: Any, info: Any) -> Any:
        if self._interface.mask_is_observed and isinstance(observation, Mapping):
            return observation.get(MASK_KEY)
        own = self._own_masks[table]
        return own(None) if own else info.get(MASK_KEY) if info else None


class EitherApi(gymnasium.Wrapper):
    """Also reads old Gym's API: a `reset` with no seed or no info, and a `step` of four values."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        old: Any = self.env
        if seed is not None:
            taken = inspect.signature(old.reset).parameters.values()
            self._takes_seed = any(each.name == "seed" or each.kind == each.VAR_KEYWORD for each in taken)
            if not self._takes_seed:
                gymnasium.Env.reset(old.unwrapped, seed=seed)
                getattr(old, "seed", int)(seed)
        result = old.reset(seed=seed) if getattr(self, "_takes_seed", False) else old.reset()
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping | None)
        space = getattr(old, "observation_space", None)
        if has_info and isinstance(space, gymnasium.spaces.Tuple) and len(space) == 2:
            has_info = isinstance(result[0], tuple | list)  # Or its second part may be the dict.
        return (result[0], result[1] or {}) if has_info else (result, {})

    def step(self, action: Any) -> Any:
        result: Any = self.env.step(action)
        if (
            isinstance(result, tuple | list)
            and len(result) in (4, 5)
            and isinstance(result[-1], Mapping | None)
        ):
            if len(result) == 5:
                return result
            observation, reward, done, info = result
            is_cut = bool(done and info and info.get("TimeLimit.truncated"))
            return observation, reward, done and not is_cut, is_cut, info or {}
        raise SparringError(
            f"{type(self.unwrapped).__name__}.step() must give (observation, reward, terminated, truncated, "
            f"info), with a dict for info, not {result!r:.300}."
        )
