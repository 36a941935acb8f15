"""Big 2 as a Game: its encodings, and a greedy baseline."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...core.compiling import njit
from ...core.protocols import Encoding, Game, Policy
from ...core.records import Outcome
from ..bits import count
from ..card_games import binary_encoding, card_scene
from ..scripted import Scripted
from . import card_encoding, notation, rules, slot_encoding
from .actions import PASS, POSITIONS, cards_of
from .cards import strength

_ACTION_NAMES = [f"positions {' '.join(map(str, each))}" if each else "pass" for each in POSITIONS]


class Big2(Game):
    name = "big2"
    hidden_information = True
    num_seats = rules.SEATS

    def __init__(self) -> None:
        observations = {
            "slots": partial(slot_encoding.observe, straight_quirk=False),
            "slots_quirk": partial(slot_encoding.observe, straight_quirk=True),
            "cards": card_encoding.observe,
        }
        self.encodings: Sequence[Encoding] = [
            binary_encoding(name, features, rules.legal_masks, card_encoding.other_hands, _ACTION_NAMES, self)
            for name, features in observations.items()
        ]
        self.baselines: Mapping[str, Policy] = {
            "greedy": Scripted(
                "slots", lambda rows: _shed_most_and_weakest(rows["game_state"], rows["legal_mask"])
            )
        }

    def start(self, seeds: np.ndarray) -> np.ndarray:
        return rules.start(rules.deal(seeds))

    def mover(self, states: np.ndarray) -> np.ndarray:
        return states["mover"].copy()

    def play(self, states: np.ndarray, moves: np.ndarray) -> Outcome:
        scores, over = rules.play(states, moves)
        return Outcome(scores, over, np.zeros_like(over))

    def redeal(self, states: np.ndarray, seats: np.ndarray, seeds: np.ndarray) -> None:
        rules.redeal(states, seats, seeds)

    def move_name(self, state: Any, move: int) -> str:
        return notation.write_cards(cards_of(state["hand"][state["mover"]], move))

    def render(self, state: Any) -> str:
        """The table as the mover sees it."""
        mover, to_beat = state["mover"], int(state["to_beat"])
        others = [str(count(state["hand"][(mover + offset) % rules.SEATS])) for offset in (1, 2, 3)]
        return (
            f"Seat {mover} holds {notation.write_cards(int(state['hand'][mover]))}\n"
            f"The others, in playing order, hold {', '.join(others)} cards\n"
            f"To beat: {notation.write_cards(to_beat) if to_beat else 'nothing'}"
        )

    def scene(self, state: Any, seat: int) -> dict[str, Any]:
        piles = (
            {"To beat": state["to_beat"]} if state["to_beat"] else {"Nothing to beat: any play may lead": 0}
        )
        opening = {"seat": int((state["played"] & 1).argmax()), "move": notation.CARDS.names[0]}
        scene = card_scene(notation.CARDS, state["hand"], seat, piles, [""] * rules.SEATS)
        return scene | {"several": True, "opening": opening}

    def shows_move(self, state: Any) -> bool:
        return True

    def read_request(self, request: Mapping[str, Any]) -> np.ndarray:
        return notation.read_request(request)


@njit(cache=True)
def _shed_most_and_weakest(states: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Plays as many cards as it can, the weakest such play, and passes only when it must."""
    actions = np.full(len(states), PASS, np.int32)
    for row in range(len(states)):
        hand, best = states[row].hand[states[row].mover], (0, 0)
        for action in range(PASS):
            if masks[row, action]:
                cards = cards_of(hand, action)
                merit = (count(cards), -strength(cards))
                if merit > best:
                    actions[row], best = action, merit
    return actions
