"""Runs a value network in numba, one position at a time.

The first layer is kept as a sum for each seat, and only the entries that differ from the last position's
change it, as in NNUE (Nasu 2018). Shapes name E entries of an observation, F features, S seats, H units in
the first layer, G in the second, and V outputs.
"""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.np.numpy_support import carray

from .compiling import njit
from .dense import affine
from .files import DamagedError
from .pointers import fields, float32s, int64s, reader, record_of, uint8s, uint64s
from .stepper import Packing

LOW, SLOPE, LEAST, MOST = range(4)  # A feature is (entry - low) x slope, kept from least to most.
SQUASHED_REACH = 0.99  # A guess stays short of a certain result.


class Traits(NamedTuple):
    """What random games showed of a game, and a look-ahead needs to know."""

    are_rivals: bool  # Two seats, whose scores always have the same sum.
    is_bounded: bool  # All points come at the end, within `reach` of `centre`.
    centre: float
    reach: float  # If it is not bounded: the size of a typical value.
    stops_before_chance: bool  # Whether positions before a step of chance are valued.
    has_wide_chance: bool  # Whether draws hardly ever repeat.


class SparseNetwork(NamedTuple):
    """Values are centre + reach x output, by a tanh if they are bounded. Rivals share one output."""

    traits: Traits
    firsts: np.ndarray  # (E + 1,) int64: each entry's first feature
    features: np.ndarray  # (F, 4) float32
    kernel: np.ndarray  # (1 or S, F, H + V) float32, by the viewer. The last columns skip to the outputs.
    biases: np.ndarray  # (S, 2, H + V) float32, by the viewer and by whether chance is next
    second: np.ndarray  # (H + 1, G) float32, with the biases last. G may be 0.
    last: np.ndarray  # (V, G or H) float32

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez(stream, allow_pickle=False, **self._asdict() | {"traits": np.array(self.traits, float)})
        return stream.getvalue()

    @classmethod
    def read(cls, path: Path) -> "SparseNetwork":
        try:
            with np.load(path) as arrays:
                kinds, numbers = Traits.__annotations__.values(), arrays["traits"].tolist()
                traits = Traits._make(kind(each) for kind, each in zip(kinds, numbers, strict=True))
                return cls(traits, *(arrays[name] for name in cls._fields[1:]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise DamagedError(f"{path} is damaged: {error!r}.") from None

    def fits(self, packing: Packing, seats: int) -> bool:
        """Compiled code trusts these shapes."""
        if [each.ndim for each in self[1:]] != [1, 2, 3, 3, 2, 2]:
            return False
        (units, hidden), count = self.second.shape, len(self.features)
        outputs = 1 if self.traits.are_rivals else seats
        width, viewers = units - 1 + outputs, seats if len(self.kernel) > 1 else 1
        shapes = [(count, 4), (viewers, count, width), (seats, 2, width), (outputs, hidden or units - 1)]
        return (
            [each.shape for each in (self.features, self.kernel, self.biases, self.last)] == shapes
            and (seats == 2 or not self.traits.are_rivals)
            and self.firsts.shape == (packing.num_entries + 1,)
            and bool((np.diff(self.firsts, prepend=0, append=count) >= 0).all())
        )


EVALUATOR = fields(
    i8="firsts features kernel biases second last"  # The network's arrays,
    " seen changed steps sums units hidden places"  # and the evaluator's own.
    " seats size floats_start num_bytes viewer_stride num_units num_hidden num_outputs are_rivals is_bounded",
    f8="centre reach",
)
evaluator_at = reader(EVALUATOR)


class Evaluator:
    """A network with the room to run it, for one thread."""

    def __init__(self, network: SparseNetwork, packing: Packing, seats: int) -> None:
        if not network.fits(packing, seats):
            raise DamagedError("The bot's value network does not fit its game's observations.")
        (units, hidden), width, traits = network.second.shape, network.biases.shape[2], network.traits
        self._arrays = {
            name: np.ascontiguousarray(array, np.int64 if name == "firsts" else np.float32)
            for name, array in network._asdict().items()
            if name != "traits"
        }
        self._arrays |= {
            "seen": np.zeros((seats, packing.size), np.uint8),
            "changed": np.zeros(len(network.features) + 4, np.int64),
            "steps": np.zeros(len(network.features) + 4, np.float32),
            "sums": np.zeros((seats, width), np.float32),
            "units": np.zeros(width, np.float32),
            "hidden": np.zeros(hidden, np.float32),
            "places": np.zeros(units, np.int64),
        }
        self.record = record_of(
            EVALUATOR,
            **self._arrays,
            **{name: getattr(packing, name) for name in ("size", "floats_start", "num_bytes")},
            **{name: getattr(traits, name) for name in ("are_rivals", "is_bounded", "centre", "reach")},
            seats=seats,
            viewer_stride=network.kernel[0].size * (len(network.kernel) > 1),
            num_units=units - 1,
            num_hidden=hidden,
            num_outputs=len(network.last),
        )


@njit(cache=True, nogil=True)
def forget(evaluator: Any) -> None:
    """Rounding errors would pile up in the sums, and make an answer depend on those before it."""
    seen, sums = uint64s(evaluator.seen), float32s(evaluator.sums)
    for word in range(evaluator.seats * evaluator.size // 8):
        seen[word] = 0
    for unit in range(evaluator.seats * (evaluator.num_units + evaluator.num_outputs)):
        sums[unit] = 0


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def evaluate(evaluator: Any, observation: int, viewer: int, is_before_chance: int, values: Any) -> None:
    """Writes each seat's value. Those of rivals are less their centre, so that they sum to 0."""
    count, width = evaluator.num_units, evaluator.num_units + evaluator.num_outputs
    _bring_up_to_date(evaluator, observation, viewer, width)
    sums, units = float32s(evaluator.sums + 4 * viewer * width), float32s(evaluator.units)
    biases, features = float32s(evaluator.biases + 4 * (2 * viewer + is_before_chance) * width), units
    for unit in range(count):
        units[unit] = max(sums[unit] + biases[unit], np.float32(0))
    depth = count
    if evaluator.num_hidden:
        features, depth = float32s(evaluator.hidden), evaluator.num_hidden
        second, places = carray(float32s(evaluator.second), (count + 1) * depth), int64s(evaluator.places)
        affine(second, carray(units, count), carray(features, depth), carray(places, count))
        for unit in range(depth):
            features[unit] = max(features[unit], np.float32(0))
    for output in range(evaluator.num_outputs):
        weights = float32s(evaluator.last + 4 * output * depth)
        total = sums[count + output] + biases[count + output]
        for unit in range(depth):
            total += weights[unit] * features[unit]
        value = np.float64(total) if abs(total) < 1e30 else 0.0
        if evaluator.is_bounded:
            value = SQUASHED_REACH * (1 - 2 / (1 + np.exp(2 * value)))
        if evaluator.are_rivals:
            values[viewer], values[1 - viewer] = evaluator.reach * value, -evaluator.reach * value
        else:
            values[(viewer + output) % evaluator.seats] = evaluator.centre + evaluator.reach * value


@njit(cache=True, nogil=True, fastmath={"contract"})
def _bring_up_to_date(evaluator: Any, observation: int, viewer: int, width: int) -> None:
    """Adds the kernel's rows four at a time, since storing the sums is most of the work."""
    count, sums = _list_changes(evaluator, observation, viewer), float32s(evaluator.sums + 4 * viewer * width)
    changed, steps = int64s(evaluator.changed), float32s(evaluator.steps)
    kernel = evaluator.kernel + 4 * viewer * evaluator.viewer_stride
    for spare in range(count, count + 3):
        changed[spare], steps[spare] = changed[0], 0
    for at in range(0, count, 4):
        a, b = float32s(kernel + 4 * width * changed[at]), float32s(kernel + 4 * width * changed[at + 1])
        c, d = float32s(kernel + 4 * width * changed[at + 2]), float32s(kernel + 4 * width * changed[at + 3])
        xa, xb, xc, xd = steps[at], steps[at + 1], steps[at + 2], steps[at + 3]
        for unit in range(width):
            sums[unit] += xa * a[unit] + xb * b[unit] + xc * c[unit] + xd * d[unit]


@njit(cache=True, nogil=True)
def _list_changes(evaluator: Any, observation: int, viewer: int) -> Any:
    """Writes which features have changed since the viewer's last position, and by what steps."""
    seen, count = evaluator.seen + viewer * evaluator.size, np.int64(0)
    old, new = uint64s(seen), uint64s(observation)
    for word in range(evaluator.size // 8):
        differing = old[word] ^ new[word]
        if not differing:
            continue
        if 8 * word < evaluator.floats_start:
            while differing:
                byte = np.int64(trailing_zeros(differing)) >> 3  # type: ignore[call-arg]
                at, differing = 8 * word + byte, differing & ~(np.uint64(255) << np.uint64(8 * byte))
                before, after = np.float32(uint8s(seen)[at]), np.float32(uint8s(observation)[at])
                count = _list_features(evaluator, count, at, before, after)
        else:
            for at in range(2 * word, 2 * word + 2):
                was, now = float32s(seen)[at], float32s(observation)[at]
                if was != now:
                    entry = evaluator.num_bytes + at - evaluator.floats_start // 4
                    count = _list_features(evaluator, count, entry, was, now)
        old[word] = new[word]
    return count


@njit(cache=True, nogil=True, inline="always")
def _list_features(evaluator: Any, count: Any, entry: int, before: Any, after: Any) -> int:
    firsts = int64s(evaluator.firsts)
    for feature in range(firsts[entry], firsts[entry + 1]):
        own = float32s(evaluator.features + 16 * feature)
        step = min(max((after - own[LOW]) * own[SLOPE], own[LEAST]), own[MOST])
        step -= min(max((before - own[LOW]) * own[SLOPE], own[LEAST]), own[MOST])
        int64s(evaluator.changed)[count], float32s(evaluator.steps)[count] = feature, step
        count += step != 0
    return count
