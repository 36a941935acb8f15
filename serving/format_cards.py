"""The parts of a bot's card that describe its other formats."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.records import Arrays
from .agreement import Agreement
from .card import example, quoted
from .manifest import Manifest

Description = Mapping[str, Any]  # Of a declared game: see `envs/declared/portable.py`.
_MOST_NAMES = 60


def tflite(weights: str, size: int, agreement: Agreement, shown: str) -> str:
    load = "from ai_edge_litert.interpreter import Interpreter\n"
    load += 'serve = Interpreter("model.tflite").get_signature_runner()'
    code = example(load, "serve.get_input_details()", '["dtype"]', shown)
    return (
        f"## TFLite\n\n`model.tflite` has {weights} weights, in {size:,} bytes. {agreement} This needs only "
        f"`pip install ai-edge-litert`:\n\n{code}"
    )


def onnx(opset: int, ops: Sequence[str], agreement: Agreement, shown: str, is_recurrent: bool) -> str:
    memory = " Its output `state` is called `next_state`, since ONNX allows no name twice." * is_recurrent
    return f"""\
## ONNX

`model.onnx` has the same inputs and outputs.{memory} {agreement} Its opset is {opset}, and its ops are: \
{", ".join(ops)}. This needs only `pip install onnxruntime`:

```python
import json
import numpy as np
import onnxruntime
session = onnxruntime.InferenceSession("model.onnx")
with open("samples.json") as file:
    sample = json.load(file)["inputs"]
types = {{each.name: each.type[7:-1].replace("float", "float32") for each in session.get_inputs()}}
inputs = {{name: np.array(sample[name], types[name]) for name in types}}
print(session.run(["{shown}"], inputs)[0])
```"""


def onnx_fields(
    ops: Sequence[str], agreement: Agreement, inputs: Arrays, game: Description, features: Sequence[str]
) -> str:
    meanings = {
        "seat": "the seat whose view this is: as a rule, the mover's",
        "legal_mask": "true for each legal move, in the order of `action_names` in `manifest.json`",
        **{f"observation_{name}": f"what your Python method `{name}` gives" for name in features},
    }
    for field in game["fields"]:
        kinds = {
            "flag": "0 or 1",
            "seat": "a seat, or -1 for nobody",
            "count": f"{field['least']} to {field['most']}",
        }
        meaning = kinds.get(field["kind"]) or f"a place among {_listed(field['names'])}" + ", or -1" * (
            field["least"] < 0
        )
        meanings[f"field_{field['name']}"] = meaning
    meanings |= {f"field_{zone['name']}": f"cards of deck {zone['deck']}" for zone in game["zones"]}
    rows = [
        f"| {quoted(name)} | {array.dtype} | {' x '.join(['batch', *map(str, array.shape[1:])])} | "
        f"{meanings.get(name, 'as above')} |"
        for name, array in inputs.items()
    ]
    piles = (
        "A pile lists its cards from the bottom up, with -2 for one that the seat does not know, and is "
        "filled up with -1. A card is its place in its deck."
    )
    return "\n\n".join(
        [
            "\n\n### With the encoder inside",
            "`fields.onnx` takes the game's fields in place of an observation, and gives the same outputs. "
            f"It passes over a field that the seat does not see. A seat in a move is the true one. "
            f"{agreement} Its ops are: {', '.join(ops)}.",
            "\n".join(["| input | type | shape | meaning |", "|---|---|---|---|", *rows]),
            *[piles] * bool(game["decks"]),
            *(
                f"Deck {number}: {_listed(deck['names'], len(deck['names']))}."
                for number, deck in enumerate(game["decks"])
            ),
        ]
    )


def web(
    manifest: Manifest,
    agreement: Agreement | None,
    game: Description | None,
    features: Sequence[str],
    stops: bool,
) -> str:
    position, notes = "state" if game else "observation", []
    if game:
        names = ", ".join(quoted(each["name"]) for each in (*game["zones"], *game["fields"]))
        notes.append(
            f"`state` holds what the mover sees of {names}. An unseen pile is its size, and an unseen value "
            "null."
        )
        if game["seats"] > 1:
            rule = game["mover"]
            told = (
                f"from {quoted(rule['field'])}, which told it in every recorded position"
                if rule
                else "from what is shown, if that tells"
            )
            notes.append(f"`seat` is the mover. If you leave it out, it is read {told}.")
        notes += [
            {
                "features": "`features` is what your Python method `features(seat)` gives.",
                "move_features": "`moveFeatures` has what your Python `move_features` gives for each move.",
            }[name]
            for name in features
        ]
    if manifest.values_only:
        request = f"{{ {position}, seat, legalMoves: [{{ move, {position}, seat, points, isOver }}] }}"
        notes.append(
            "Make each legal move on a copy of your game. Give the position that it leads to, whose move it "
            "then is, the `points` that the mover gained, and `isOver` if that ends the game. For a move "
            "that draws chance, give `outcomes`: a list of such positions, each with a `probability` unless "
            "they are equally likely."
        )
        notes += [
            "If a step of chance is next, leave it undone and set `beforeChance: true`; otherwise set it "
            "false."
        ] * stops
    elif game:
        request = "{ state, legalMoves }"
        notes.append(
            "`legalMoves` are names, or lists of their parts or cards. The answer's `index` is the chosen "
            "one's place."
        )
    else:
        request = "{ observation" + ", legalMask" * manifest.encoding.masked + " }"
    if manifest.state_size:
        notes.append(f"Pass each answer's `{'memory' if game else 'state'}` in the seat's next request.")
    checked = f"Under Node: {agreement}" if agreement else "It was not checked, since Node was not installed."
    listed = "".join(f"- {note}\n" for note in notes)
    return f"""\
## JavaScript

`npm install` takes this folder, or import `index.js` as it is. It runs in browsers and in Node, and \
needs no other package. It does not search. {checked}

```js
import {{ load }} from "./index.js";
const bot = await load();
const answer = await bot.move({request}, {{ level: 3 }});
console.log(answer.move);
```

{listed}- `positions.json` has recorded positions with their requests, to test your own against. To see them \
answered, run `python3 -m http.server` here and open `index.html`."""


def _listed(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    return ", ".join(map(quoted, names[:most])) + ", ..." * (len(names) > most)
