"""The JSON that describes a stored bot, and finding a bot in a folder. Imports no TensorFlow."""

import ast
import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from ..core import files
from ..core.errors import SparringError
from ..core.levels import DEFAULT_SLOPPINESS
from ..core.records import Arrays
from ..core.specs import ArraySpec, EncodingSpec, GameId

FORMAT_VERSION = 1
FILE_NAME, SAMPLES = "manifest.json", "samples.json"
CHECKPOINTS, SNAPSHOTS = "checkpoints", "snapshots"  # Where a run keeps its newest bots, and older ones.
RUNTIME_FILE = "runtime.tflite"
_RUNTIME_VERSION = 1  # A bot whose runtime file has another version runs as a SavedModel.
_LABELS_VERSION = _LITERAL_VERSION = _LEVELS_VERSION = 1
VALUES_FILE, _VALUES_VERSION = "values.npz", 1  # A value network, as the look-ahead runs it.

RECORD = "run.json"  # It marks a run's folder.
_T = TypeVar("_T")


class Signature(Protocol):
    """A stored bot's `serving_default`, in any runtime."""

    @property
    def signatures(self) -> Mapping[str, Any]:
        """As TensorFlow Serving's metadata has them."""
        ...

    def __call__(self, inputs: Arrays, /) -> Arrays: ...


@dataclass(frozen=True)
class Manifest:
    game: GameId
    encoding: EncodingSpec
    state_size: int  # Of a recurrent bot's "state"; 0 for others.
    action_names: list[str] | None
    config: Mapping[str, str]  # Every binding as text, for people to read. It is never parsed.
    training: Mapping[str, Any]  # The config's name, the seed, and how far the run had come.
    search: Mapping[str, Any] | None = None  # How to search with it, if it gives "seat_values".
    runtime_signatures: Mapping[str, Any] | None = None  # The SavedModel's, if there is a runtime file.
    fingerprint: Mapping[str, Any] | None = None  # Of a user's game: see `arena/fingerprint.py`.
    labels: Mapping[str, list[str]] | None = None  # Of a declared game: what each entry of each input means.
    values_only: bool = False  # It scores no moves, and so plays by looking ahead.
    sloppiness: tuple[float, ...] = DEFAULT_SLOPPINESS  # Of levels 1 to 4: see `core/levels.py`.

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        """All that the model takes."""
        if self.values_only:
            parts = {name: part for name, part in self.encoding.observation.items() if part.layout != "moves"}
            return parts | {"seat": ArraySpec((), "int32"), "before_chance": ArraySpec((), "bool")}
        memory = {"state": ArraySpec((self.state_size,), "float32")} if self.state_size else {}
        return self.encoding.inputs | memory

    def inputs_of(self, rows: Arrays) -> Arrays:
        """The model's inputs among a player's rows. The others are 0, as at a game's start."""
        count = len(next(iter(rows.values())))
        return {
            name: rows[name].astype(spec.dtype, copy=False) if name in rows else spec.zeros(count)
            for name, spec in self.inputs.items()
        }

    def write(self, folder: Path) -> None:
        """Describes the files that are in `folder` now."""
        data = {
            "format_version": FORMAT_VERSION,
            "game": _game_to_json(self.game),
            "encoding": self.encoding.to_json(),
            "state_size": self.state_size,
            "search": self.search,
            "training": self.training,
            "config": self.config,
            "files": files.checksums(folder),
            "action_names": self.action_names,
        }
        if self.runtime_signatures is not None and RUNTIME_FILE in data["files"]:
            data["runtime"] = {"version": _RUNTIME_VERSION, "signature_def": self.runtime_signatures}
        data |= {"fingerprint": self.fingerprint} if self.fingerprint else {}
        data |= {"labels": {"version": _LABELS_VERSION, "of": self.labels}} if self.labels else {}
        data |= {"values": {"version": _VALUES_VERSION}} if self.values_only else {}
        if self.sloppiness != DEFAULT_SLOPPINESS:
            data["levels"] = {"version": _LEVELS_VERSION, "sloppiness": self.sloppiness}
        files.write_json(folder / FILE_NAME, data)


