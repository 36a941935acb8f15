"""Snake as a Game: its encodings, requests, picture and baseline."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...core.actions import Discrete
from ...core.compiling import njit
from ...core.errors import SparringError, check_count
from ...core.protocols import Encoding, Game, Policy
from ...core.records import Outcome
from ...core.specs import ArraySpec, EncodingSpec
from ..scripted import Scripted
from . import encodings, rules
from .rules import WALL, neighbour, stays_for

MOST_SIZE = 128
_COLOURS = np.array([(24, 28, 36), (236, 240, 160), (232, 84, 72), (88, 176, 104)], np.uint8)


class Snake(Game):
    """A game is cut after `patience` steps without fruit; by default, as many as the board has cells."""

    name = "snake"
    hidden_information = False
    num_seats = 1

    def __init__(self, size: int = 10, patience: int | None = None) -> None:
        check_count("game.size", size, low=2, high=MOST_SIZE)
        self._size, self._patience = size, size * size if patience is None else patience
        check_count("game.patience", self._patience, high=MOST_SIZE**2)
        plane = ArraySpec((size, size, 1), "uint8", "channels_last")
        head_view = ArraySpec((encodings.HEAD_VIEW_SIZE,), "float32")
        self.encodings: Sequence[Encoding] = [
            Encoding(
                EncodingSpec("plane", 1, {"observation": plane}, Discrete(4)),
                lambda states, seats: {"observation": encodings.planes(states, size)},
                action_names=rules.MOVES,
            ),
            Encoding(
                EncodingSpec("head_view", 1, {"observation": head_view}, Discrete(3)),
                lambda states, seats: {"observation": encodings.head_views(states)},
                to_moves=lambda states, turns: encodings.MOVE_OF_TURN[states["heading"], turns],
                action_names=encodings.TURNS,
            ),
        ]
        self.baselines: Mapping[str, Policy] = {
            "greedy": Scripted("plane", lambda rows: _toward_fruit(rows["game_state"]))
        }

    def has_chance(self) -> bool:
        return True

    def start(self, seeds: np.ndarray) -> np.ndarray:
        states = rules.empty_boards(len(seeds), self._size)
        rules.start(states, seeds)
        return states

    def mover(self, states: np.ndarray) -> np.ndarray:
        return np.zeros(len(states), np.int64)

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        reward, over, cut = rules.play(states, moves, self._patience)
        return Outcome(reward, over, cut, drew=reward[:, 0] > 0)

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        states["seed"] = seeds

    def move_name(self, state: Any, move: int) -> str:
        return rules.MOVES[move]

    def render(self, state: Any) -> np.ndarray:
        pixels = max(3, 400 // self._size)
        tile = np.pad(np.ones((pixels - 1, pixels - 1), np.uint8), (0, 1))
        return _COLOURS[np.kron(self._board(state), tile)]

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        return {"kind": "snake", "rows": self._board(state).tolist(), "fruits": int(state["length"]) - 1}

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        """{"snake": [[x, y], ...] from the head to the tail, "fruit": [x, y]}."""
        body = request.get("snake")
        if not isinstance(body, list) or not body:
            raise SparringError(
                'A Snake request needs "snake", its [x, y] cells from the head on, and "fruit".'
            )
        *cells, fruit = [self._read_cell(place) for place in [*body, request.get("fruit")]]
        if len({*cells, fruit}) != len(cells) + 1:
            raise SparringError("The snake crosses itself or lies on the fruit.")
        states = rules.empty_boards(1, self._size)
        states["head"], states["length"], states["fruit"] = cells[0], len(cells), fruit
        states["entered"][0, cells] = -np.arange(len(cells))
        for after, before in reversed(list(pairwise(cells))):
            moves = [move for move in range(4) if neighbour(states[0], before, move) == after]
            if not moves:
                raise SparringError("The snake has a gap: each cell must be next to the one before.")
            states["heading"] = moves[0]
        return states

    def _board(self, state: Any) -> np.ndarray:
        return encodings.planes(np.array([state], state.dtype), self._size)[0, :, :, 0].T

    def _read_cell(self, place: Any) -> int:
        is_pair = isinstance(place, list) and len(place) == 2
        if not (is_pair and all(type(each) is int and 0 <= each < self._size for each in place)):
            raise SparringError(f"A cell is [x, y], each from 0 to {self._size - 1}, not {place!r}.")
        return place[0] * self._size + place[1]


@njit(cache=True)
def _toward_fruit(states: np.ndarray) -> np.ndarray:
    """The move that ends nearest the fruit, among those that do not kill at once."""
    moves = np.zeros(len(states), np.int32)
    for row in range(len(states)):
        state, nearest = states[row], np.inf
        for move in range(4):
            cell = neighbour(state, state.head, move)
            if cell != WALL and not stays_for(state, cell):
                size = state.size
                distance = abs(cell // size - state.fruit // size) + abs(cell % size - state.fruit % size)
                if distance < nearest:
                    moves[row], nearest = move, distance
    return moves
