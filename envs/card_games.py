"""The form that the card games' encodings share: binary features, a mask, and hidden hands for a critic."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..core.actions import Discrete
from ..core.protocols import Encoding, Game
from ..core.records import Arrays
from ..core.specs import ArraySpec, EncodingSpec
from .deck import Deck

Features = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (R,) states and seats -> (R, size) uint8


def binary_encoding(
    name: str,
    features: Features,
    masks: Callable[[np.ndarray], np.ndarray],
    hidden: Features,
    action_names: Sequence[str],
    game: Game,
) -> Encoding:
    """Sizes are read off a sample position."""

    def observe(states: np.ndarray, seats: np.ndarray) -> Arrays:
        return {"observation": features(states, seats), "legal_mask": masks(states)}

    sample = game.start(np.zeros(1, np.uint64)), np.zeros(1, np.int64)
    observation, critic_view = (
        ArraySpec(each(*sample).shape[1:], "uint8", binary=True) for each in (features, hidden)
    )
    spec = EncodingSpec(name, 1, {"observation": observation}, Discrete(len(action_names)), True, critic_view)
    return Encoding(spec, observe, hidden, action_names=action_names, legal=masks)


def card_scene(
    deck: Deck, hands: Sequence[int], seat: int, piles: Mapping[str, int], notes: Sequence[str], *facts: str
) -> dict[str, Any]:
    """A seat's own cards, how many each seat holds with a note on it, and the cards that lie face up.

    A game may add that the first pile is a "trick", or a "bout" of attacks and defences in turn. The page
    then lays it out in the order played.
    """
    return {
        "kind": "cards",
        "hand": deck.write_set(int(hands[seat])).split(),
        "seats": [
            {"cards": int(hand).bit_count(), "note": note} for hand, note in zip(hands, notes, strict=True)
        ],
        "piles": [
            {"label": label, "cards": deck.write_set(int(cards)).split()} for label, cards in piles.items()
        ],
        "facts": [fact for fact in facts if fact],
    }
