"""A Game whose states are Python objects, played one at a time."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any, Protocol, Self

import numpy as np

from ..core.actions import Discrete
from ..core.errors import SparringError, check_count
from ..core.protocols import Encoding, Game
from ..core.records import Arrays, Outcome
from ..core.specs import MOST_CATEGORIES, MOVE_FEATURES, ArraySpec, EncodingSpec, as_inputs

MOST_SEATS = 64


def checked_score_range(name: str, bounds: Any) -> tuple[float, float] | None:
    is_pair = isinstance(bounds, Sequence) and [isinstance(each, Real) for each in bounds] == [True] * 2
    if bounds is not None and not (is_pair and -math.inf < bounds[0] < bounds[1] < math.inf):
        raise SparringError(f"{name}.score_range must be the least and the most, as in (-1, 1).")
    return None if bounds is None else (bounds[0], bounds[1])


def most_legal_moves(name: str, given: Any, moves: int) -> int:
    """How many moves `move_features` may be asked of in one position."""
    check_count(f"{name}.most_legal_moves", 1 if given is None else given)
    return min(moves, given or 128)


class Position(Protocol):
    """One game in progress. Its moves are numbered from 0."""

    def mover(self) -> int: ...

    def legal_moves(self) -> Sequence[int]: ...

    def play(self, move: int) -> bool:
        """Returns whether the game is over."""
        ...

    def scores(self) -> Sequence[float]:
        """Each seat's points so far."""
        ...

    def observe(self, seat: int) -> Any: ...

    def critic_view(self, seat: int) -> Any: ...

    def move_name(self, move: int) -> str: ...

    def render(self) -> str | np.ndarray: ...

    def copy(self) -> Self: ...

    paid: Sequence[float]  # The part of the scores that has been given as rewards.
    drew: bool | None  # Whether its last move drew chance, if that is known.


