"""Adds a format's files to an export's folder, and gives the part of its card that describes them."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from ..core.errors import SparringError
from ..core.protocols import Game
from ..core.records import Arrays, Rows
from ..envs.declared import portable
from ..envs.declared.game import DeclaredGame
from . import format_cards, onnx, tflite
from .agreement import required_alike
from .field_model import FieldEncoder, specs_of
from .loader import SavedModel
from .manifest import RUNTIME_FILE, Manifest
from .stored_values import StoredValues
from .web_export import examples, writer


@dataclass
class Conversions:
    """`rows` are real positions. With a `game`, they hold its states, and `moves` what led to each."""

    folder: Path
    name: str
    manifest: Manifest
    saved: SavedModel
    rows: Rows
    moves: list[list[Any]]
    game: Game | None

    @cached_property
    def inputs(self) -> Arrays:
        return self.manifest.inputs_of(self.rows)

    @cached_property
    def outputs(self) -> Arrays:
        return self.saved(self.inputs)

    def add_runtime(self) -> bool:
        return tflite.write_runtime(self.folder, self.manifest, self.saved, self.inputs, self.outputs)

    def add_tflite(self, quantize: bool) -> str:
        made = tflite.write_tflite(
            self.folder, self.manifest.encoding.action, self.inputs, self.outputs, quantize
        )
        return format_cards.tflite(made.weights, made.size, made.agreement, self._shown)

    def add_onnx(self) -> str:
        def write(
            file: str, function: Callable[..., Any], inputs: Arrays, expected: Arrays
        ) -> onnx.OnnxModel:
            return onnx.write_onnx(
                self.folder / file, function, self.manifest.encoding.action, inputs, expected
            )

        made = write(onnx.FILE_NAME, lambda inputs: self.saved.function(**inputs), self.inputs, self.outputs)
        text = format_cards.onnx(
            onnx.OPSET, made.ops, made.agreement, self._shown, bool(self.manifest.state_size)
        )
        if not (game := self._declared):
            return text
        encoder, expected = FieldEncoder(game), dict(self.outputs)
        own = {name: array for name, array in self.inputs.items() if name not in encoder.shapes}
        names, actions = list(own), game.actions[self.rows.seat]
        if "legal_mask" in own:  # By the true seats.
            own["legal_mask"], rows = _gathered(own["legal_mask"], actions), self.rows.seat
            expected["action"] = game.moves[rows, expected["action"]]
            for name in expected.keys() & {"probabilities", "q_values"}:
                expected[name] = _gathered(expected[name], actions)
        inputs = self._fields | own
        made = write(onnx.FIELDS_FILE, encoder.around(self.saved.function, names), inputs, expected)
        described = self._description
        return text + format_cards.onnx_fields(
            made.ops, made.agreement, inputs, described, self._own_features
        )

    def add_web(self) -> str:
        folder, manifest, graphs, game = self.folder, self.manifest, {}, self._declared
        if not (folder / RUNTIME_FILE).exists():
            raise SparringError("The web export needs a network that LiteRT can run: try --format=onnx.")
        graphs["network"] = (folder / RUNTIME_FILE).read_bytes()
        if game:
            function = tf.function(lambda **inputs: FieldEncoder(game)(inputs), autograph=False)
            graphs["encoder"] = tflite.converted_function(
                function.get_concrete_function(**specs_of(self._fields))
            )
        traits = StoredValues(folder, manifest).sparse().traits if manifest.values_only else None
        recorded = examples.examples_of(manifest, self.game, self.rows, self.moves, bool(game))
        described = self._description if game else None
        writer.write_package(folder, self.name, manifest, graphs, described, traits, recorded, self._seats)
        agreement = None
        if shutil.which("node"):

            def run(inputs: Arrays) -> Arrays:
                return writer.run_under_node(folder, inputs, self.outputs)

            inputs = self.inputs
            if game:  # The encoder must then be right too.
                derived = FieldEncoder(game).shapes
                inputs = self._fields | {name: array for name, array in inputs.items() if name not in derived}
            agreement = required_alike("The web export", manifest.encoding.action, run, inputs, self.outputs)
        else:
            logging.getLogger("sparring").warning("Node is not installed, so the web export was not checked.")
        if self._own_features and game:
            logging.getLogger("sparring").warning(
                "The game computes features in Python, which your app must pass too: %s.",
                ", ".join(self._own_features),
            )
        return format_cards.web(
            manifest, agreement, described, self._own_features, bool(traits and traits.stops_before_chance)
        )

    @property
    def _seats(self) -> int:
        return self.outputs["seat_values"].shape[1] if self.manifest.values_only else 0

    @property
    def _shown(self) -> str:
        return "value" if self.manifest.values_only else "action"

    @property
    def _declared(self) -> DeclaredGame | None:
        """If the bot sees what the game derives from its fields today."""
        game = self.game
        if isinstance(game, DeclaredGame) and game.sight:
            return game
        if self.manifest.labels:
            logging.getLogger("sparring").warning(
                "Without its game, the export takes observations, not fields."
            )
        return None

    @property
    def _own_features(self) -> list[str]:
        own = [name.removeprefix("observation_") for name in self.manifest.inputs]
        return [name for name in own if name in ("features", "move_features")]

    @cached_property
    def _fields(self) -> Arrays:
        assert isinstance(self.game, DeclaredGame)
        return portable.arrays_of(self.game.schema, self.game.cells(self.rows.game_state), self.rows.seat)

    @cached_property
    def _description(self) -> dict[str, Any]:
        assert isinstance(self.game, DeclaredGame)
        return portable.description(self.game, self.game.cells(self.rows.game_state))


def _gathered(array: Any, columns: Any) -> Any:
    return np.take_along_axis(array, columns, axis=1)