def read_manifest(folder: Path) -> tuple[Manifest, list[str]]:
    """A bot's manifest and the names of its other files, after checking that all of them are whole."""
    data = files.read_json(folder / FILE_NAME, FORMAT_VERSION)
    try:
        game = _game_from_json(data["game"])
        encoding = EncodingSpec.from_json(data["encoding"])
        state_size, names = int(data["state_size"]), data["action_names"]
        checksums = dict(data["files"])
        manifest = Manifest(
            game,
            encoding,
            state_size,
            names,
            data["config"],
            data["training"],
            data.get("search"),
            _runtime_signatures(data.get("runtime"), checksums),
            data.get("fingerprint"),
            data["labels"]["of"] if data.get("labels", {}).get("version") == _LABELS_VERSION else None,
            _values_only(folder, data.get("values"), checksums),
            _sloppiness(data.get("levels", {})),
        )
    except (AttributeError, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise files.DamagedError(f"{folder / FILE_NAME} is damaged: {error!r}.") from None
    files.verify(folder, checksums)
    return manifest, list(checksums)


def _game_to_json(game: GameId) -> dict[str, Any]:
    """JSON has no tuples, and only text for keys, so such arguments are stored as Python spells them too."""
    plain = json.loads(json.dumps(game.arguments, skipkeys=True))
    literal = {"literal": {"version": _LITERAL_VERSION, "arguments": repr(dict(game.arguments))}}
    return {"name": game.name, "arguments": plain} | (literal if plain != game.arguments else {})


def _game_from_json(data: Mapping[str, Any]) -> GameId:
    is_literal = data.get("literal", {}).get("version") == _LITERAL_VERSION
    arguments = ast.literal_eval(data["literal"]["arguments"]) if is_literal else data["arguments"]
    return GameId(str(data["name"]), dict(arguments))


def _runtime_signatures(entry: Any, checksums: Mapping[str, str]) -> dict[str, Any] | None:
    if entry is None or entry["version"] != _RUNTIME_VERSION:
        return None
    if RUNTIME_FILE not in checksums:
        raise ValueError(f"{RUNTIME_FILE} has no checksum")
    return dict(entry["signature_def"])


def _values_only(folder: Path, entry: Any, checksums: Mapping[str, str]) -> bool:
    if entry and entry["version"] != _VALUES_VERSION:
        raise SparringError(f"{folder} holds a value network from a newer Sparring: upgrade to use it.")
    if entry and VALUES_FILE not in checksums:
        raise ValueError(f"{VALUES_FILE} has no checksum")
    return bool(entry)


def _sloppiness(entry: Mapping[str, Any]) -> tuple[float, ...]:
    return (
        tuple(map(float, entry["sloppiness"]))
        if entry.get("version") == _LEVELS_VERSION
        else DEFAULT_SLOPPINESS
    )


def is_part_of_model(file: str) -> bool:
    """Or else `export` made it from those."""
    return not file.endswith((".tflite", ".onnx"))


def holds_bot(path: Path) -> bool:
    return _is_bot(path) or bool(_versions(path))


def find_bot(path: Path) -> Path:
    """The bot that a path names: itself, an export's newest version, or a run's newest checkpoint."""
    if _is_bot(path):
        return path
    versions = _versions(path)
    if not versions:
        problem = "holds no checkpoint or export" if path.exists() else "does not exist"
        raise SparringError(f"{path} {problem}.")
    return newest_whole(versions, read_manifest)[0]


def newest_whole(versions: list[Path], read: Callable[[Path], _T]) -> tuple[Path, _T]:
    """Reads the last of `versions` that is not damaged, and warns of each that it passes over."""
    for folder in reversed(versions):
        try:
            return folder, read(folder)
        except files.DamagedError as error:
            if folder == versions[0]:
                raise files.DamagedError(
                    f"{error.message} There is no earlier one to fall back to."
                ) from None
            logging.getLogger("sparring").warning("%s Falling back to the one before.", error.message)
    raise ValueError("There are no versions to read.")


def read_samples(folder: Path, manifest: Manifest) -> Arrays:
    """The inputs that a bot was stored with."""
    inputs = json.loads((folder / SAMPLES).read_text(encoding="utf-8"))["inputs"]
    return {name: np.array(inputs[name], spec.dtype) for name, spec in manifest.inputs.items()}


def _is_bot(path: Path) -> bool:
    return (path / FILE_NAME).exists() or (path / "saved_model.pb").exists()


def _versions(path: Path) -> list[Path]:
    return files.numbered_folders(path / CHECKPOINTS) or files.numbered_folders(path)
