"""What passes between Sparring and a Gymnasium or PettingZoo environment.

Outputs are read where their meaning is plain. Otherwise a message names the part, the entry and the step.
"""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces

from ...core.action_form import Form
from ...core.actions import MultiDiscrete
from ...core.errors import SparringError, warn_once
from ...core.records import Arrays
from ...core.specs import MASK_KEY, EncodingSpec
from .spaces import action_spec, has_mask_key, observation_specs

Steps = Sequence[int] | np.ndarray  # For each row: how far its episode has come.


class Interface:
    """Of one agent. With `is_wrapped`, an observation is {"observation": ..., "action_mask": ...}."""

    def __init__(
        self,
        game: str,
        observed: Any,
        chosen: spaces.Space,
        metadata: Mapping[str, Any],
        is_wrapped: bool = False,
    ) -> None:
        self.game, self.mask_is_observed = game, has_mask_key(observed)
        self._root = ("observation",) * is_wrapped
        inner = observed["observation"] if is_wrapped else observed
        self.parts = observation_specs(inner, metadata.get("channels_first"))
        self.action, self._form = action_spec(chosen)
        self._ranges = {
            name: np.cumsum([part.starts, part.counts], axis=0).reshape(2, *part.shape)
            for name, part in self.parts.items()
            if part.counts
        }
        # The columns of a mask that are not levels of an amount.
        self._is_maskable = np.ones(self.action.mask_size, bool)
        if isinstance(self.action, MultiDiscrete):
            heads = [np.full(each.shape, not each.levels).ravel() for _, each in self._form.arrays()]
            self._is_maskable = np.concatenate(heads).repeat(self.action.counts)

    def encoding(self, masked: bool) -> EncodingSpec:
        is_rounded = bool(self._form.low) and np.dtype(self._form.kind).kind != "f"
        form = self._form if self._form.is_nested or is_rounded else None
        return EncodingSpec("default", 1, self.parts, self.action, masked, form=form)

    def batched_actions(self, moves: np.ndarray) -> Any:
        return self._form.nested(self.action.to_game(moves).reshape(len(moves), -1))

    def actions(self, moves: np.ndarray) -> Sequence[Any]:
        if not self._form.is_nested:
            return self.batched_actions(moves)
        return [self._form.nested(row) for row in self.action.to_game(moves)]

    def rows(self, observations: Sequence[Any], steps: Steps) -> Arrays:
        """From an observation for each row."""
        rows = {}
        for name, part in self.parts.items():
            path = self._root + part.path
            try:
                array = np.array([_at(each, path) for each in observations] if path else observations)
            except (LookupError, TypeError, ValueError):
                array = np.array(None)
            if array.shape != (len(observations), *part.shape) or array.dtype.kind not in "biuf":
                array = np.array([self._loose(name, *each) for each in zip(observations, steps, strict=True)])
            rows[name] = self._typed(name, array, steps)
        return rows

    def batched_rows(self, batch: Any, steps: Steps) -> Arrays:
        """From a vector environment's observation."""
        rows = {}
        for name, part in self.parts.items():
            array, shape = np.array(_at(batch, part.path)), (len(steps), *part.shape)
            if array.shape != shape and _squeezed(array.shape) != _squeezed(shape):
                raise self._broken(self._label(name), f"has the shape {array.shape}, not {shape}", max(steps))
            rows[name] = self._typed(name, array.reshape(shape), steps)
        return rows

    def mask(self, given: Any) -> np.ndarray:
        """(A,) bool, from an array, or from one for each head or each part of the action."""
        flat = np.concatenate(_mask_parts(given, self._form) or [[]]) != 0
        if len(flat) == len(self._is_maskable):
            return flat
        if len(flat) != (choices := self._is_maskable.sum()):
            raise SparringError(
                f"{self.game} gives an action mask of {len(flat)} entries, "
                f"but its action space has {choices} choices."
            )
        (mask := np.ones_like(self._is_maskable))[self._is_maskable] = flat
        return mask

    def late_mask(self) -> SparringError:
        return SparringError(f"{self.game} gives an action mask after a step, so reset must give it too.")

    def number(self, what: str, value: Any, step: int) -> float:
        """A reward or a flag."""
        if isinstance(value, float | int | np.number | np.bool_):
            return float(value)
        if (array := _numbers(value)) is None or array.size != 1:
            raise self._broken(what, f"is {value!r:.200}, not one number", step)
        return array.item()

    def _loose(self, name: str, observation: Any, step: int) -> np.ndarray:
        part, label = self.parts[name], self._label(name)
        try:
            value = _at(observation, self._root + part.path)
        except (LookupError, TypeError):
            raise self._broken(label, f"is missing from {observation!r:.200}", step) from None
        if (array := _numbers(value)) is None:
            raise self._broken(label, f"is {value!r:.200}, not numbers of the shape {part.shape}", step)
        if _squeezed(array.shape) != _squeezed(part.shape):
            raise self._broken(label, f"has the shape {array.shape}, but its space has {part.shape}", step)
        return array.reshape(part.shape)

    def _typed(self, name: str, given: np.ndarray, steps: Steps) -> np.ndarray:
        part, array = self.parts[name], given
        if given.dtype != part.dtype:
            with np.errstate(all="ignore"):
                array = given.astype(part.dtype)
            if array.dtype.kind != "f" and np.count_nonzero(is_lost := array != given):
                self._warn(name, given, is_lost, steps, f"which its space's {part.dtype} cannot hold")
        if part.counts:
            first, end = self._ranges[name]
            if np.count_nonzero(is_outside := (array < first) | (array >= end)):
                self._warn(
                    name, given, is_outside, steps, "outside its space. It is read as none of the categories"
                )
        return array

    def _warn(self, name: str, given: np.ndarray, is_bad: np.ndarray, steps: Steps, problem: str) -> None:
        row, *entry = np.argwhere(is_bad)[0].tolist()
        label = f"{self._label(name)}{entry or ''}"
        warn_once(
            (self.game, name),
            f"In {self.game}, at step {steps[row]}, {label} is {given[row, *entry]}, {problem}.",
        )

    def _label(self, name: str) -> str:
        return "observation" + "".join(f"[{key!r}]" for key in self.parts[name].path)

    def _broken(self, what: str, problem: str, step: int) -> SparringError:
        return SparringError(f"In {self.game}, at step {step}, {what} {problem}.")


