"""What a game's observations and actions look like. Specs are plain data and round-trip through JSON."""

import ast
import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, get_args

import numpy as np

from .action_form import Form
from .actions import ActionSpec
from .errors import check_type, unknown
from .layout import Layout
from .records import Arrays

MASK_KEY = "action_mask"  # Where Gymnasium and PettingZoo put a mask, by custom.
MOVE_FEATURES = "move_features"  # The key of the part that describes each legal move.
MOST_CATEGORIES = 100_000  # In one part of an observation, or in an action.
_LONG_SIDE = 16
_MOST_MATCH_BYTES = 64 << 20  # Of one step's observations.
_ACTION_SPECS = {kind.__name__: kind for kind in get_args(ActionSpec)}


@dataclass(frozen=True)
class ArraySpec:
    """One row of an array, and how a network should read it."""

    shape: tuple[int, ...]
    dtype: str
    # Or a picture: "channels_last" (also with no channel axis) or "channels_first", after any axis of frames.
    # Or a "plane": one (H, W) channel of the picture that `path` starts with. Or "moves": (K, F), a row for
    # each legal action in turn.
    # It is no part of what an observation means, so a bot keeps its own, whatever its game says now.
    layout: str = field(default="flat", compare=False)
    divisor: float = 1.0  # 255 for pixels.
    logarithmic: bool = False  # Its entries are amounts of any size, read as log(1 + x) before the divisor.
    binary: bool = False  # Its entries are 0 or 1.
    # If its entries are categories: how many each has (for a plane, all have one), and its first.
    counts: tuple[int, ...] = ()
    starts: tuple[int, ...] = ()
    path: tuple[str | int, ...] = ()  # Its place in a nested observation.
    is_guessed: bool = field(default=False, compare=False)  # Whether only its shape chose the channel axis.
    is_scaled: bool = field(default=False, compare=False)  # From 0 to 1 after the divisor: never normalised.

    @property
    def has_channels(self) -> bool:
        return len(self.shape) >= 3 and self.layout.startswith("channels")

    def zeros(self, rows: int) -> np.ndarray:
        return np.zeros((rows, *self.shape), self.dtype)


@dataclass(frozen=True)
class EncodingSpec:
    """One way to show a game to a player. Its version rises whenever the meaning of an entry changes."""

    name: str
    version: int
    observation: Mapping[str, ArraySpec]  # By input name: "observation", or "observation_<key>" for parts.
    action: ActionSpec
    masked: bool = False
    critic_view: ArraySpec | None = None  # What only a critic may see, such as the other hands.
    layout: Layout | None = field(default=None, compare=False)  # Of a declared game. It is not stored.
    form: Form | None = None  # If the game takes another form of an action than `action.to_game` gives.

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        """All that the mover is shown."""
        mask = {"legal_mask": ArraySpec((self.action.mask_size,), "bool")} if self.masked else {}
        return {**self.observation, **mask}

    def legal_mask(self, rows: Arrays) -> np.ndarray:
        """The rows' mask, or one that allows everything in a game without masks."""
        if self.masked:
            return rows["legal_mask"]
        return np.ones((len(next(iter(rows.values()))), self.action.mask_size), bool)

    def with_layouts(self, layouts: Mapping[str, str]) -> Self:
        """Replaces the channel axis of the parts that are named."""
        parts = {
            name: dataclasses.replace(part, layout=layouts[name], is_guessed=False)
            if name in layouts
            else part
            for name, part in self.observation.items()
        }
        return dataclasses.replace(self, observation=parts)

    def to_json(self) -> dict[str, Any]:
        data = dataclasses.asdict(dataclasses.replace(self, layout=None))
        del data["layout"], data["form"]
        for part in filter(None, [*data["observation"].values(), data["critic_view"]]):
            del part["is_guessed"], part["is_scaled"]
        data["action"]["type"] = type(self.action).__name__
        return data | ({"form": self.form.to_json()} if self.form else {})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        action = dict(data["action"])
        return cls(
            name=data["name"],
            version=data["version"],
            observation={name: ArraySpec(**_tuples(spec)) for name, spec in data["observation"].items()},
            action=_ACTION_SPECS[action.pop("type")](**_tuples(action)),
            masked=data["masked"],
            critic_view=data["critic_view"] and ArraySpec(**_tuples(data["critic_view"])),
            form=Form.from_json(data["form"]) if "form" in data else None,
        )


@dataclass(frozen=True)
class GameId:
    """All that it takes to build a game again, in any process: its name and its arguments."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    # These two are never stored. The class, factory or environment behind a name such as "object:MyEnv";
    source: Any = field(default=None, compare=False)
    # and the open Env of a game that allows only one, which everyone must then share.
    only_env: Any = field(default=None, compare=False)

    def __str__(self) -> str:
        arguments = ", ".join(f"{key}={value!r}" for key, value in self.arguments.items())
        return f"{self.name}({arguments})" if arguments else self.name


@dataclass(frozen=True)
class EnvSpec:
    """A game's seats and encodings. The first encoding is the default."""

    name: str
    num_seats: int
    encodings: tuple[EncodingSpec, ...]
    match_tables: int = 1024  # How many tables are worth setting up for a match.
    hidden_information: bool = False  # Whether a seat may know what another does not.
    wins_above: float | None = None  # With one seat: a higher score than this is a win.

    def __post_init__(self) -> None:
        row = max(sum(part.zeros(1).nbytes for part in each.inputs.values()) for each in self.encodings)
        object.__setattr__(
            self, "match_tables", max(1, min(self.match_tables, _MOST_MATCH_BYTES // max(row, 1)))
        )

    def encoding(self, name: str | None = None) -> EncodingSpec:
        for encoding in self.encodings:
            if name in (None, encoding.name):
                return encoding
        raise unknown(f"{self.name} encoding", name, [encoding.name for encoding in self.encodings])


def is_storable(argument: Any) -> bool:
    """Whether a manifest can give back a game's argument as it is."""
    try:
        json.dumps(argument, allow_nan=False, skipkeys=True)
        return ast.literal_eval(repr(argument)) == argument
    except (SyntaxError, TypeError, ValueError):
        return False


def array_spec(shape: tuple[int, ...], dtype: str, channels_first: object, divisor: float = 1.0) -> ArraySpec:
    """Three axes, or two long ones, make a picture, and large pictures may be stacked along a fourth.

    `channels_first` is what the game says, or None.
    """
    if not (len(shape) == 3 or (len(shape) == 4 and shape[2] >= _LONG_SIDE <= max(shape[1], shape[3]))):
        is_picture = len(shape) == 2 and min(shape) >= _LONG_SIDE
        return ArraySpec(shape, dtype, "channels_last" if is_picture else "flat", divisor)
    if channels_first is not None:
        check_type("channels_first", channels_first, bool, "True")
        return ArraySpec(shape, dtype, channels_layout(bool(channels_first)), divisor)
    # A picture is most often square. Failing that, its channels are at the shorter end.
    first = shape[-3] != shape[-2] == shape[-1] or shape[-3] < min(shape[-2:])
    return ArraySpec(shape, dtype, channels_layout(first), divisor, is_guessed=True)


def as_inputs(parts: Mapping[str, ArraySpec]) -> dict[str, ArraySpec]:
    """Gives an observation's parts the names that an export takes."""
    if len(parts) == 1:
        return {"observation": next(iter(parts.values()))}
    return {f"observation_{key}": dataclasses.replace(part, path=(key,)) for key, part in parts.items()}


def channels_layout(first: bool) -> str:
    return "channels_first" if first else "channels_last"


def _tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return {key: frozen(value) for key, value in fields.items()}
