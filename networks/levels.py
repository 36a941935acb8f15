"""Chooses the features of each entry of an observation, from the values that it was seen to take.

A network learns little from a raw count. So an entry with several values is spelt in levels, which fill up
one after the other as it grows.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ..core.sparse import LEAST, LOW, MOST, SLOPE
from ..core.stepper import Packing

_MOST_LEVELS = 12  # Among the values that were seen.
_DOUBLINGS = 7  # Good play reaches counts that random play never does.
_MOST_FEATURES = 8192
_LEAST_RUN, _RAMPS = 12, 8
_MEAN_SAMPLES = 2048


class Features(NamedTuple):
    """F features, in the order of their E entries."""

    entries: np.ndarray  # (F,) int
    terms: np.ndarray  # (F, 4) float32, as `SparseNetwork.features`
    # (F,) int: those of one group are the same level of one channel of a picture. -1: it is in no picture.
    groups: np.ndarray
    ramps: np.ndarray  # (F, K) float32: how much of each of K further weights it shares
    means: np.ndarray  # (F,) float32, over the samples


def features_of(packing: Packing, samples: np.ndarray) -> Features:
    """From (R, E) samples. A picture's cells are all spelt alike."""
    features = _features(packing, samples, True)
    is_too_wide = len(features.entries) > max(_MOST_FEATURES, packing.num_entries)
    return _features(packing, samples, False) if is_too_wide else features


def _features(packing: Packing, samples: np.ndarray, with_levels: bool) -> Features:
    rows, first, groups = [], 0, itertools.count()
    for part in packing.parts.values():
        entries = first + np.arange(math.prod(part.shape))
        first, is_picture = first + len(entries), part.has_channels
        kinds = entries[:, None]  # Each row's entries are spelt alike.
        if is_picture:
            axis = -3 if part.layout == "channels_first" else -1
            kinds = np.moveaxis(entries.reshape(part.shape), axis, 0).reshape(part.shape[axis], -1)
        for alike in kinds:
            terms = [(0, 1 / part.divisor, -np.inf, np.inf)]
            if not (part.binary or part.is_scaled or part.divisor != 1):
                terms = _terms(np.unique(samples[:, alike]), with_levels)
            for term in terms:
                group = next(groups) if is_picture else -1
                rows += [(entry, group, *term) for entry in alike.tolist()]
    table = np.array(sorted(rows, key=lambda row: row[0]))
    ramps = _ramps(samples)[table[:, 0].astype(int)].astype(np.float32)
    entries, terms = table[:, 0].astype(int), table[:, 2:].astype(np.float32)
    levels = (np.nan_to_num(samples[:_MEAN_SAMPLES, entries], posinf=0, neginf=0) - terms[:, LOW]) * terms[
        :, SLOPE
    ]
    means = levels.clip(terms[:, LEAST], terms[:, MOST]).mean(axis=0)
    return Features(entries, terms, table[:, 1].astype(int), ramps, means)


def _ramps(flags: np.ndarray) -> np.ndarray:
    """(E, K) ramps along each long run of entries of which (R, E) samples always set just one.

    Such a run most often spells a count. By the ramps, what is learned of one value reaches its neighbours.
    """
    totals, is_seen = np.cumsum(flags, axis=1), np.asarray(flags.any(axis=0))
    is_after_run = np.append(True, (totals == totals[:1]).all(axis=0)[:-1])
    starts, columns = np.flatnonzero(is_after_run & is_seen), [np.zeros((flags.shape[1], 0))]
    for first, end in itertools.pairwise([*starts, flags.shape[1]]):
        own = flags[:, first:end]
        if is_seen[first:end].sum() >= _LEAST_RUN and (own.sum(axis=1) == 1).all() and own.max() == 1:
            columns.append(ramps := np.zeros((flags.shape[1], _RAMPS)))
            ramps[first:end] = np.clip(np.linspace(0, _RAMPS, end - first)[:, None] - np.arange(_RAMPS), 0, 1)
    return np.hstack(columns)


def _terms(values: np.ndarray, with_levels: bool) -> list[tuple[float, ...]]:
    """Each is 0 for an entry of 0. Levels go up from there, and down."""
    values = values[np.isfinite(values) & (np.abs(values) > 1e-9)].astype(float)
    if len(values) < 2 or not with_levels:
        return [(0, 1 / (np.abs(values).max(initial=0) or 1), -np.inf, np.inf)]
    terms = []
    for sign in (1, -1):
        knots = np.sort(sign * values[sign * values > 0])
        if len(knots) > _MOST_LEVELS:
            knots = knots[np.linspace(0, len(knots) - 1, _MOST_LEVELS).round().astype(int)]
        if len(knots) > 4:
            knots = np.append(knots, knots[-1] * 2.0 ** np.arange(1, _DOUBLINGS + 1))
        pairs = itertools.pairwise([0, *knots.tolist()])
        terms += [(sign * low, sign / (high - low), 0, 1 if high < knots[-1] else 4) for low, high in pairs]
    return terms
