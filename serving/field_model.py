"""A declared game's encoder in TensorFlow ops, which convert to ONNX and for the web."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.layout import FULL
from ..core.records import Arrays
from ..envs.declared.game import DeclaredGame
from ..envs.declared.portable import EMPTY, PREFIX, capacity, decks_of, sums_of
from ..envs.declared.schema import Place

Tensors = dict[str, Any]


class FieldEncoder:
    """From the arrays of `portable.py` and "seat" to the parts of the observation that are derived."""

    def __init__(self, game: DeclaredGame) -> None:
        assert game.sight
        self._game, self._sums = game, sums_of(game)
        self.shapes = {game.input_names[part]: shape for part, shape in game.sight.encoder.shapes.items()}

    def __call__(self, inputs: Tensors) -> Tensors:
        sums, seat = self._sums, inputs["seat"]
        terms: Any = tf.gather(self._sources(inputs), tf.gather(sums.sources, seat), batch_dims=1)
        totals = tf.cumsum(terms * tf.gather(sums.weights, seat), axis=1, exclusive=True)
        totals = tf.gather(totals, tf.gather(sums.ends, seat), batch_dims=1)
        values = tf.gather(totals[:, 1:] - totals[:, :-1] + tf.gather(sums.starts, seat), sums.value, axis=1)
        span = sums.high - sums.low
        filled = tf.minimum(tf.maximum(values - sums.low, 0), span)
        entries = tf.where(sums.is_flag & (values > sums.high), 0, (FULL * filled + span - 1) // span)
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        return {
            name: tf.cast(tf.reshape(entries[:, end - size : end], [-1, *shape]), tf.uint8)
            for (name, shape), size, end in zip(self.shapes.items(), sizes, np.cumsum(sizes), strict=True)
        }

    def around(self, model: Callable[..., Tensors], own_inputs: list[str]) -> Callable[[Tensors], Tensors]:
        """The whole bot. Its mask and its answers go by the true seats, which the network's do not."""
        moves, actions = self._game.moves, self._game.actions
        is_turned = (moves != moves[0]).any()

        def bot(inputs: Tensors) -> Tensors:
            seat, given = inputs["seat"], {name: inputs[name] for name in own_inputs}
            if not (is_turned and "legal_mask" in given):
                return model(**given, **self(inputs))
            given["legal_mask"] = tf.gather(given["legal_mask"], tf.gather(moves, seat), batch_dims=1)
            outputs = dict(model(**given, **self(inputs)))
            outputs["action"] = tf.gather(moves.ravel(), seat * moves.shape[1] + outputs["action"])
            for name in outputs.keys() & {"probabilities", "q_values"}:
                outputs[name] = tf.gather(outputs[name], tf.gather(actions, seat), batch_dims=1)
            return outputs

        return bot

    def _sources(self, inputs: Tensors) -> Any:
        schema, seat = self._game.schema, inputs["seat"][:, None]
        fields = [tf.reshape(inputs[PREFIX + name], [-1, slot.size]) for name, slot in schema.slots.items()]
        sources = [seat * 0]
        if fields:
            cells: Any = tf.concat(fields, axis=1)
            counted = tf.where(cells < 0, -1, tf.where(cells < seat, cells + schema.num_seats, cells) - seat)
            sources = [cells, counted, *sources]
        for zones, places in zip(decks_of(schema), self._sums.places, strict=True):
            sources += _of_deck(inputs, zones, places)
        return tf.concat(sources, axis=1)


def specs_of(examples: Arrays) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec((None, *each.shape[1:]), each.dtype, name) for name, each in examples.items()}


def _of_deck(inputs: Tensors, zones: list[Place], places: list[tuple[int, int]]) -> list[Any]:
    """Shapes name R rows, P piles of K places, and F different cards."""
    deck, sizes, counts, shown = zones[0].deck, [], [], {}
    faces = np.arange(len(deck), dtype=np.int32)
    for zone in zones:
        cards: Any = tf.reshape(inputs[PREFIX + zone.name], [-1, len(zone.piles), capacity(zone)])
        sizes.append(size := tf.reduce_sum(tf.cast(cards != EMPTY, tf.int32), axis=2))  # (R, P)
        counts.append(tf.reduce_sum(tf.cast(cards[..., None] == faces, tf.int32), axis=2))  # (R, P, F)
        for pile, at in (each for each in places if each[0] in zone.piles):
            own = pile - zone.first
            place = at if at >= 0 else size[:, own : own + 1] + at
            is_there = tf.equal(np.arange(capacity(zone), dtype=np.int32), place)
            card = tf.reduce_sum(tf.where(is_there, cards[:, own] + 1, 0), axis=1, keepdims=True) - 1
            shown[pile, at] = tf.cast(card == faces, tf.int32)
    known = tf.concat(counts, axis=1)
    unknown = np.array(deck.copies, np.int32) - tf.reduce_sum(known, axis=1)
    return [
        *sizes,
        tf.reshape(known, [-1, zones[-1].piles.stop * len(deck)]),
        unknown,
        *map(shown.get, places),
    ]
