"""Chess as a Game."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.actions import Discrete
from ...core.errors import SparringError
from ...core.protocols import Encoding, Game, Symmetry
from ...core.records import Arrays, Outcome
from ...core.specs import ArraySpec, EncodingSpec, as_inputs
from ...core.stepper import Stepper
from ..requests import read_moves
from ..scripted import Scripted
from . import encodings, notation, rules
from .material import best_moves
from .pgn import write_pgn
from .stepper import step_in_c

_MATERIAL_DEPTH = 2


class Chess(Game):
    name = "chess"
    num_seats = 2
    hidden_information = False
    score_range = (-1, 1)

    def __init__(self) -> None:
        self._start = notation.read_fen(notation.START)
        full = ArraySpec((8, 8, encodings.FULL_PLANES), "uint8", "channels_last", binary=True)
        basic = ArraySpec((5, 8, 8), "uint8", "channels_first", binary=True)
        names = [notation.uci(move) for move in encodings.FULL_MOVES.tolist()]
        self.encodings = [
            Encoding(
                EncodingSpec("full", 1, {"observation": full}, Discrete(len(encodings.FULL_MOVES)), True),
                lambda states, seats: _rows(*encodings.full(states, seats)),
                to_moves=encodings.full_moves,
                action_names=names,
            ),
            Encoding(
                EncodingSpec("basic", 1, {"observation": basic}, Discrete(4096), True),
                lambda states, seats: _rows(*encodings.basic(states)),
                to_moves=encodings.basic_moves,
                action_names=[source + target for source in notation.SQUARES for target in notation.SQUARES],
            ),
            _pieces(names),
        ]
        self.baselines = {"material": Scripted("full", _by_material)}

    def start(self, seeds: np.ndarray) -> np.ndarray:
        return self._start.repeat(len(seeds))

    def mover(self, states: np.ndarray) -> np.ndarray:
        return states["ply"] & 1

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        reward, over = rules.play(states, moves)
        return Outcome(reward, over, np.zeros_like(over))

    def stepper(self, encoding: Encoding) -> Stepper | None:
        if encoding.spec.name != "pieces":
            return None
        stepper = Stepper(encoding.spec, self.num_seats, step_in_c().address, rules.STATE.itemsize)
        stepper.has_forcing = True
        return stepper

    def move_name(self, state: Any, move: int) -> str:
        return notation.uci(int(move))

    def render(self, state: Any) -> str:
        lines = [f"{8 - index} {' '.join(rank)}" for index, rank in enumerate(notation.ranks(state))]
        return "\n".join([*lines, "  a b c d e f g h", notation.write_fen(state)])

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        mover = int(state["ply"]) & 1
        checked = "Kk"[mover] if rules.in_check(state, mover) else None
        return {"kind": "chess", "ranks": notation.ranks(state), "checked": checked}

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        """{"moves": [...]} in UCI, from the usual start or from a "fen"."""
        has_fen = request.get("fen") is not None
        states = notation.read_fen(request["fen"]) if has_fen else self._start.copy()
        notation.play_named(states[0], read_moves({"moves": [], **request} if has_fen else request))
        if not notation.legal_moves(states[0]):
            raise SparringError("The game is over: there is no legal move.")
        return states

    def pgn(self, moves: Sequence[int], players: Sequence[str], number: int) -> str:
        return write_pgn(moves, players, number)


def _pieces(names: Sequence[str]) -> Encoding:
    """Only what changes little from move to move. It shows no castling, so its mirror is as good as exact."""
    board = ArraySpec((8, 8, encodings.PIECE_PLANES), "uint8", "channels_last", binary=True)
    parts = as_inputs({"board": board, "clock": ArraySpec((1,), "uint8", divisor=10)})
    spec = EncodingSpec("pieces", 1, parts, Discrete(len(names)), True)
    entries = np.arange(64 * encodings.PIECE_PLANES).reshape(board.shape)[:, ::-1].ravel()
    return Encoding(
        spec,
        lambda states, seats: dict(zip(spec.inputs, encodings.pieces(states, seats), strict=True)),
        to_moves=encodings.full_moves,
        action_names=names,
        symmetries=[Symmetry({"observation_board": entries}, encodings.mirrored_actions())],
    )


def _rows(observation: np.ndarray, legal_mask: np.ndarray) -> Arrays:
    return {"observation": observation, "legal_mask": legal_mask}


def _by_material(rows: Arrays) -> np.ndarray:
    states = rows["game_state"]
    return encodings.full_actions(states, best_moves(states, rows["line"], _MATERIAL_DEPTH))
