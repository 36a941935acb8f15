"""Connect Four as a Game."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.actions import Discrete
from ...core.protocols import Encoding, Game, Symmetry
from ...core.records import Arrays, Outcome
from ...core.specs import ArraySpec, EncodingSpec
from ...core.stepper import Stepper
from ..requests import play_request
from ..scripted import Scripted
from . import rules
from .minimax import best_columns
from .rules import COLUMNS, ROWS
from .stepper import step_in_c

_NAMES = [str(column + 1) for column in range(COLUMNS)]
_MINIMAX_DEPTH = 5


class ConnectFour(Game):
    name = "connect4"
    num_seats = 2
    hidden_information = False
    score_range = (-1, 1)

    def __init__(self) -> None:
        self.encodings = [_encoding("stones", 2), _encoding("threats", 4)]
        self.baselines = {
            "minimax": Scripted(
                "stones", lambda rows: best_columns(rows["game_state"], rows["line"], _MINIMAX_DEPTH)
            )
        }

    def start(self, seeds: np.ndarray) -> np.ndarray:
        return np.zeros(len(seeds), rules.STATE)

    def mover(self, states: np.ndarray) -> np.ndarray:
        return states["moves"] & 1

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        reward, over = rules.play(states, moves)
        return Outcome(reward, over, np.zeros_like(over))

    def stepper(self, encoding: Encoding) -> Stepper:
        stepper = Stepper(encoding.spec, self.num_seats, step_in_c().address, rules.STATE.itemsize)
        stepper.port["own"] = encoding.spec.observation["observation"].shape[2]
        return stepper

    def move_name(self, state: Any, move: int) -> str:
        return _NAMES[move]

    def render(self, state: Any) -> str:
        planes, _ = rules.observe(np.array([state], rules.STATE), np.zeros(1, np.int64), 2)
        rows = [[".XO"[first + 2 * second] for first, second in row] for row in planes[0].tolist()]
        return "\n".join(" ".join(row) for row in [*rows, _NAMES])

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        return {"kind": "connect4", "rows": [row.split() for row in self.render(state).splitlines()[:ROWS]]}

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        return play_request(self, self.start(np.zeros(1, np.uint64)), request)


def _encoding(name: str, planes: int) -> Encoding:
    def observe(states: np.ndarray, seats: np.ndarray) -> Arrays:
        observation, legal_mask = rules.observe(states, seats, planes)
        return {"observation": observation, "legal_mask": legal_mask}

    board = ArraySpec((ROWS, COLUMNS, planes), "uint8", "channels_last", binary=True)
    mirror = Symmetry(
        {"observation": np.arange(ROWS * COLUMNS * planes).reshape(board.shape)[:, ::-1].ravel()},
        np.arange(COLUMNS)[::-1],
    )
    spec = EncodingSpec(name, 1, {"observation": board}, Discrete(COLUMNS), masked=True)
    return Encoding(spec, observe, action_names=_NAMES, symmetries=[mirror], legal=rules.legal_masks)
