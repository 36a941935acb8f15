"""The one page that tells a bot's user what it is, and how to call it."""

import math
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.action_form import Form
from ..core.records import Arrays
from .manifest import RUNTIME_FILE, VALUES_FILE, Manifest
from .stored_values import StoredValues

FILE_NAME = "README.md"
_MEANINGS = {
    "legal_mask": "true for each legal action",
    "state": "the bot's memory: zeros start a game, and each answer's goes into the seat's next request",
    "action": "the best action",
    "value": "the reward that the bot expects",
    "seat_values": "the reward that each seat can expect, from the mover's on",
    "probabilities": "of each action, to sample from; several heads lie end to end",
    "q_values": "of each action, and -1e30 for an illegal one; several heads lie end to end",
    "observation_move_features": "row k has the game's own features of the k-th legal action; the rest are 0",
    "seat": "the seat whose view this is, from 0",
    "before_chance": "true if that seat has just moved, and a step of chance is next",
    "mean": "of each Gaussian",
    "scale": "of each Gaussian",
}
_WITH_TENSORFLOW = (
    'import tensorflow as tf\nmodel = tf.saved_model.load(".")\nserve = model.signatures["serving_default"]'
)


def card(
    name: str,
    folder: Path,
    manifest: Manifest,
    inputs: Arrays,
    outputs: Arrays,
    strength: str,
    more: Sequence[str],
) -> str:
    """Markdown. `inputs` and `outputs` are any batch. `strength` and `more` are whole paragraphs."""
    stops_before_chance = (
        manifest.values_only and StoredValues(folder, manifest).sparse().traits.stops_before_chance
    )
    training, spec = manifest.training, manifest.encoding
    shown = "value" if manifest.values_only else "action"
    parts = [
        f"# {quoted(name)}",
        f"A bot for {quoted(manifest.game)}, made with Sparring. The config {quoted(training['config'])} "
        f"trained it with seed {training['seed']}, for {training['steps']:,} steps in "
        f"{training['seconds'] / 60:.1f} minutes. It sees version {spec.version} of the encoding "
        f"{quoted(spec.name)}. `manifest.json` has the specs, any action names and every binding, and "
        "`samples.json` has real inputs with their outputs.",
        *([f"Its command was {quoted(training['command'])}."] if training.get("command") else []),
        "## Strength",
        strength,
        "## Inputs and outputs",
        _table("input", inputs),
        _table("output", outputs),
        *([_parts_of(spec.form)] if spec.form else []),
        *(["## Picking a move", _picking(stops_before_chance)] if manifest.values_only else []),
        "## Example",
        "Run it in this folder. It needs only TensorFlow.",
        example(_WITH_TENSORFLOW, "serve.structured_input_signature[1]", ".dtype.name", shown),
        "## TensorFlow Serving",
        "In this folder:\n\n```sh\ntensorflow_model_server --rest_api_port=8501 "
        f'--model_name={shlex.quote(_line(name))} --model_base_path="$(dirname "$PWD")"\n```',
    ]
    if manifest.runtime_signatures is not None and not manifest.values_only:
        parts += [
            "## In Sparring",
            f"Sparring's commands run `{RUNTIME_FILE}`, a float32 copy of the model that starts without "
            "TensorFlow. It was checked against the SavedModel.",
        ]
    return "\n\n".join([*parts, *more]) + "\n"


def example(load: str, types: str, dtype: str, shown: str) -> str:
    return f"""\
```python
import json
import numpy as np
{load}
with open("samples.json") as file:
    sample = json.load(file)["inputs"]
types = {types}
inputs = {{name: np.array(sample[name], types[name]{dtype}) for name in sample}}
print(np.asarray(serve(**inputs)["{shown}"]))
```"""


def _parts_of(form: Form) -> str:
    lines, first = ["Make the game's own action from the entries of `action`:\n"], 0
    for path, part in form.arrays():
        size, is_whole = math.prod(part.shape), np.dtype(part.kind).kind != "f"
        name = quoted("/".join(map(str, ("action", *path))))
        line = f"- {name}, of shape {part.shape}: entries {first} to {first + size - 1}"
        if part.levels:
            line += f", each as low + (high - low) x entry / {part.levels - 1}"
            line += f", with low {list(part.low)} and high {list(part.high)}"
        lines.append(line + ", rounded" * (is_whole and bool(part.low)))
        first += size
    return "\n".join(lines)


def _picking(stops_before_chance: bool) -> str:
    stopped = (
        " If a step of chance is next, leave it undone: show the position as your own seat sees it, with "
        "`before_chance` true."
    )
    return f"""\
This model values positions, and scores no moves. So your app needs the rules. For each legal move:

1. Make it on a copy of the game, and note the points that it gains you.
2. If the game is over, the move is worth those points.
3. Otherwise show the model the new position, as the seat that is to move sees it, with `before_chance` \
false.{stopped * stops_before_chance}
4. Add your entry of `seat_values`: number (your seat - `seat`) modulo the number of seats.

If making a move draws chance, take the mean of several draws, the same for each move. Play the move that is
worth most. Sparring does this with `{VALUES_FILE}`. It also looks to the end of a turn of several actions,
follows forcing moves, and with `--seconds` looks further."""


def quoted(text: object) -> str:
    """A code span, in which no name can turn into markup."""
    return f"`{_line(text)}`"


def _line(text: object) -> str:
    return re.sub(r"[`|\s]", " ", str(text))


def _table(side: str, arrays: Arrays) -> str:
    lines = [f"| {side} | type | shape | meaning |", "|---|---|---|---|"]
    for name, array in sorted(arrays.items()):
        shape = " x ".join(["batch", *map(str, array.shape[1:])])
        lines.append(
            f"| {quoted(name)} | {array.dtype} | {shape} | {_MEANINGS.get(name, 'what the mover sees')} |"
        )
    return "\n".join(lines)
