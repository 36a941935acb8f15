"""Makes a batch of a registered Gymnasium task, or of environments that a program made."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import load_env_creator

from ...core.errors import SparringError, check_type, unknown
from ...core.protocols import Env
from ...core.user_code import import_module
from .batch import EitherApi, TaskBatch
from .interface import layers
from .vector import VectorAdapter

_Wrap = Callable[[gymnasium.Env], Any]
_WRAPPERS = "['minigrid.wrappers:ImgObsWrapper', ('FrameStackObservation', {'stack_size': 4})]"


def make_task(
    name: str,
    num_tables: int,
    pictures: bool,
    move_limit: int | None,
    /,
    wrappers: Any = (),
    **arguments: Any,
) -> Env:
    """`name` is an id, or "module:id" for a task that importing the module registers."""
    if move_limit:
        arguments["max_episode_steps"] = move_limit
    module, _, task = name.rpartition(":")
    modules, wraps = [import_module(module)] if module else [], _read_wrappers(wrappers)
    try:
        env = _make(f"gymnasium:{name}", _find(task), num_tables, pictures, wraps, arguments)
    except gymnasium.error.Error as error:
        raise SparringError(f"Gymnasium cannot make {name}: {error}") from None
    except TypeError as error:
        if not any(argument in str(error) for argument in arguments):
            raise
        raise SparringError(
            f"{name} refuses a game.NAME binding: {str(error).partition(' was raised')[0]}"
        ) from None
    env.code = [*env.code, *modules]
    return env


def batch_of(name: str, envs: Sequence[gymnasium.Env], move_limit: int | None) -> TaskBatch:
    read = map(EitherApi, envs)
    return TaskBatch(
        name, [gymnasium.wrappers.TimeLimit(env, move_limit) if move_limit else env for env in read]
    )


def _find(task: str) -> Any:
    versions = [
        each for each in gymnasium.registry.values() if task in (each.id, each.id.rpartition("-v")[0])
    ]
    if not versions:
        raise unknown("Gymnasium task", task, gymnasium.registry)
    return max(versions, key=lambda each: each.version or 0)


def _make(
    name: str, spec: Any, num_tables: int, pictures: bool, wraps: Sequence[_Wrap], arguments: dict[str, Any]
) -> Env:
    if pictures:
        entry = spec.entry_point or spec.vector_entry_point
        modes = getattr(load_env_creator(entry) if isinstance(entry, str) else entry, "metadata", {})
        only_text = "rgb_array" not in (modes := modes.get("render_modes", ["rgb_array"])) and "ansi" in modes
        if not (only_text or "rgb_array" in modes):
            raise SparringError(f'{spec.id} has neither an "rgb_array" nor an "ansi" render mode.')
        arguments = {**arguments, "render_mode": "ansi" if only_text else "rgb_array"}
    if wraps and not spec.entry_point:
        raise SparringError(f"{spec.id} has only a vector form, which game.wrappers cannot wrap.")
    # ale-py's batched form is another task than its id names: it shrinks the frames and clips the rewards.
    is_atari = str(spec.vector_entry_point).startswith("ale_py.")
    # A batched form costs several plain steps, however few its tables. Arguments may be meant for it alone.
    is_lone = num_tables == 1 and not arguments
    with contextlib.ExitStack() as on_failure:
        made = lambda env: on_failure.enter_context(contextlib.closing(env))  # noqa: E731
        if spec.vector_entry_point and not ((pictures or is_atari or is_lone or wraps) and spec.entry_point):
            env = VectorAdapter(
                name, made(gymnasium.make_vec(spec.id, num_tables, "vector_entry_point", **arguments))
            )
        else:
            env = TaskBatch(name, [made(_plain(spec, wraps, arguments)) for _ in range(num_tables)])
        on_failure.pop_all()
    return env


def _plain(spec: Any, wraps: Sequence[_Wrap], arguments: Mapping[str, Any]) -> gymnasium.Env:
    env = gymnasium.make(spec.id, **{"disable_env_checker": True, **arguments})  # It refuses loose outputs.
    if len(inward := layers(env)) > 1:  # Wrappers need today's API from what they wrap.
        inward[-2].env = EitherApi(inward[-1])
    else:
        env = EitherApi(env)
    for wrap in wraps:
        env = wrap(env)
    return env


def _read_wrappers(given: Any) -> list[_Wrap]:
    wraps = []
    check_type("game.wrappers", given, (str, list, tuple), _WRAPPERS)
    for each in [given] if isinstance(given, str) else given:
        name, arguments = each if isinstance(each, list | tuple) and len(each) == 2 else (each, {})
        if not (isinstance(name, str) and isinstance(arguments, Mapping)):
            raise SparringError(f"game.wrappers must be something like {_WRAPPERS}, not {given!r}.")
        module, _, attribute = name.replace(":", ".").strip().rpartition(".")
        home = import_module(module or "gymnasium.wrappers")
        if not callable(wrapper := getattr(home, attribute, None)):
            raise unknown(f"wrapper in {home.__name__}", attribute, dir(home))
        wraps.append(partial(_wrapped, name, partial(wrapper, **arguments)))
    return wraps


def _wrapped(name: str, wrap: _Wrap, env: gymnasium.Env) -> gymnasium.Env:
    try:
        return wrap(env)
    except (TypeError, ValueError, AssertionError) as error:
        raise SparringError(
            f"In game.wrappers, {name} refuses its task or its arguments: {error!r}"
        ) from None
