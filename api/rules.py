"""What a batched game of your own is built from. It loads no TensorFlow."""

from ..core.actions import Discrete
from ..core.protocols import Encoding, Game
from ..core.records import Outcome
from ..core.specs import ArraySpec, EncodingSpec
from ..envs.chance import below, scramble, shuffled
from ..envs.requests import play_request

__all__ = [
    "ArraySpec",
    "Discrete",
    "Encoding",
    "EncodingSpec",
    "Game",
    "Outcome",
    "below",
    "play_request",
    "scramble",
    "shuffled",
]
