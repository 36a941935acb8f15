"""The form that the card games' encodings share: binary features, a mask, and hidden hands for a critic."""

from collections.abc import Callable, Sequence

import numpy as np

from ..core.actions import Discrete
from ..core.protocols import Encoding, Game
from ..core.records import Rows
from ..core.specs import ArraySpec, EncodingSpec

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

    def observe(states: np.ndarray, seats: np.ndarray) -> Rows:
        return {"observation": features(states, seats), "legal_mask": masks(states)}

    sample = game.start(np.zeros(1, np.uint64)), np.zeros(1, np.int64)
    observation, critic_view = (
        ArraySpec(each(*sample).shape[1:], "uint8", binary=True) for each in (features, hidden)
    )
    spec = EncodingSpec(name, 1, {"observation": observation}, Discrete(len(action_names)), True, critic_view)
    return Encoding(spec, observe, hidden, action_names=action_names)
