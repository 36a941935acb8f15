"""Answers `move` requests, and arrays of observations, with any player."""

import contextlib
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.actions import Discrete, Functions, MultiDiscrete
from ..core.errors import SparringError
from ..core.failures import users_failure
from ..core.protocols import Game, Policy, encoding_of
from ..core.records import Arrays, Decision, Rows, copied
from ..core.specs import MASK_KEY, ArraySpec, EncodingSpec
from .arrays import read_array, read_batch


class Question(NamedTuple):
    rows: Arrays  # One row.
    name: Callable[[np.ndarray], Any]  # Spells one action as the asker would.
    memory_key: str = "state"


class Bot:
    """A player that answers requests. `game` is None if it takes only observations."""

    def __init__(
        self, policy: Policy, spec: EncodingSpec, game: Game | None, seed: int | None = None
    ) -> None:
        self._policy, self._spec, self._game = policy, spec, game
        self._rng = np.random.default_rng(seed)
        self._searching = threading.Lock() if policy.view.game_state else contextlib.nullcontext()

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
            except RecursionError:
                errors[index] = {"error": "The request is nested too deeply."}
            except (Exception, SystemExit) as error:
                errors[index] = _failure(error)
        answers = iter(self._answer_each(questions) if questions else [])
        return [errors.get(index) or next(answers) for index in range(len(requests))]

    def predict(
        self, observation: Any, legal_mask: Any = None, state: Any = None
    ) -> tuple[Any, np.ndarray | None]:
        """(action, state) for one observation, or for many along a first axis, in the game's own form.

        An observation of several parts is a dict or tuple of arrays. A recurrent bot's `state` is None at a
        game's start, and then what it last returned. Other bots return None.
        """
        if self._policy.view.game_state:
            raise SparringError("This player needs a position, not an observation: ask it with move().")
        observation, legal_mask = self._unwrapped(observation, legal_mask)
        parts = {
            name: ("/".join(map(str, ("observation", *spec.path))), _follow(observation, spec.path), spec)
            for name, spec in self._spec.observation.items()
        }
        if self._spec.masked:
            joined = (
                np.concatenate(legal_mask, axis=-1) if _is_by_head(legal_mask, self._spec) else legal_mask
            )
            parts["legal_mask"] = "legal_mask", joined, self._spec.inputs["legal_mask"]
        elif legal_mask is not None and not np.all(legal_mask):
            raise SparringError('This bot learned a game without masks, so it cannot obey "legal_mask".')
        memory = ArraySpec((self._policy.memory_size,), "float32")
        if self._policy.memory_size and state is not None:
            parts["state"] = "state", state, memory
        arrays, count = read_batch(parts)
        rows = Rows(arrays)
        if self._policy.memory_size and state is None:
            rows.memory = memory.zeros(count or 1)
        if self._spec.masked and not self._spec.action.count_legal(rows.legal_mask).all():
            raise SparringError('"legal_mask" allows no action.')
        decision, which = self._policy.act(rows, self._rng), 0 if count is None else slice(None)
        actions, form = self._spec.action.to_game(decision.action), self._spec.form
        action = form.nested(actions.reshape(len(actions), -1)[which]) if form else actions[which]
        return action, None if decision.memory is None else decision.memory[which]

    def _unwrapped(self, observation: Any, mask: Any) -> tuple[Any, Any]:
        """An observation may hold its mask, as Gymnasium's and PettingZoo's do."""
        mask = _follow(observation, (MASK_KEY,)) if mask is None else mask
        if isinstance(observation, Mapping) and set(observation) == {"observation", MASK_KEY}:
            is_named = any(spec.path[:1] == ("observation",) for spec in self._spec.observation.values())
            observation = observation if is_named else observation["observation"]
        return observation, mask

    def _answer_each(self, questions: list[Question]) -> list[dict[str, Any]]:
        """If the rules raise in a search, the positions go one by one, so that none spoils another."""
        try:
            return self._answer(questions)
        except (Exception, SystemExit) as error:
            if len(questions) == 1:
                return [_failure(error)]
        return [self._answer_each([each])[0] for each in questions]

    def _read(self, request: Any) -> Question:
        if not isinstance(request, Mapping):
            raise SparringError("A request must be a JSON object.")
        if "observation" in request:
            question = self._read_observation(request)
        elif self._game is None:
            raise SparringError(
                'The request has no "observation". Any other form needs the game\'s rules: '
                "if they are in a file of yours, name it with --game."
            )
        else:
            question = self._read_position(self._game, request)
        if size := self._policy.memory_size:
            key = "memory" if isinstance(request.get("state"), Mapping) else "state"  # A game's own is there.
            spec, state = ArraySpec((size,), "float32"), request.get(key)
            question.rows["state"] = spec.zeros(1) if state is None else read_array(key, state, spec)
            return question._replace(memory_key=key)
        return question

    def _read_position(self, game: Game, request: Mapping[str, Any]) -> Question:
        states = game.read_request(request)
        encoding = encoding_of(game, self._spec.name)
        rows = encoding.observe(states, game.mover(states))
        if self._policy.view.game_state:
            # This may find that no deal fits.
            game.redeal(copied(states), game.mover(states), np.zeros(1, np.uint64))
            moves = request.get("moves")
            rows |= {
                "game_state": states,
                "line": self._rng.bit_generator.random_raw(1),  # No request continues another.
                "ply": np.array([len(moves) if isinstance(moves, list) else 0]),
                "seat": game.mover(states),
            }
        return Question(
            rows, lambda action: game.move_name(states[0], encoding.to_moves(states, action[None])[0])
        )

    def _read_observation(self, request: Mapping[str, Any]) -> Question:
        if self._policy.view.game_state:
            raise SparringError(
                "This player looks ahead with the rules, so it needs the game's own form of request (such as "
                'its "state" or its "moves"), not an observation.'
            )
        given = request.get("legal_mask", request.get(MASK_KEY))
        (observation, mask), action_spec, rows = (
            self._unwrapped(request["observation"], given),
            self._spec.action,
            {},
        )
        for name, spec in self._spec.inputs.items():
            if name == "legal_mask":
                rows[name] = read_array(name, mask, spec)
            else:
                label = "/".join(map(str, ("observation", *spec.path)))
                rows[name] = read_array(label, _follow(observation, spec.path), spec)
        if not self._spec.masked and mask is not None and not (isinstance(mask, list) and all(mask)):
            raise SparringError('This bot learned a game without masks, so it cannot obey "legal_mask".')
        if self._spec.masked and not action_spec.count_legal(rows["legal_mask"]).all():
            raise SparringError('"legal_mask" allows no action.')

        def spelt(action: np.ndarray) -> Any:
            own, form = action_spec.to_game(action[None])[0], self._spec.form
            return form.nested(own.ravel(), as_json=True) if form else own.tolist()

        return Question(rows, spelt)

    def _answer(self, questions: list[Question]) -> list[dict[str, Any]]:
        rows = Rows(
            {name: np.concatenate([each.rows[name] for each in questions]) for name in questions[0].rows}
        )
        if self._policy.view.game_state:
            rows.table = np.arange(len(questions))
        with self._searching:  # Its trees serve one call at a time.
            decision = self._policy.act(rows, self._rng)
        return [describe(self._spec, question, decision, row) for row, question in enumerate(questions)]