def own_mask(env: Any, *, takes_agent: bool = False) -> Callable[[Any], Any] | None:
    """A function of the agent, if the environment or a wrapper has a mask as an attribute or a method."""
    for name in ("action_masks", MASK_KEY):
        for layer in layers(env):
            if inspect.getattr_static(layer, name, inspect) is inspect:
                continue
            if not callable(value := getattr(layer, name)):
                return lambda agent, layer=layer, name=name: getattr(layer, name)
            if not any(each.default is each.empty for each in _named_parameters(value)):
                return lambda agent, method=value: method()
            if takes_agent:
                return value
    return None


def warn_of_statistics(game: str, env: Any) -> None:
    for layer in layers(env):
        has_statistics = any(type(each).__name__ == "RunningMeanStd" for each in vars(layer).values())
        if has_statistics and getattr(layer, "update_running_mean", True):
            name = type(layer).__name__
            warn_once(
                (game, name),
                f"{game} is wrapped in {name}, whose statistics start anew in each copy of the task, and "
                "are not stored with the bot. Evaluations and apps would not see what training saw. Leave it "
                "out: the general configs normalise by themselves.",
            )


def layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and then the environment."""
    found = [env]
    while found[-1] is not getattr(env, "unwrapped", env):
        inner = [vars(found[-1])[name] for name in ("env", "aec_env") if name in vars(found[-1])]
        found.append(inner[0] if inner else env.unwrapped)
    return found


def _named_parameters(method: Any) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(method).parameters.values()
    except ValueError:  # Native code may have no signature.
        return []
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _at(value: Any, path: Sequence[Any]) -> Any:
    return reduce(operator.getitem, path, value)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [side for side in shape if side != 1]


def _numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value)
        return None if value is None or array.dtype.kind not in "biufO" else array.astype(float)
    except (TypeError, ValueError):
        return None


def _mask_parts(given: Any, form: Form | None) -> list[np.ndarray]:
    if isinstance(given, Mapping):
        parts = dict(zip(form.keys, form.parts, strict=True)) if form else {}
        return [each for key, part in parts.items() for each in _mask_parts(given.get(key), part)]
    if isinstance(given, list | tuple) and len(given) and not np.isscalar(given[0]):
        forms = form.parts if form and len(form.parts) == len(given) else [None] * len(given)
        return [each for mask, part in zip(given, forms, strict=True) for each in _mask_parts(mask, part)]
    return [] if given is None else [np.ravel(given)]
