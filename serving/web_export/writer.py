"""Writes the package's files beside a SavedModel, and checks them under Node."""

import dataclasses
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.actions import Continuous, Discrete, Functions
from ...core.errors import SparringError
from ...core.levels import VALUE_UNIT
from ...core.records import Arrays
from ...core.sparse import Traits
from ..manifest import Manifest
from .graph import Weights, graph_of, stored

FILES = (
    "index.js",
    "index.d.ts",
    "index.html",
    "model.json",
    "weights.bin",
    "positions.json",
    "package.json",
)
_SOURCES = Path(__file__).with_name("package")
_DEFINITION = re.compile(r"^(?:const|function) (\w+)", re.MULTILINE)


def write_package(
    folder: Path,
    name: str,
    manifest: Manifest,
    graphs: Mapping[str, bytes],
    game: Mapping[str, Any] | None,
    traits: Traits | None,
    positions: Sequence[Mapping[str, Any]],
    seats: int,
) -> None:
    """`graphs` has the "network" and, for a declared `game`, the "encoder".

    `traits` and `seats` are a value bot's.
    """
    weights, spec = Weights(), manifest.encoding
    model: dict[str, Any] = {key: graph_of(content, weights) for key, content in graphs.items()}
    ops = {step[0] for graph in model.values() for step in graph["steps"]}
    model |= {
        "version": 1,
        "paths": {key: part.path for key, part in spec.observation.items() if key in manifest.inputs},
        "action": _action(spec.action) | ({"form": spec.form.to_json()} if spec.form else {}),
        "sloppiness": manifest.sloppiness,
        "valueUnit": VALUE_UNIT * (traits.reach if traits else 1),
        "stopsBeforeChance": bool(traits and traits.stops_before_chance),
        "seats": seats,
        "game": game,
    }
    parts = ["values" if traits else "policy", *["declared"] * bool(game), *["form"] * bool(spec.form)]
    package = {
        "name": re.sub(r"[^a-z0-9]+", "-", f"{name.lower()[:100]}-bot").strip("-"),
        "version": "1.0.0",
        "private": True,
        "type": "module",
        "exports": {".": {"types": "./index.d.ts", "default": "./index.js"}, "./*": "./*"},
        "types": "index.d.ts",
        "files": FILES,
    }
    (folder / "index.js").write_text(_module(ops, parts), encoding="utf-8")
    (folder / "weights.bin").write_bytes(weights.content)
    for file, data in [("model.json", model), ("positions.json", positions), ("package.json", package)]:
        (folder / file).write_text(json.dumps(data, separators=(",", ":")), encoding="utf-8")
    for file in ("index.d.ts", "index.html"):
        shutil.copyfile(_SOURCES / file, folder / file)


def run_under_node(folder: Path, inputs: Arrays, like: Arrays) -> Arrays:
    """The network's outputs, with the types that they have in `like`."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, array in inputs.items():
            stored(array).tofile(Path(scratch, name))
        rows = str(len(next(iter(inputs.values()))))
        command = ["node", _SOURCES / "check.mjs", (folder / "index.js").resolve().as_uri(), scratch, rows]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise SparringError(f"The web export fails under Node: {done.stderr[-600:]}")
    outputs = json.loads(done.stdout)
    return {
        name: np.array(outputs[name], float).astype(a.dtype).reshape(-1, *a.shape[1:])
        for name, a in like.items()
    }


def _action(spec: Any) -> dict[str, Any]:
    if isinstance(spec, Continuous):
        low, high = (np.nan_to_num(each).tolist() for each in spec.bounds)
        return {"shape": spec.shape, "low": low, "high": high}
    if isinstance(spec, Discrete):
        return {"shape": [], "counts": [spec.count], "starts": [spec.start]}
    return (
        dataclasses.asdict(spec.flat) | {"uses": spec.uses}
        if isinstance(spec, Functions)
        else dataclasses.asdict(spec)
    )


def _module(ops: set[str], parts: Sequence[str]) -> str:
    """One file, with only the definitions that this bot needs. No name from the game enters it."""
    blocks: dict[str, str] = {}
    for file in (
        "tensors",
        "ops",
        "graph",
        "bot",
        *parts,
    ):  # A later file's definition replaces an earlier one's.
        text = (_SOURCES / f"{file}.js").read_text(encoding="utf-8")
        text = re.sub(r"^ *//.*\n", "", text, flags=re.MULTILINE)
        starts = [each.start() for each in _DEFINITION.finditer(text)]
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
            blocks[_DEFINITION.findall(text[start:end])[0]] = text[start:end].strip()
    if missing := sorted(ops - blocks.keys()):
        raise SparringError(
            f"This network needs {', '.join(missing)}, which the web export cannot run. "
            "Export it with --format=onnx, for onnxruntime-web."
        )
    blocks["OPS"] = f"const OPS = {{ {', '.join(sorted(ops))} }};"
    needed, pending = set(), ["load"]
    while pending:
        needed.add(name := pending.pop())
        pending += set(re.findall(r"(?<![\w.])\w+|(?<=\.\.\.)\w+", blocks[name])) & blocks.keys() - needed
    code = "\n".join(block for name, block in blocks.items() if name in needed)
    return "\n".join([*map(_compact, code.splitlines()), "export { load };\n"])


def _compact(line: str) -> str:
    """A line that may hold text keeps its spaces."""
    return line.strip() if re.search('["`]', line) else re.sub(r" ?([=,;{}()?:*<>|&]) ?", r"\1", line.strip())
