"""Carries a declared game's bot over to a changed game, by the labels of what its weights and inputs mean."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..core.protocols import Model, ValueModel
from ..core.records import Arrays, Output, Weights
from ..core.sampling import ILLEGAL
from ..core.specs import EncodingSpec

if TYPE_CHECKING:
    from ..core.sparse import SparseNetwork

Labels = Mapping[str, Sequence[str]]  # By input's name, and by the names below.
ACTIONS, MOVE_FEATURES, IDENTITIES = "(actions)", "(features of moves)", "(moves with weights)"
_ANY = "(any)"  # In a template: as many entries as it takes, which mean what they did.


def input_labels(spec: EncodingSpec) -> dict[str, list[str]]:
    assert spec.layout
    labels = {
        name: spec.layout.labels(name) or [f"{part.path[0]}[{at}]" for at in range(math.prod(part.shape))]
        for name, part in spec.observation.items()
        if part.layout != "moves"
    }
    return labels | {
        "critic_view": spec.layout.labels("critic_view"),
        ACTIONS: list(spec.layout.action_names),
    }


def carried_over(
    weights: Weights, then: Labels, old: EncodingSpec, fresh: Weights, now: Labels, new: EncodingSpec
) -> Weights | None:
    """None if the networks differ in more than the game. A new input starts with no effect."""
    if [each.ndim for each in weights] != [each.ndim for each in fresh]:
        return None
    templates = [
        pair for pair in zip(_templates(then, old), _templates(now, new), strict=False) if pair[0] != pair[1]
    ]
    matrices = [at for at, each in enumerate(weights) if each.ndim > 1]
    result = []
    for at, (stored, own) in enumerate(zip(weights, fresh, strict=True)):
        before = next(((weights[n].shape[-1], fresh[n].shape[-1]) for n in matrices[::-1] if n < at), None)
        after = next(((weights[n].shape[-2], fresh[n].shape[-2]) for n in matrices if n > at), None)
        places, carried = [], np.array(own)
        for axis, sizes in enumerate(zip(stored.shape, own.shape, strict=True)):
            is_hidden = sizes[0] == sizes[1] and sizes == (after if axis == own.ndim - 1 else before)
            is_kernel = axis < own.ndim - 2
            fitting = (
                []
                if is_hidden or is_kernel
                else [*filter(None, (_fitted(pair, sizes) for pair in templates))]
            )
            if not fitting and sizes[0] != sizes[1]:
                return None
            places.append(_places(*fitting[0]) if fitting else np.arange(sizes[0]))
            if axis == own.ndim - 2:
                carried[..., places[-1] < 0, :] = 0
        kept = [np.flatnonzero(each >= 0) for each in places]
        carried[np.ix_(*kept)] = np.asarray(stored)[
            np.ix_(*(each[own] for each, own in zip(places, kept, strict=True)))
        ]
        result.append(carried)
    return result


def _templates(labels: Labels, spec: EncodingSpec) -> Iterator[list[str]]:
    """What an axis of a network's weights may run over."""
    parts = {name: part for name, part in spec.observation.items() if part.layout != "moves"}
    yield [label for name in parts for label in labels[name]]
    yield from (list(labels.get(name, [])) for name in (MOVE_FEATURES, IDENTITIES, ACTIONS))
    yield [label for name, part in parts.items() for label in ([_ANY] if part.has_channels else labels[name])]
    yield [_ANY, *labels["critic_view"]]
    yield from (list(labels[name][: part.shape[2]]) for name, part in parts.items() if part.has_channels)


def _fitted(pair: tuple[list[str], list[str]], sizes: tuple[int, int]) -> list[list[str]] | None:
    rooms = {size - len(each) + each.count(_ANY) for each, size in zip(pair, sizes, strict=True)}
    if len(rooms) > 1 or (room := rooms.pop()) < 0 or any(each.count(_ANY) != (room > 0) for each in pair):
        return None
    filler = [f"{_ANY} {at}" for at in range(room)]
    return [[own for label in each for own in (filler if label == _ANY else [label])] for each in pair]


def _places(source: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """Where each wanted label is in the source, or -1."""
    places = {label: at for at, label in enumerate(source)}
    return np.array([places.get(label, -1) for label in wanted], int)


class Adapted:
    """A stored model in a changed game. It is shown what it knew, and makes a new move only if it must."""

    version = 0

    def __init__(self, model: Model, then: Labels, spec: EncodingSpec) -> None:
        self._model, self.spec, self.view = model, spec, model.view
        self.memory_size, self.gives_q_values = model.memory_size, model.gives_q_values
        now = input_labels(spec)
        self._parts = [name for name in spec.observation if name in now]
        entries = [label for name in self._parts for label in now[name]]
        self._entries = {name: _places(entries, then[name]) for name in model.spec.observation}
        self._old_actions, self._new_actions = (
            _places(now[ACTIONS], then[ACTIONS]),
            _places(then[ACTIONS], now[ACTIONS]),
        )

    def __call__(self, rows: Arrays) -> Output:
        mask = rows["legal_mask"]
        flat = np.concatenate(
            [*(rows[name].reshape(len(mask), -1) for name in self._parts), mask[:, :1] * 0], axis=1
        )
        inputs = {
            name: flat[:, self._entries[name]].astype(part.dtype).reshape(-1, *part.shape)
            for name, part in self._model.spec.observation.items()
        }
        known = mask[:, self._old_actions] & (self._old_actions >= 0)
        output = self._model(
            rows | inputs | {"legal_mask": np.ascontiguousarray(known | ~known.any(axis=1, keepdims=True))}
        )
        scores = np.where(self._new_actions < 0, ILLEGAL / 2, output.scores[:, self._new_actions])
        scores = np.where(known.any(axis=1, keepdims=True), scores, 0)
        return output._replace(
            scores=np.ascontiguousarray(np.where(mask, scores, ILLEGAL), np.float32), best=None
        )


class AdaptedValues:
    """A stored value network in a changed game. An entry that it did not know counts for nothing."""

    version = 0

    def __init__(self, model: ValueModel, then: Labels, spec: EncodingSpec) -> None:
        from ..core.stepper import Packing

        old, now, network = Packing(model.spec), input_labels(spec), model.sparse()
        places = _places(
            [label for name in old.parts for label in then[name]],
            [label for name in Packing(spec).parts for label in now[name]],
        )
        kept = [np.arange(*network.firsts[at : at + 2]) if at >= 0 else np.arange(0) for at in places]
        order, firsts = np.concatenate(kept), np.cumsum([0, *map(len, kept)])
        self.spec = spec
        self._network = network._replace(
            firsts=firsts, features=network.features[order], kernel=network.kernel[:, order]
        )

    def sparse(self) -> "SparseNetwork":
        return self._network
