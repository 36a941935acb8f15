"""A Big 2 policy head that scores only the legal moves, from the cards that each plays and leaves.

Shapes name R rows and P pairs of a row and one of its legal moves.
"""

from typing import Annotated

import keras
import numpy as np
import tensorflow as tf

from ..core.bounds import between
from ..core.errors import SparringError
from ..core.specs import EncodingSpec
from ..envs.big2 import card_encoding
from ..envs.big2.actions import NUM_ACTIONS, POSITIONS
from .heads import Choices, Inputs, pack
from .layers import initializer

_NO_CARD = 52
_FAR = 1 << 28  # Added to a hand's start, this position still lies past every held card.

# (A, 5): each action's hand positions, the highest first.
_POSITIONS = np.array([[*each[::-1], *[_FAR] * (5 - len(each))] for each in POSITIONS], np.int32)
# (53, 17): what a card adds to a tally of 13 ranks and 4 suits.
_TALLY = np.vstack([np.hstack([np.eye(13).repeat(4, axis=0), np.tile(np.eye(4), (13, 1))]), np.zeros(17)])


def _shape_tests() -> tuple[np.ndarray, np.ndarray]:
    """A matrix and floors that test a tally for 1, 2 and 3 cards of each rank, and 5 of each suit."""
    tally = np.eye(17)
    return np.hstack([*[tally[:, :13]] * 3, tally[:, 13:]]), np.repeat([0, 1, 2, 4], [13, 13, 13, 4])


_SHAPE_MATRIX, _SHAPE_FLOORS = _shape_tests()
# (43, 9): counts the held ranks in each window of five.
_WINDOWS = np.array([[first <= rank < first + 5 for first in range(9)] for rank in range(43)])


class Big2MoveScorer(keras.layers.Layer):
    """Each move's features and its row's context meet in one hidden layer of `width` units."""

    def __init__(
        self,
        spec: EncodingSpec,
        width: Annotated[int, between(1, 4096)] = 64,  # Of that layer. The next has half as many.
    ) -> None:
        super().__init__()
        if (spec.name, spec.action.mask_size) != ("cards", NUM_ACTIONS):
            raise SparringError("Big2MoveScorer needs the game big2 with Run.encoding = 'cards'.")
        self.from_move = keras.layers.Dense(width, use_bias=False, kernel_initializer=initializer(2**0.5))
        self.from_context = keras.layers.Dense(width, kernel_initializer=initializer(1.0))
        self.hidden = keras.layers.Dense(width // 2, "relu", kernel_initializer=initializer(2**0.5))
        self.score = keras.layers.Dense(1, use_bias=False, kernel_initializer=initializer(0.01))

    def call(self, features: tf.Tensor, inputs: Inputs) -> Choices:
        row, action = tf.unstack(inputs["legal_moves"], axis=1)
        moves = self.from_move(move_features(inputs["observation"], row, action))
        mixed = tf.nn.relu(moves + tf.gather(self.from_context(features), row))
        logits = tf.reshape(self.score(self.hidden(mixed)), [-1])
        return pack(logits, inputs["legal_moves"], tf.shape(features)[0])


def move_features(observation: tf.Tensor, row: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
    """(R, ...) observations, (P,) rows and actions -> (P, F) features of what is played and what is left."""
    # Capped at 1, since a stray 2 in one hand would shift the cards of every row after it.
    flags = tf.minimum(tf.cast(observation[:, : card_encoding.UNSEEN.stop], tf.float32), 1)
    hand, unseen = flags[:, card_encoding.HAND], flags[:, card_encoding.UNSEEN]
    cards = _played_cards(hand, row, action)
    played = tf.add_n([tf.gather(_floats(_TALLY), column) for column in cards])  # (P, 17)
    left = tf.gather(hand @ _floats(_TALLY[:52]), row) - played
    shapes = tf.clip_by_value(tf.nn.bias_add(left @ _floats(_SHAPE_MATRIX), _floats(-_SHAPE_FLOORS)), 0, 1)
    straights = tf.nn.relu(shapes @ _floats(_WINDOWS) - 4)

    unseen_above = unseen @ _floats(np.tri(52, 53, -1))  # (R, 53): how many outrank each card
    above_top = tf.gather(tf.reshape(unseen_above, [-1]), row * 53 + cards[0])
    safety = tf.gather(_floats(np.arange(53)[:, None] <= [0, 1, 2, 4, 8, 16]), tf.cast(above_top, tf.int32))
    size = tf.gather(_floats(np.eye(6)[[len(each) for each in POSITIONS]]), action)
    return tf.concat([played, shapes, straights, safety, size], axis=1)


def _played_cards(hand: tf.Tensor, row: tf.Tensor, action: tf.Tensor) -> list[tf.Tensor]:
    """Five (P,) columns of each move's cards, the highest first, filled up with _NO_CARD."""
    held = tf.concat([tf.cast(tf.where(hand > 0)[:, 1], tf.int32), [_NO_CARD]], axis=0)  # Hand after hand.
    starts = tf.cumsum(tf.cast(tf.reduce_sum(hand, axis=1), tf.int32), exclusive=True)
    start, last = tf.gather(starts, row), tf.size(held) - 1
    return [tf.gather(held, tf.minimum(start + tf.gather(each, action), last)) for each in _POSITIONS.T]


def _floats(table: np.ndarray) -> tf.Tensor:
    return tf.constant(table.astype(np.float32))