class ObjectGame(Game):
    """A subclass sets a Game's attributes, gives the first two methods, and calls `describe`."""

    def position(self, seed: int) -> Position:
        raise NotImplementedError

    def observation_spec(self, shape: tuple[int, ...]) -> ArraySpec:
        """How to show what `observe` gives in this shape."""
        raise NotImplementedError

    def describe(
        self, num_moves: int, names: Sequence[str] | None, has_critic_view: bool, described_moves: int = 0
    ) -> None:
        """Reads the encoding's shapes off a sample. Up to `described_moves` legal moves have features."""
        if not 1 <= num_moves <= MOST_CATEGORIES:
            raise SparringError(
                f"{self.name} has {num_moves:,} moves: it needs from 1 to {MOST_CATEGORIES:,}."
            )
        self._num_moves, states = num_moves, self.start(np.zeros(1, np.uint64))
        seat = self.mover(states)
        part = self.observation_spec(self._numbers("observe", [states[0].observe(int(seat[0]))]).shape[1:])
        self._shape, parts, self._described = part.shape, {"fields": part}, None
        if described_moves:
            size = self._numbers("move_features", [states[0].move_features(states[0].legal_moves()[0])]).size
            parts[MOVE_FEATURES] = self._described = ArraySpec((described_moves, size), "float32", "moves")
        observation = as_inputs(parts)
        view = ArraySpec(self._critic_view(states, seat).shape[1:], "float32") if has_critic_view else None
        spec = EncodingSpec("default", 1, observation, Discrete(num_moves), True, view)
        self.encodings = [
            Encoding(
                spec,
                self._observe,
                self._critic_view if has_critic_view else None,
                action_names=names,
                legal=self._legal,
            )
        ]

    def start(self, seeds: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self.position, seeds.tolist()), object, len(seeds))

    def mover(self, states: np.ndarray) -> np.ndarray:
        seats = np.array([state.mover() for state in states.tolist()])
        if (
            seats.dtype.kind not in "iub"
            or seats.ndim > 1
            or seats.min() < 0
            or seats.max() >= self.num_seats
        ):
            raise SparringError(
                f"{self.name}: mover() must give a seat from 0 to {self.num_seats - 1}, "
                f"not {np.unique(seats.astype(str))[:8].tolist()}."
            )
        return seats.astype(np.int64)

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        positions = states.tolist()
        over = np.array([bool(each.play(move)) for each, move in zip(positions, moves.tolist(), strict=True)])
        scores = self._numbers("scores", [each.scores() for each in positions], np.float64)
        if scores.shape[1:] != (self.num_seats,):
            raise SparringError(
                f"{self.name}: scores() must have the shape {(self.num_seats,)}, one number for each seat, "
                f"not {scores.shape[1:]}."
            )
        reward = scores - np.array([each.paid for each in positions])
        for row in np.flatnonzero(reward.any(axis=1)).tolist():
            positions[row].paid = scores[row].tolist()
        drew = [each.drew for each in positions]
        return Outcome(
            reward.astype(np.float32),
            over,
            np.zeros_like(over),
            drew=None if None in drew else np.array(drew),
        )

    def move_name(self, state: Any, move: int) -> str:
        return state.move_name(int(move))

    def render(self, state: Any) -> str | np.ndarray:
        return state.render()

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        raise SparringError(
            f'A list of moves cannot say what the mover knows in {self.name}: send an "observation" and a '
            '"legal_mask". A player that searches or looks ahead cannot use those: for it, a plain class '
            "needs read_request(self, request)."
        )

    def _observe(self, states: np.ndarray, seats: np.ndarray) -> Arrays:
        positions = states.tolist()
        observations, mask = self._observations(positions, seats), self._legal(states)
        if observations.size == len(positions) * math.prod(self._shape):
            observations = observations.reshape(-1, *self._shape)
        parts = [
            observations,
            *([self._move_features(positions, mask, self._described)] if self._described else []),
        ]
        return dict(zip(self.encodings[0].spec.inputs, [*parts, mask], strict=True))

    def _observations(self, positions: list[Any], seats: np.ndarray) -> np.ndarray:
        seen = [each.observe(seat) for each, seat in zip(positions, seats.tolist(), strict=True)]
        return self._numbers("observe", seen)

    def _legal(self, states: np.ndarray) -> np.ndarray:
        legal = [each.legal_moves() for each in states.tolist()]
        mask = np.zeros((len(legal), self._num_moves), bool)
        mask[np.arange(len(legal)).repeat([*map(len, legal)]), np.fromiter(chain(*legal), int)] = True
        return mask

    def _move_features(self, positions: list[Any], mask: np.ndarray, spec: ArraySpec) -> np.ndarray:
        (row, move), features = np.nonzero(mask), spec.zeros(len(mask))
        rank = np.arange(len(row)) - np.searchsorted(row, row)
        if rank.max(initial=0) >= spec.shape[0]:
            raise SparringError(
                f"{self.name}: {rank.max() + 1} moves are legal, so raise `most_legal_moves` to that or more."
            )
        given = [
            positions[at].move_features(each) for at, each in zip(row.tolist(), move.tolist(), strict=True)
        ]
        numbers = self._numbers("move_features", given)
        if numbers.size != len(row) * spec.shape[1]:
            raise SparringError(f"{self.name}: move_features() must always give {spec.shape[1]} numbers.")
        features[row, rank] = numbers.reshape(len(row), spec.shape[1])
        return features

    def _critic_view(self, states: np.ndarray, seats: np.ndarray) -> np.ndarray:
        seen = [each.critic_view(seat) for each, seat in zip(states.tolist(), seats.tolist(), strict=True)]
        return self._numbers("critic_view", seen).reshape(len(seen), -1)

    def _numbers(self, method: str, results: list[Any], dtype: type = np.float32) -> np.ndarray:
        try:
            array = np.array(results)
        except ValueError:
            problem = next(filter(None, map(_raggedness, results)), None)
            problem = problem or "one position's is {} and another's {}".format(
                *dict.fromkeys(map(np.shape, results))
            )
            raise SparringError(
                f"{self.name}: {method}() must always give the same shape, but {problem}."
            ) from None
        if array.dtype.kind not in "biuf":
            wrong = next((each for each in results if np.array(each).dtype.kind not in "biuf"), results[0])
            raise SparringError(
                f"{self.name}: {method}() gives the wrong type: it must hold only numbers, "
                f"not {wrong!r:.200}."
            )
        return array.astype(dtype)


def _raggedness(value: Any, place: str = "") -> str | None:
    """The first entry of nested lists that is not like the one at the start of its list."""
    if not isinstance(value, list | tuple):
        return None
    for index, entry in enumerate(value):
        if problem := _raggedness(entry, f"{place}[{index}]"):
            return problem
        if np.shape(entry) != np.shape(value[0]):
            first, other = (
                f"a list of shape {shape}" if shape else "a single value"
                for shape in map(np.shape, (value[0], entry))
            )
            return f"it is ragged: its entry {place}[0] is {first}, and {place}[{index}] is {other}"
    return None
