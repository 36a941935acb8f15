"""Answers `move` requests with any player."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import SparringError
from ..core.protocols import Game, Policy
from ..core.records import Decision, Rows
from ..core.specs import ArraySpec, EncodingSpec


class _Question(NamedTuple):
    rows: Rows  # One row.
    name: Callable[[int], Any]  # Spells an action as the asker would.


class Bot:
    """A player that answers requests. `game` is None if it takes only observations."""

    def __init__(
        self, policy: Policy, spec: EncodingSpec, game: Game | None, seed: int | None = None
    ) -> None:
        self._policy, self._spec, self._game = policy, spec, game
        self._rng = np.random.default_rng(seed)

    def move(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """{"move", "probabilities", "value"} for one request. An impossible one raises `SparringError`."""
        return self._answer([self._read(request)])[0]

    def moves(self, requests: Sequence[Any]) -> list[dict[str, Any]]:
        """Answers many requests in order with one network call. An impossible one gets {"error": ...}."""
        questions, errors = [], {}
        for index, request in enumerate(requests):
            try:
                questions.append(self._read(request))
            except SparringError as error:
                errors[index] = {"error": error.message}
        answers = iter(self._answer(questions) if questions else [])
        return [errors.get(index) or next(answers) for index in range(len(requests))]

    def _read(self, request: Any) -> _Question:
        if not isinstance(request, Mapping):
            raise SparringError("A request must be a JSON object.")
        if "observation" in request or self._game is None:
            return self._read_observation(request)
        game, states = self._game, self._game.read_request(request)
        encoding = next(each for each in game.encodings if each.spec.name == self._spec.name)
        rows = encoding.observe(states, game.mover(states))
        if self._policy.view.game_state:
            rows["game_state"] = states
        return _Question(
            rows, lambda action: game.move_name(states[0], encoding.to_moves(states, np.array([action]))[0])
        )

    def _read_observation(self, request: Mapping[str, Any]) -> _Question:
        if self._policy.view.game_state:
            raise SparringError("This player needs the game's own form of request, not an observation.")
        rows = {name: _read_array(name, request.get(name), spec) for name, spec in self._spec.inputs.items()}
        if self._spec.masked and not rows["legal_mask"].any():
            raise SparringError('"legal_mask" allows no action.')
        return _Question(rows, int)

    def _answer(self, questions: list[_Question]) -> list[dict[str, Any]]:
        rows = {name: np.concatenate([each.rows[name] for each in questions]) for name in questions[0].rows}
        decision = self._policy.act(rows, self._rng)
        return [self._describe(question, decision, row) for row, question in enumerate(questions)]

    def _describe(self, question: _Question, decision: Decision, row: int) -> dict[str, Any]:
        action = int(decision.action[row])
        if "probabilities" in decision.extras:
            weights = decision.extras["probabilities"][row].astype(np.float64)
        else:
            weights = np.arange(self._spec.action.count) == action
        legal = np.flatnonzero(question.rows["legal_mask"][0]) if self._spec.masked else range(len(weights))
        probabilities = weights / weights.sum()
        value = float(decision.extras["value"][row]) if "value" in decision.extras else np.nan
        return {
            "move": question.name(action),
            "probabilities": {
                str(question.name(each)): float(probabilities[each])
                for each in sorted(legal, key=lambda each: -probabilities[each])
            },
            "value": value if np.isfinite(value) else None,
        }


def _read_array(name: str, value: Any, spec: ArraySpec) -> np.ndarray:
    """A request's field as an array of one row."""
    if value is None:
        raise SparringError(f'The request has no "{name}".')
    try:
        given = np.asarray(value)
    except ValueError:
        given = None
    if given is None or given.dtype.kind not in "biuf":
        raise SparringError(f'"{name}" must be an array of numbers, of shape {list(spec.shape)}.')
    if given.shape != spec.shape:
        raise SparringError(f'"{name}" must have shape {list(spec.shape)}, not {list(given.shape)}.')
    with np.errstate(all="ignore"):
        array = given.astype(spec.dtype)
    if not (np.isfinite(array) if array.dtype.kind == "f" else array == given).all():
        raise SparringError(f'"{name}" holds a value that is not a finite {spec.dtype}.')
    return array[None]
