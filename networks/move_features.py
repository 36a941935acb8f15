"""Computes the features of legal moves inside the graph. It never plays a move, so it cannot peek.

Shapes name R rows, P pairs of a row and one of its legal actions, and F different cards.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.layout import CARD, FULL, Block
from ..core.specs import EncodingSpec
from . import move_tables
from .heads import Inputs

_FAR = 1 << 28  # Added to a hand's start, this place still lies past every held card.
_MANY = 16  # Cards, for the scale of a count.


class MoveFeatures:
    """`labels` names the features: those derived from a declared game, and then the game's own."""

    def __init__(self, spec: EncodingSpec) -> None:
        self._layout = layout = spec.layout
        self._own = next((name for name, part in spec.observation.items() if part.layout == "moves"), None)
        self.labels: list[str] = []
        if layout:
            sizes = {name: math.prod(part.shape) for name, part in spec.observation.items() if part.is_scaled}
            self._firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
            self._fixed = move_tables.fixed_features(layout)
            self._indexed = move_tables.indexed_entries(layout, self._firsts)
            self.labels += self._fixed.labels + self._indexed.labels
        if layout and (cards := layout.cards):
            self._relations = move_tables.relations(cards)
            counts = [
                f"{name} in {block.name}" for block in cards.compared for name in self._relations.labels
            ]
            self.labels += [f"{form} {name}" for form in ("any", "how many") for name in counts]
            if cards.hand:
                self._sets = sets = move_tables.set_tables(cards)
                self.labels += sets.tally.labels + sets.tests.labels + sets.runs.labels
        if self._own:
            self.labels += [f"move_features[{at}]" for at in range(spec.observation[self._own].shape[1])]

    def __call__(self, inputs: Inputs, row: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        """(P,) rows and actions, in order -> (P, len(labels))."""
        features = self._derived(inputs, row, action) if self._layout else []
        if self._own:
            own: Any = inputs[self._own]
            counts = tf.math.unsorted_segment_sum(tf.ones_like(row), row, tf.shape(own)[0])
            rank = tf.range(tf.size(row)) - tf.gather(tf.cumsum(counts, exclusive=True), row)
            places = row * own.shape[1] + tf.minimum(rank, own.shape[1] - 1)
            features.append(tf.gather(tf.reshape(own, [-1, own.shape[2]]), places))
        return tf.concat(features, axis=1)

    def _derived(self, inputs: Inputs, row: tf.Tensor, action: tf.Tensor) -> list[tf.Tensor]:
        assert self._layout
        features = [tf.gather(_floats(self._fixed.columns), action)] if self._fixed.labels else []
        if self._indexed.labels:
            parts: list[Any] = [tf.cast(inputs[name], tf.float32) for name in self._firsts]
            seen: Any = tf.concat(
                [tf.reshape(each, [-1, math.prod(each.shape[1:])]) for each in parts], axis=1
            )
            columns = self._indexed.columns
            places = tf.gather(columns.clip(0).astype(np.int32), action) + (row * seen.shape[1])[:, None]
            scale = tf.gather(_floats((columns >= 0) / FULL), action) if columns.min() < 0 else 1 / FULL
            features.append(tf.gather(tf.reshape(seen, [-1]), places) * scale)
        if not (cards := self._layout.cards):
            return features
        none = len(cards.parts[CARD].labels)
        top, sets = tf.gather(np.where(cards.card < 0, none, cards.card).astype(np.int32), action), []
        if cards.hand and cards.places is not None:
            played = _played_cards(_levels(inputs, cards.hand), cards.places, row, action)
            top, sets = tf.minimum(top, played[0]), self._of_sets(_counts(inputs, cards.hand), played, row)
        if self._relations.labels:
            table, kinds = self._relations.columns, len(self._relations.labels)
            matrix = _floats(table.transpose(1, 0, 2).reshape(none, -1))
            counts = [
                tf.gather(tf.reshape(_counts(inputs, block) @ matrix, [-1, kinds]), row * (none + 1) + top)
                for block in cards.compared
            ]
            related = tf.concat(counts, axis=1)
            features += [tf.minimum(related, 1), tf.math.log(1 + related) / math.log(1 + _MANY)]
        return features + sets

    def _of_sets(self, hand: tf.Tensor, cards: list[tf.Tensor], row: tf.Tensor) -> list[tf.Tensor]:
        sets, tally = self._sets, _floats(self._sets.tally.columns)
        played = tf.add_n([tf.gather(tally, column) for column in cards])
        left = tf.gather(hand @ tally[:-1], row) - played
        shapes = tf.clip_by_value(
            tf.nn.bias_add(left @ _floats(sets.tests.columns), _floats(-sets.floors)), 0, 1
        )
        if not sets.runs.labels:
            return [played, shapes]
        runs = tf.nn.bias_add(shapes @ _floats(sets.runs.columns), _floats(1 - sets.lengths))
        return [played, shapes, tf.nn.relu(runs)]


def _levels(inputs: Inputs, block: Block) -> tf.Tensor:
    """(R, F, L): for each card, whether there is at least one, two, ..."""
    first = int(block.columns.flat[0])
    own = tf.cast(inputs[block.part][:, first : first + block.columns.size], tf.float32) * (1 / FULL)
    return tf.reshape(own, [-1, *block.columns.shape[-2:]])


def _counts(inputs: Inputs, block: Block) -> tf.Tensor:
    levels = _levels(inputs, block)
    return (
        tf.reshape(levels, [-1, levels.shape[1]]) if levels.shape[2] == 1 else tf.reduce_sum(levels, axis=2)
    )


def _played_cards(hand: Any, places: np.ndarray, row: tf.Tensor, action: tf.Tensor) -> list[tf.Tensor]:
    """(P,) columns of each set's cards, the highest first, filled up with F."""
    _, faces, levels = hand.shape
    is_held = tf.reshape(hand, [-1, faces * levels]) > 0.5
    held = tf.concat(
        [tf.cast(tf.where(is_held)[:, 1], tf.int32) // levels, [faces]], axis=0
    )  # Hand after hand.
    starts = tf.cumsum(tf.reduce_sum(tf.cast(is_held, tf.int32), axis=1), exclusive=True)
    start, last = tf.gather(starts, row), tf.size(held) - 1
    columns = np.where(places < 0, _FAR, places).astype(np.int32).T
    return [tf.gather(held, tf.minimum(start + tf.gather(each, action), last)) for each in columns]


def _floats(table: np.ndarray) -> tf.Tensor:
    return tf.constant(table.astype(np.float32))
