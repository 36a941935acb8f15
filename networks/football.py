"""A torso for football's features, which reads every player of a team with the same weights."""

import keras
import tensorflow as tf

from ..core.errors import SparringError
from ..envs.football.encoding import PARTS, ROW
from .layers import MLP, Activation, Chain


class FootballTorso(keras.layers.Layer):
    """A small layer for each part of football's observation, and one that joins them."""

    def __init__(self) -> None:
        super().__init__()

        def normed(width: int, activation: Activation) -> MLP:
            return MLP((width,), activation, gain=None, norm="layer")

        def team(rows: int) -> Chain:
            each_player = [keras.layers.Reshape((rows, ROW)), normed(48, "linear"), MLP((36,), gain=None)]
            return Chain([*each_player, keras.layers.Flatten(), normed(96, "relu")])

        teams = [team(PARTS[name] // ROW) for name in ("team", "opponents")]
        self.parts = [
            normed(64, "linear"),
            normed(64, "linear"),
            *teams,
            normed(48, "linear"),
            normed(48, "linear"),
        ]
        self.joint = normed(256, "relu")

    def call(self, features: tf.Tensor) -> tf.Tensor:
        if features.shape[1] != sum(PARTS.values()):
            raise SparringError("FootballTorso needs a football: game.")
        parts = tf.split(features, list(PARTS.values()), axis=1)
        return self.joint(
            tf.concat([read(part) for read, part in zip(self.parts, parts, strict=True)], axis=1)
        )