def describe(encoding: EncodingSpec, question: Question, decision: Decision, row: int) -> dict[str, Any]:
    """One row of a decision, as `move` answers it."""
    own = Decision._make(field[row] if isinstance(field, np.ndarray) else None for field in decision)
    action, spec = own.action, encoding.action
    legal, weights = encoding.legal_mask(question.rows)[0], own.probabilities
    answer = {"move": question.name(action)}
    if isinstance(spec, Functions):
        spec, legal = spec.flat, spec.flat_mask(legal[None])[0]
        is_random_players = weights is not None and len(weights) < len(legal)
        weights = legal if is_random_players else weights
    if isinstance(spec, Discrete):
        answer["probabilities"] = _by_name(question.name, action, legal, weights)
    elif isinstance(spec, MultiDiscrete):
        answer["probabilities"] = [
            _by_name(head.to_game, choice, legal[columns], None if weights is None else weights[columns])
            for choice, (head, columns) in zip(action, spec.heads, strict=True)
        ]
    if own.q_values is not None:
        answer["q_values"] = _values_by_name(question.name, spec, legal, own.q_values)
    if own.move_values is not None:
        tried = legal & ~np.isnan(own.move_values)
        answer["values"] = _values_by_name(question.name, spec, tried, own.move_values)
    if own.line is not None:
        answer["line"] = own.line
    if own.mean is not None and own.scale is not None:
        answer |= {"mean": own.mean.tolist(), "scale": own.scale.tolist()}
    answer["value"] = float(own.value) if own.value is not None and np.isfinite(own.value) else None
    return answer if own.memory is None else answer | {question.memory_key: own.memory.tolist()}


def _failure(error: BaseException) -> dict[str, Any]:
    """The answer to a request on which a user's code failed. Our own faults are raised."""
    if isinstance(error, SparringError):
        return {"error": error.message}
    if not (where := users_failure(error)):
        raise error
    logging.getLogger("sparring").warning("%s", where)  # A client should not see the user's files.
    return {"error": f"The rules or the player failed at this request: {error!r}"}


def _by_name(
    name: Callable[[Any], Any], chosen: Any, legal: np.ndarray, weights: np.ndarray | None
) -> dict[str, float]:
    """The legal choices' probabilities, the likeliest first. A player that gives no weights is certain."""
    shares = np.array(np.arange(len(legal)) == chosen if weights is None else weights, np.float64)
    shares /= shares.sum()
    return {
        str(name(each)): float(shares[each])
        for each in sorted(np.flatnonzero(legal), key=lambda each: -shares[each])
    }


def _values_by_name(name: Callable[[Any], Any], spec: Any, legal: np.ndarray, values: np.ndarray) -> Any:
    """The legal choices' values, the best first. For several heads, a list of such objects."""
    if isinstance(spec, MultiDiscrete):
        return [_values_by_name(head.to_game, head, legal[part], values[part]) for head, part in spec.heads]
    best_first = sorted(np.flatnonzero(legal), key=lambda each: -values[each])
    return {
        str(name(each)): float(values[each]) if np.isfinite(values[each]) else None for each in best_first
    }


def _is_by_head(mask: Any, spec: EncodingSpec) -> bool:
    """Gymnasium gives the mask of several heads as a tuple with an array for each."""
    return isinstance(spec.action, MultiDiscrete) and isinstance(mask, tuple) and np.ndim(mask[0]) > 0


def _follow(value: Any, path: Sequence[str | int]) -> Any:
    """The entry at a path through nested objects and lists, or None."""
    for key in path:
        if isinstance(value, Mapping):
            value = value.get(key, value.get(str(key)))
        else:
            value = value[key] if isinstance(value, list | tuple) and key in range(len(value)) else None  # type: ignore[index]
    return value
