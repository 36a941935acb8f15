"""Steppers for rules that run in Python: a batched Game's, and those of a game whose states are objects."""

from typing import Any, NamedTuple

import numpy as np

from ..core.protocols import Encoding, Game
from ..core.records import Arrays, copied
from ..core.stepper import CUT_SHORT, DREW, FORCING, MAY_HAVE_DRAWN, OVER, SHARE_SHIFT, PythonStepper, Stepper

_MOST_AT_ONCE = 256  # Children of one position that are made in one batch.
_INSIDE = 2**-20  # So far into a span of shares, rounding cannot reach the one before.


def stepper_of(game: Game, encoding: Encoding) -> Stepper:
    return game.stepper(encoding) or BatchStepper(game, encoding)


class _Batch(NamedTuple):
    states: np.ndarray  # (R,)
    statuses: list[int]
    scores: np.ndarray  # (R, S)
    packed: np.ndarray  # (R, bytes): what each mover sees
    masks: np.ndarray  # (R, A)


class _Node(NamedTuple):
    batch: _Batch
    row: int
    children: dict[tuple[int, int], tuple[_Batch, int]]  # By action and seed.


class BatchStepper(PythonStepper):
    """A batched call costs as much for one row as for many, so a position's children are made together."""

    def __init__(self, game: Game, encoding: Encoding) -> None:
        super().__init__(encoding.spec, game.num_seats)
        self._game, self._encoding, self._has_chance = game, encoding, game.has_chance()
        self._children: dict[Any, Any] = {}

    def load(self, states: np.ndarray) -> np.ndarray:
        batch = self._batch(states, np.zeros(len(states), int), np.zeros((len(states), self._game.num_seats)))
        return super().load([_Node(batch, row, {}) for row in range(len(states))])

    def root(self, node: _Node, argument: int, seed: int, child: int) -> int:
        self.scores[:] = 0
        self._children.clear()  # Those of the root before would only fill the memory.
        self._children = node.children
        return node.batch.statuses[node.row]

    def legal(self, node: _Node, argument: int, seed: int, child: int) -> int:
        actions = np.flatnonzero(node.batch.masks[node.row])
        self.listed[: len(actions)] = actions
        return len(actions)

    def play(self, node: _Node, action: int, seed: int, child: int) -> int:
        if (action, seed) not in node.children:
            self._expand(node, action, seed)
        batch, row = node.children[action, seed]
        self.held[child], self.scores[:] = _Node(batch, row, {}), batch.scores[row]
        return batch.statuses[row]

    def observe(self, node: _Node, seat: int, seed: int, child: int) -> int:
        self.observation[0] = node.batch.packed[node.row]
        return 0

    def _expand(self, node: _Node, action: int, seed: int) -> None:
        game, actions = self._game, np.flatnonzero(node.batch.masks[node.row]).astype(np.int32)
        if len(actions) > _MOST_AT_ONCE:
            node.children.clear()
            actions = np.array([action], np.int32)
        states = copied(node.batch.states[node.row : node.row + 1].repeat(len(actions), axis=0))
        if seed:
            game.redeal(states, game.mover(states), np.full(len(states), seed, np.uint64))
        outcome = game.play(states, self._encoding.to_moves(states, actions))
        flags = np.where(outcome.terminated, OVER, CUT_SHORT * outcome.truncated)
        if self._has_chance:
            flags |= MAY_HAVE_DRAWN if outcome.drew is None else DREW * outcome.drew
        batch = self._batch(states, flags, node.batch.scores[node.row] + outcome.reward)
        node.children.update({(each, seed): (batch, row) for row, each in enumerate(actions.tolist())})

    def _batch(self, states: np.ndarray, flags: np.ndarray, scores: np.ndarray) -> _Batch:
        live, spec = np.flatnonzero(flags & OVER == 0), self._encoding.spec
        packed = np.zeros((len(states), self.packing.size), np.uint8)
        masks = np.zeros((len(states), spec.action.mask_size), bool)
        if len(live):
            seats = self._game.mover(states[live])
            rows: Arrays = self._encoding.observe(states[live], seats)
            packed[live], masks[live] = self.packing.packed(rows), spec.legal_mask(rows)
            flags[live] |= seats
        return _Batch(states, flags.tolist(), scores, packed, masks)


class ObjectStepper(PythonStepper):
    """Of an `ObjectGame`. Its positions have `is_forcing(move)` if it `has_forcing`, and `redrawn(seed)` if
    their `drew` is known. Such a copy may have `probability()`, of what it has drawn since.
    """

    def __init__(self, game: Game, encoding: Encoding, has_forcing: bool = False) -> None:
        super().__init__(encoding.spec, game.num_seats)
        self._game, self._has_chance, self.has_forcing = game, game.has_chance(), has_forcing
        self._entries = self.observation[0].view(np.float32)[: self.packing.num_entries]
        self._outcomes: dict[int, list[tuple[Any, bool]]] = {}  # By a position's id: those still to be drawn.

    def root(self, position: Any, argument: int, seed: int, child: int) -> int:
        self.scores[:] = position.paid
        self._outcomes.clear()
        return int(position.mover())

    def legal(self, position: Any, argument: int, seed: int, child: int) -> int:
        moves = list(dict.fromkeys(position.legal_moves()))
        if self.has_forcing:
            moves = [move + FORCING * bool(position.is_forcing(move)) for move in moves]
        self.listed[: len(moves)] = moves
        return len(moves)

    def play(self, position: Any, action: int, seed: int, child: int) -> int:
        is_watched = position.drew is not None
        self.held[child] = twin = position.redrawn(seed) if is_watched else position.copy()
        if seed and not is_watched:
            self._game.redeal(np.array([twin]), np.array([position.mover()]), np.array([seed], np.uint64))
        return self._status(twin, twin.play(action))

    def outcomes(self, position: Any, action: int, most: int, child: int) -> int:
        """Each outcome has a span of the shares that a seed can hold, as wide as it is likely."""
        if position.drew is None or not hasattr(position, "probability"):
            return 0
        outcomes, start = [], _INSIDE
        while start < 1:
            twin = position.redrawn(int(start * 2**32) << SHARE_SHIFT | 1)
            outcomes.append((twin, twin.play(action)))
            if (probability := twin.probability()) * most < 1:
                return 0
            self.chances[len(outcomes) - 1], start = probability, start + probability
        self._outcomes[id(position)] = outcomes
        return len(outcomes)

    def draw(self, position: Any, outcome: int, seed: int, child: int) -> int:
        outcomes = self._outcomes[id(position)]
        if outcome == len(outcomes) - 1:
            del self._outcomes[id(position)]
        self.held[child], is_over = outcomes[outcome]
        return self._status(self.held[child], is_over)

    def observe(self, position: Any, seat: int, seed: int, child: int) -> int:
        self._entries[:] = np.array(position.observe(seat), np.float32).ravel()
        return 0

    def _status(self, twin: Any, is_over: bool) -> int:
        status = OVER if is_over else int(twin.mover())
        if not (status == OVER or 0 <= status < len(self.scores)):
            self._game.mover(np.array([twin]))  # It says what is wrong.
        self.scores[:] = twin.scores()
        if self._has_chance:
            status |= MAY_HAVE_DRAWN if twin.drew is None else DREW * twin.drew
        return status
