"""What a declared or a batched game of your own is built from. It loads no TensorFlow."""

from ..core.actions import Discrete
from ..core.protocols import Encoding, Game
from ..core.records import Outcome
from ..core.specs import ArraySpec, EncodingSpec
from ..envs.chance import below, scramble, shuffled
from ..envs.declared.fields import (
    CHANCE,
    EVERYONE,
    NOBODY,
    OTHERS,
    OWNER,
    TEAM,
    Bag,
    Cards,
    Choice,
    Count,
    Flag,
    Grid,
    Seat,
    Zone,
)
from ..envs.declared.kinds import Deck, Item
from ..envs.declared.moves import CardSets, Moves
from ..envs.declared.rules import Rules
from ..envs.requests import play_request

__all__ = [
    "CHANCE",
    "EVERYONE",
    "NOBODY",
    "OTHERS",
    "OWNER",
    "TEAM",
    "ArraySpec",
    "Bag",
    "CardSets",
    "Cards",
    "Choice",
    "Count",
    "Deck",
    "Discrete",
    "Encoding",
    "EncodingSpec",
    "Flag",
    "Game",
    "Grid",
    "Item",
    "Moves",
    "Outcome",
    "Rules",
    "Seat",
    "Zone",
    "below",
    "play_request",
    "scramble",
    "shuffled",
]
