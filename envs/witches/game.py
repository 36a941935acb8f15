"""Witches as a Game: its encodings, and a careful baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.compiling import njit
from ...core.errors import SparringError, check_type
from ...core.protocols import Encoding, Game, Policy
from ...core.records import Outcome
from ..bits import count
from ..card_games import binary_encoding, card_scene
from ..scripted import Scripted
from . import deals, encodings, notation, rules
from .notation import DECK
from .rules import CARDS, COLOUR_SIZE, JOKERS, NO_COLOUR, SEATS, legal_cards, points, would_take


class Witches(Game):
    """`original_reward` changes only what is learned from: scores are always those of whole piles."""

    name = "witches"
    hidden_information = True
    num_seats = SEATS

    def __init__(self, passing: bool = True, original_reward: bool = False) -> None:
        check_type("game.passing", passing, bool, "True")
        check_type("game.original_reward", original_reward, bool, "True")
        self._passing, self._original_reward = passing, original_reward
        self.encodings: Sequence[Encoding] = [
            binary_encoding(name, features, encodings.legal_masks, encodings.other_hands, DECK.names, self)
            for name, features in [("full", encodings.full), ("basic", encodings.basic)]
        ]
        self.baselines: Mapping[str, Policy] = {
            "careful": Scripted("basic", lambda rows: _careful(rows["game_state"]))
        }

    def start(self, seeds: np.ndarray) -> np.ndarray:
        states = rules.new_states(len(seeds))
        rules.deal(states, seeds, self._passing)
        return states

    def mover(self, states: np.ndarray) -> np.ndarray:
        return states["mover"].copy()

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        gains, trick_points, over = rules.play(states, moves)
        return Outcome(trick_points if self._original_reward else gains, over, np.zeros_like(over), gains)

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        if not deals.redeal(states, seats, seeds):
            raise SparringError("No deal of the unseen cards fits this play.")

    def move_name(self, state: Any, move: int) -> str:
        return DECK.names[move]

    def render(self, state: Any) -> str:
        """The table as the mover sees it."""
        mover, trick = state["mover"], DECK.write_set(int(state["trick"])) or "nothing yet"
        task = (
            f"Passing to the {notation.DIRECTIONS[state['direction'] - 1]} seat"
            if state["to_pass"]
            else f"Trick: {trick}"
        )
        return (
            f"Seat {mover} holds {DECK.write_set(int(state['hand'][mover]))}\n{task}\n"
            f"Scores by seat: {', '.join(str(points(pile)) for pile in state['pile'])}"
        )

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        piles, notes = {"Trick": state["trick"]}, [f"{points(pile)} points" for pile in state["pile"]]
        if state["to_pass"]:
            direction = notation.DIRECTIONS[state["direction"] - 1]
            piles = {f"Pass two cards to the {direction} seat": state["passed"][seat]}
        scene = card_scene(DECK, state["hand"], seat, piles, notes)
        return scene | {"deck": "colours", "trick": not state["to_pass"], "taker": int(state["taker"])}

    def shows_move(self, state: Any) -> bool:
        return not state["to_pass"]

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        return notation.read_request(request, self._passing)


@njit(cache=True)
def _careful(states: np.ndarray) -> np.ndarray:
    cards = np.zeros(len(states), np.int32)
    for row in range(len(states)):
        legal, best = legal_cards(states[row]), -np.inf
        for card in range(CARDS):
            if legal >> card & 1 and _merit(states[row], card) > best:
                cards[row], best = card, _merit(states[row], card)
    return cards


@njit(cache=True)
def _merit(state: Any, card: int) -> float:
    """Sheds its most dangerous card wherever that is safe, otherwise plays low, and keeps jokers for need."""
    if JOKERS >> card & 1:
        return -20.0 if state.to_pass or state.led == NO_COLOUR else -0.5
    value = card % COLOUR_SIZE + 1
    danger = value - 3.0 * points(1 << card)
    if state.to_pass or not would_take(state, card):
        return danger
    gain = points(state.pile[state.mover] | state.trick | 1 << card) - points(state.pile[state.mover])
    if count(state.trick) == SEATS - 1 and gain >= 0:
        return 10.0 * gain + value
    return 3.0 * min(gain, 0) - value
