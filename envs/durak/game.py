"""Durak as a Game: its encodings, and the original's two baselines."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.compiling import njit
from ...core.errors import check_count, check_type
from ...core.protocols import Encoding, Game, Policy
from ...core.records import Outcome
from ..card_games import binary_encoding, card_scene
from ..scripted import Scripted
from . import encodings, notation, rules
from .notation import DECK
from .rules import CARDS, NO_CARD, legal_moves


class Durak(Game):
    """The loser scores -1, and so does each seat that still holds cards when the game is cut short.

    `original_reward` changes only what is learned from.
    """

    name = "durak"
    hidden_information = True
    move_limit = 500

    def __init__(self, seats: int = 4, turned_up_trump: bool = False, original_reward: bool = False) -> None:
        check_count("game.seats", seats, low=2, high=rules.MOST_SEATS)
        check_type("game.turned_up_trump", turned_up_trump, bool, "True")
        check_type("game.original_reward", original_reward, bool, "True")
        self.num_seats, self._turned_up = seats, turned_up_trump
        self._original_reward = original_reward
        hidden, actions = partial(encodings.other_hands, num_seats=seats), [*DECK.names, "pass or take"]
        self.encodings: Sequence[Encoding] = [
            binary_encoding(name, features, encodings.legal_masks, hidden, actions, self)
            for name, features in [
                ("full", partial(encodings.full, num_seats=seats)),
                ("basic", encodings.basic),
            ]
        ]
        self.baselines: Mapping[str, Policy] = {
            "defensive": Scripted("basic", lambda rows: _scripted(rows["game_state"], False)),
            "aggressive": Scripted("basic", lambda rows: _scripted(rows["game_state"], True)),
        }

    def start(self, seeds: np.ndarray) -> np.ndarray:
        states = np.zeros(len(seeds), rules.STATE)
        rules.deal(states, seeds, self.num_seats, self._turned_up)
        return states

    def mover(self, states: np.ndarray) -> np.ndarray:
        return states["mover"].astype(np.int64)

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        losses, shaped, over = rules.play(states, moves, self.num_seats)
        return Outcome(shaped if self._original_reward else losses, over, np.zeros_like(over), losses)

    def score_at_cut(self, states: np.ndarray) -> np.ndarray:
        return np.where(states["hand"][:, : self.num_seats] != 0, np.float32(-1), np.float32(0))

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        rules.redeal(states, seats, seeds)

    def move_name(self, state: Any, move: int) -> str:
        if move == NO_CARD:
            return "pass" if state["to_beat"] == NO_CARD else "take"
        return DECK.names[move]

    def render(self, state: Any) -> str:
        """The table as the mover sees it."""
        mover = state["mover"]
        attack, defence = (DECK.write_set(int(state[side])) or "nothing" for side in ("attack", "defence"))
        counts = ", ".join(str(int(hand).bit_count()) for hand in state["hand"][: self.num_seats])
        return (
            f"Seat {mover} holds {DECK.write_set(int(state['hand'][mover]))}\n"
            f"Seat {state['attacker']} attacks seat {state['defender']} with {attack}; "
            f"beaten with {defence}\n"
            f"Trump: {'HCDS'[state['trump']]}. Stock: {state['stock_size']}. Cards by seat: {counts}"
        )

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        piles = {"Table": state["attack"] | state["defence"]}
        if self._turned_up and state["stock_size"]:
            piles["Under the stock"] = 1 << int(state["stock"][0])
        roles = {int(state["attacker"]): "attacking", int(state["defender"]): "defending"}
        notes, trump = [roles.get(each, "") for each in range(self.num_seats)], "♥♣♦♠"[state["trump"]]
        facts = f"Trump {trump}", f"Stock {state['stock_size']}"
        return card_scene(DECK, state["hand"][: self.num_seats], seat, piles, notes, *facts) | {"bout": True}

    def shows_move(self, state: Any) -> bool:
        return True

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        return notation.read_request(request, self.num_seats, self._turned_up)


@njit(cache=True)
def _scripted(states: np.ndarray, aggressive: bool) -> np.ndarray:
    """Plays its weakest card whenever it can, trumps last. The aggressive one attacks from the top."""
    moves = np.full(len(states), NO_CARD, np.int32)
    for row in range(len(states)):
        state, least = states[row], np.inf
        legal, attacks_high = legal_moves(state), aggressive and state.to_beat == NO_CARD
        for card in range(CARDS):
            cost = CARDS + card if card % 4 == state.trump else -card if attacks_high else card
            if legal >> card & 1 and cost < least:
                moves[row], least = card, cost
    return moves
