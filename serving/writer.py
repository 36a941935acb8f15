"""Writes a model as a SavedModel, with a manifest and sample inputs."""

import json
from pathlib import Path
from typing import Any

import tensorflow as tf

from ..core.protocols import LiveModel, ValueModel
from ..core.records import Arrays
from .manifest import SAMPLES, VALUES_FILE, Manifest

_GRAPH = "saved_model.pb"


class BotWriter:
    """Traces the model's serving function once, and saves it with the weights of the moment."""

    def __init__(self, model: LiveModel, samples: Arrays) -> None:
        specs = {
            name: tf.TensorSpec((None, *array.shape[1:]), array.dtype, name)
            for name, array in samples.items()
        }
        self._model, self._samples = model, samples
        self._serve = tf.function(
            lambda **inputs: model.serve(inputs), autograph=False
        ).get_concrete_function(**specs)
        self._root: Any = tf.Module()
        self._root.weights = list(model.stored_variables)  # For a run that starts from this bot.
        self._root.served = list(self._serve.variables)
        self._graph = b""

    def write(self, folder: Path, manifest: Manifest) -> None:
        try:
            self._save(folder)
        except tf.errors.OpError as error:
            raise OSError(error.message) from None
        outputs = self._serve(**self._samples)
        samples = {
            "inputs": {name: array.tolist() for name, array in self._samples.items()},
            "outputs": {name: tensor.numpy().tolist() for name, tensor in outputs.items()},
        }
        (folder / SAMPLES).write_text(json.dumps(samples), encoding="utf-8")
        if isinstance(self._model, ValueModel):
            (folder / VALUES_FILE).write_bytes(self._model.sparse().to_bytes())
        manifest.write(folder)

    def _save(self, folder: Path) -> None:
        """The graph takes ten times as long to serialise as the weights, and never changes."""
        if self._graph:
            (folder / _GRAPH).write_bytes(self._graph)
            tf.train.Checkpoint(self._root).write(str(folder / "variables" / "variables"))
            return
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(self._root, str(folder), {"serving_default": self._serve}, options)
        self._graph = (folder / _GRAPH).read_bytes()
