"""Gymnasium's spaces as Sparring's specs."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.action_form import DICT, TUPLE, Form
from ...core.actions import ActionSpec, Continuous, Discrete, MultiDiscrete
from ...core.errors import SparringError
from ...core.specs import MASK_KEY, MOST_CATEGORIES, ArraySpec, array_spec

_MOST_CHOICES = 256  # An integer Box with more values for an entry holds amounts, which are rounded.
_LEVELS = 21  # Of each amount, in an action that has choices too.
_SUPPORTED = "use Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple."


def has_mask_key(space: spaces.Space) -> bool:
    return isinstance(space, spaces.Dict) and MASK_KEY in space.spaces


def observation_specs(space: spaces.Space, channels_first: object = None) -> dict[str, ArraySpec]:
    """A spec for each part, by its input's name. A mask is no part: it must never be scaled or normalised."""
    specs = {}
    for path, leaf in _leaves(space, ()):
        if path[:1] != (MASK_KEY,):
            name = re.sub(r"[^a-z0-9_]", "_", "_".join(["observation", *map(str, path)]).lower())
            while name in specs:
                name += "_"
            specs[name] = dataclasses.replace(_leaf_spec(leaf, path, channels_first), path=path)
    if not specs:
        raise SparringError(f"The observation space {space} holds nothing to observe.")
    return specs


def action_spec(space: spaces.Space) -> tuple[ActionSpec, Form]:
    """What a policy chooses, and how that becomes an action of the space."""
    leaves = dict(_leaves(space, ()))
    if not leaves:
        raise SparringError(f"The action space {space} holds nothing to choose.")
    choices = {path: _choices(leaf, path) for path, leaf in leaves.items()}
    form = _form(space, (), _LEVELS * any(choices.values()))
    arrays = dict(form.arrays())
    shape = (sum(int(np.prod(each.shape)) for each in arrays.values()),) if form.is_nested else form.shape
    if not any(choices.values()):
        low, high = (sum((getattr(each, end) for each in arrays.values()), ()) for end in ("low", "high"))
        return Continuous(low, high, shape), form
    heads = [
        choices[path] or ([_LEVELS] * len(each.low), [0] * len(each.low)) for path, each in arrays.items()
    ]
    counts, starts = _categories(
        np.hstack([n for n, _ in heads]), np.hstack([at for _, at in heads]), "action"
    )
    is_one = isinstance(space, spaces.Discrete)
    return Discrete(counts[0], starts[0]) if is_one else MultiDiscrete(counts, starts, shape), form


def _choices(space: spaces.Space, path: tuple[Any, ...]) -> tuple[Any, Any] | None:
    """Each entry's number of values and its first, or None for amounts."""
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec), np.ravel(space.start)
    if isinstance(space, spaces.MultiBinary):
        return np.full(space.shape, 2).ravel(), np.zeros(space.shape, int).ravel()
    if not isinstance(space, spaces.Box):
        raise SparringError(
            f"The action space {type(space).__name__}{_at(path)} is not supported: {_SUPPORTED}"
        )
    if space.low.dtype.kind == "f":
        return None
    counts = space.high.astype(float).ravel() - space.low.ravel() + 1
    return (counts, space.low.ravel()) if counts.max() <= _MOST_CHOICES else None


def _form(space: Any, path: tuple[Any, ...], levels: int) -> Form:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = {key: _form(part, (*path, key), levels) for key, part in _children(space)}
        return Form(DICT if isinstance(space, spaces.Dict) else TUPLE, tuple(parts), tuple(parts.values()))
    if _choices(space, path):
        return Form(space.dtype.name, shape=space.shape)
    if levels and not space.is_bounded():
        raise SparringError(
            f"The action's Box{_at(path)} needs finite bounds, since the action has choices too."
        )
    low, high = (
        tuple(
            float(bound) if is_bound else None
            for bound, is_bound in zip(ends.flat, bounded.flat, strict=True)
        )
        for ends, bounded in [(space.low, space.bounded_below), (space.high, space.bounded_above)]
    )
    return Form(space.dtype.name, shape=space.shape, low=low, high=high, levels=levels)


def _children(space: spaces.Dict | spaces.Tuple) -> list[tuple[Any, spaces.Space]]:
    return list(space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces))


def _leaves(space: spaces.Space, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], spaces.Space]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in _children(space):
            yield from _leaves(part, (*path, key))
    else:
        yield path, space


def _leaf_spec(space: spaces.Space, path: tuple[Any, ...], channels_first: object) -> ArraySpec:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        counts, starts = _categories(sizes, space.start, "observation")
        return ArraySpec(np.shape(sizes), "int32", counts=counts, starts=starts)
    if isinstance(space, spaces.MultiBinary):
        return ArraySpec(space.shape, "uint8", binary=True)
    if isinstance(space, spaces.Box):
        if space.dtype != np.uint8:
            return array_spec(space.shape, "float32", channels_first)
        return array_spec(space.shape, "uint8", channels_first, float(max(space.high.max(), 1)))
    raise SparringError(
        f"The observation space {type(space).__name__}{_at(path)} is not supported: {_SUPPORTED} "
        "A wrapper can leave a part out: see game.wrappers."
    )


def _at(path: tuple[Any, ...]) -> str:
    return f" (at {'/'.join(map(str, path))})" if path else ""


def _categories(counts: Any, starts: Any, role: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if (total := np.sum(counts, dtype=float)) > MOST_CATEGORIES:
        raise SparringError(
            f"The {role} space has {total:,.0f} categories; the limit is {MOST_CATEGORIES:,}."
        )
    return tuple(map(int, np.ravel(counts))), tuple(map(int, np.ravel(starts)))
