"""Recurrent cores. They are plain cells, unrolled, so that no export holds a cuDNN op."""

from typing import Annotated

import keras
import tensorflow as tf

from ..core.bounds import between


class _Core(keras.layers.Layer):
    """With `bypass`, its input goes on to the heads beside its output."""

    def __init__(self, cell: keras.layers.Layer, parts: int, bypass: bool) -> None:
        super().__init__()
        self.cell, self._parts, self._bypass = cell, parts, bypass
        self.memory_size = parts * cell.units

    def call(
        self, features: tf.Tensor, memory: tf.Tensor, sequences: tf.Tensor | None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Runs N sequences from their (N, memory_size) first memories.

        Gives (R, ...) outputs and the last memories.
        `sequences` (N, L) numbers the R rows of `features` in order, with -1 after a sequence's end.
        None makes each row a sequence of one step.
        """
        steps = (
            [features]
            if sequences is None
            else tf.unstack(tf.gather(features, tf.maximum(tf.transpose(sequences), 0)))
        )
        state, outputs = tf.split(memory, self._parts, axis=1), []
        for step in steps:
            output, state = self.cell(step, state)
            outputs.append(output)
        output = (
            outputs[0]
            if sequences is None
            else tf.gather_nd(tf.stack(outputs, axis=1), tf.where(sequences >= 0))
        )
        return tf.concat([output, features], axis=1) if self._bypass else output, tf.concat(state, axis=1)


class LSTM(_Core):
    """Its memory is the hidden state, then the cell state."""

    def __init__(
        self,
        width: Annotated[int, between(1, 8192)] = 128,  # Its units.
        bypass: bool = False,  # Its input also goes on to the heads.
    ) -> None:
        super().__init__(keras.layers.LSTMCell(width), 2, bypass)


class GRU(_Core):
    """Its memory is the hidden state."""

    def __init__(
        self,
        width: Annotated[int, between(1, 8192)] = 128,  # Its units.
        bypass: bool = False,  # Its input also goes on to the heads.
    ) -> None:
        super().__init__(keras.layers.GRUCell(width), 1, bypass)
