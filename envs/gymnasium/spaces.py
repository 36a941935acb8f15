"""Gymnasium's spaces as Sparring's specs."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.actions import ActionSpec, Continuous, Discrete, MultiDiscrete
from ...core.errors import SparringError
from ...core.specs import MASK_KEY, MOST_CATEGORIES, ArraySpec, array_spec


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


def action_spec(space: spaces.Space) -> ActionSpec:
    if isinstance(space, spaces.Discrete):
        return Discrete(*(each[0] for each in _categories(space.n, space.start, "action")))
    if isinstance(space, spaces.MultiDiscrete):
        return MultiDiscrete(*_categories(space.nvec, space.start, "action"), space.shape)
    if isinstance(space, spaces.MultiBinary):
        return MultiDiscrete(
            *_categories(np.full(space.shape, 2), np.zeros(space.shape), "action"), space.shape
        )
    if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
        low, high = (
            tuple(float(x) if np.isfinite(x) else None for x in each.flat) for each in (space.low, space.high)
        )
        return Continuous(low, high, space.shape)
    raise SparringError(
        f"The action space {space} is not supported: "
        "use Discrete, MultiDiscrete, MultiBinary or a Box of floats."
    )


def _leaves(space: spaces.Space, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], spaces.Space]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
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
    where = f" (at {'/'.join(map(str, path))})" if path else ""
    raise SparringError(
        f"The observation space {type(space).__name__}{where} is not supported: "
        "use Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple."
    )


def _categories(counts: Any, starts: Any, role: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if (total := np.sum(counts, dtype=float)) > MOST_CATEGORIES:
        raise SparringError(
            f"The {role} space has {total:,.0f} categories; the limit is {MOST_CATEGORIES:,}."
        )
    return tuple(map(int, np.ravel(counts))), tuple(map(int, np.ravel(starts)))


def flat_mask(mask: Any, rows: int, action: ActionSpec, game: str) -> np.ndarray:
    """(rows, mask size) bool, from an array or from a tuple with one for each head."""
    parts = mask if isinstance(mask, tuple) else [mask]
    flat = np.concatenate([np.reshape(part, (rows, -1)) for part in parts], axis=1)
    if flat.shape[1] != action.mask_size:
        raise SparringError(
            f"{game} gives an action mask of {flat.shape[1]} entries, "
            f"but its action space has {action.mask_size} choices."
        )
    return flat != 0
