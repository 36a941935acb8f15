"""What every network gives, whichever algorithm trains it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from .heads import Inputs, Parameters


class Prediction(NamedTuple):
    """A network's outputs for R rows."""

    policy: Parameters  # Logits, Gaussians or Q-values.
    # (R,) values: from what the mover sees, then from the critic's view if it has one. A Q-network has none.
    values: list[tf.Tensor]
    memory: Inputs  # A recurrent network's next "state"; otherwise empty.
    seat_values: tf.Tensor | None = None  # (R, S), from the mover's seat on


class Branches(NamedTuple):
    """A feed-forward network's layers after its reader, for `DenseTwin`. Both heads share the torso."""

    torso: Sequence[Any]
    scores: Sequence[Any]
    values: Sequence[Any]  # If the network wants the critic's view, that follows the torso's features.
    log_scale: Any = None  # The weight of a Gaussian policy.


class Network(keras.Model):
    """Takes a dict of tensors by an export's input names, and gives a `Prediction`."""

    # Whether masks may come as "legal_moves": (P, 2) ordered pairs of a row and one of its legal actions.
    lists_moves: bool = False
    reads_mask = False  # For more than to mask its scores.
    wants_critic_view = False
    view_scale: float = 1  # Multiplies that view.
    normalizes_observations = False
    memory_size = 0
    reader: Any  # The layer that turns observations into features.

    def branches(self) -> Branches | None:
        """None if these layers do not describe what `call` computes."""
        return None

    def finish(self, scores: np.ndarray, values: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """In NumPy, what `call` does after the last layers of `branches`."""
        return scores, values
