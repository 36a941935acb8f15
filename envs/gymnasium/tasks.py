"""Makes a batch of a registered Gymnasium task, or of environments that a program made."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from ...core.errors import SparringError, unknown
from ...core.specs import MASK_KEY
from ...core.user_code import import_module
from ..info import InfoLog
from .vector import VectorAdapter


def make_task(
    name: str, num_tables: int, pictures: bool, move_limit: int | None, /, **arguments: Any
) -> VectorAdapter:
    """`name` is an id, or "module:id" for a task that importing the module registers."""
    if move_limit:
        arguments["max_episode_steps"] = move_limit
    info = InfoLog()
    try:
        vector = _make_vector(_find(name), num_tables, pictures, arguments, info)
    except gymnasium.error.Error as error:
        raise SparringError(f"Gymnasium cannot make {name}: {error}") from None
    except TypeError as error:
        if not any(argument in str(error) for argument in arguments):
            raise
        raise SparringError(
            f"{name} refuses a game.NAME binding: {str(error).partition(' was raised')[0]}"
        ) from None
    try:
        return VectorAdapter(f"gymnasium:{name}", vector, info=info)
    except BaseException:
        vector.close()
        raise


def batch_of(name: str, envs: Sequence[gymnasium.Env], move_limit: int | None) -> VectorAdapter:
    info = InfoLog()
    limited = [gymnasium.wrappers.TimeLimit(env, move_limit) if move_limit else env for env in envs]
    makers = [partial(_MaskInInfo, env, info) for env in limited]
    return VectorAdapter(
        name, SyncVectorEnv(makers, copy=False, autoreset_mode=AutoresetMode.DISABLED), info=info
    )


def _find(name: str) -> Any:
    module, _, task = name.rpartition(":")
    if module:
        import_module(module)
    versions = [
        each for each in gymnasium.registry.values() if task in (each.id, each.id.rpartition("-v")[0])
    ]
    if not versions:
        raise unknown("Gymnasium task", task, gymnasium.registry)
    return max(versions, key=lambda each: each.version or 0)


def _make_vector(
    spec: Any, num_tables: int, pictures: bool, arguments: dict[str, Any], info: InfoLog
) -> VectorEnv:
    if pictures:
        entry = spec.entry_point or spec.vector_entry_point
        modes = getattr(load_env_creator(entry) if isinstance(entry, str) else entry, "metadata", {})
        only_text = "rgb_array" not in (modes := modes.get("render_modes", ["rgb_array"])) and "ansi" in modes
        if not (only_text or "rgb_array" in modes):
            raise SparringError(f'{spec.id} has neither an "rgb_array" nor an "ansi" render mode.')
        arguments = {**arguments, "render_mode": "ansi" if only_text else "rgb_array"}
    # ale-py's batched form is another task than its id names: it shrinks the frames and clips the rewards.
    is_atari = str(spec.vector_entry_point).startswith("ale_py.")
    # A batched form costs several plain steps, however few its tables. Arguments may be meant for it alone.
    is_lone = num_tables == 1 and not arguments
    if spec.vector_entry_point and not ((pictures or is_atari or is_lone) and spec.entry_point):
        return gymnasium.make_vec(spec.id, num_tables, "vector_entry_point", **arguments)
    options = {"autoreset_mode": AutoresetMode.DISABLED, "copy": False}
    return gymnasium.make_vec(
        spec.id, num_tables, "sync", options, [partial(_MaskInInfo, log=info)], **arguments
    )


class _MaskInInfo(gymnasium.Wrapper):
    """Leaves only a flat mask in `info`, from there or from `action_masks()`. Merging infos is slow."""

    def __init__(self, env: gymnasium.Env, log: InfoLog) -> None:
        super().__init__(env)
        self._log = log
        self._method = env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:  # type: ignore[override]
        observation, info = self.env.reset(**options)
        return observation, self._mask(info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._log.add(info)
        return observation, reward, terminated, truncated, self._mask(info)

    def _mask(self, info: dict[str, Any]) -> dict[str, Any]:
        mask = self._method() if self._method else info.get(MASK_KEY)
        if mask is None:
            return {}
        return {MASK_KEY: np.hstack(mask) if isinstance(mask, list | tuple) else np.ravel(mask)}
